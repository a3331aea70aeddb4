"""Make the README's pictures from the demo: `python docs/readme_pictures.py [DEMO_FOLDER]`.

It needs Chromium, pdflatex and pdftoppm.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).with_name("images").absolute()


def main(folder):
    IMAGES.mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1200, "height": 905})
        page.goto((folder / "index.html").as_uri())
        page.wait_for_selector(".point")
        page.screenshot(path=IMAGES / "site.png")
    for _ in range(2):
        subprocess.run(["pdflatex", "-halt-on-error", "appendix"], cwd=folder, check=True, capture_output=True)
    crop = ["-r", "120", "-x", "50", "-y", "65", "-W", "896", "-H", "676"]
    first_table = ["-f", "3", "-l", "3", "-singlefile"]
    subprocess.run(["pdftoppm", "-png", *first_table, *crop, folder / "appendix.pdf", IMAGES / "appendix"], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "demo").absolute())
