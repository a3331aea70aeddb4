import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import program

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium"), args=flags)


@pytest.fixture
def page(browser):
    """Fails the test on a console error, a missing file or a request to anywhere but the folder."""
    page, faults = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:null")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def report(followed, tmp_path_factory):
    return followed.report(["spring", "winter", "O1"], out=tmp_path_factory.mktemp("site"), fdr=0.1)
