"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.manual import run_examples
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme(cli):
    run_examples("README.md", cli)
    assert pd.read_csv("report/down-ranked.csv")["candidate"].tolist() == ["GW200107_000000"]


def test_the_tutorial_on_the_real_o3b_file(cli, o3_files):
    shutil.copy(o3_files["GWTC-3.0"], ".")
    run_examples("docs/tutorial.md", cli)
    submitted, again, revised = (
        {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        for folder in ("paper", "paper-again", "revised")
    )
    assert submitted == again
    assert submitted["up-ranked.csv"] != revised["up-ranked.csv"]
    flips = pd.read_csv("referee/changes.csv")
    assert len(flips) > 0
    assert (flips.loc[~flips["model_after"].str.startswith("xgboost"), "from_model"] == 0).all()


def test_the_command_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "command_reference.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "run python docs/command_reference.py"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_page_on_combined(cli):
    run_examples("docs/combined.md", cli)
    assert pd.read_csv("report/catalogue.csv")["combined_p_astro"].round().tolist() == [1, 0, 1]


def test_the_python_page(cli):
    run_examples("docs/python.md", cli)
    assert "_my-mock" in Path("my-report/down-ranked.csv").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
