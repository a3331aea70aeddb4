"""The files as their readers see them: through LaTeX, a browser and a spreadsheet."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from gwcatdb import Catalogue
from tests.support import program, trigger, write_table

RELEASE = "=50% a_b & #{c} \\d <i>$é$ ../x"
MODEL = "@m_1 ~^<b>"


def compile_tables(folder, document_class):
    body = r"\begin{document}Text.\input{up-ranked}\input{down-ranked}\end{document}"
    (folder / "paper.tex").write_text(document_class + r"\usepackage[T1]{fontenc}\usepackage{lmodern}" + body)
    command = [program("pdflatex", "texlive-latex-base"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    text = subprocess.check_output(
        [program("pdftotext", "poppler-utils"), "-raw", "paper.pdf", "-"], cwd=folder, text=True
    )
    return result.stdout, " ".join(text.split())


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium"), args=flags)


@pytest.fixture(scope="module")
def awkward(small_mock, tmp_path_factory):
    """A long report whose release and model names are full of markup."""
    folder = tmp_path_factory.mktemp("awkward")
    catalogue = Catalogue(folder / "db.sqlite")
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    rows = [trigger(-6e7 + 10 * n, far_hz=2.7e-4, snr=7.5, p_astro=0.9) for n in range(60)]
    catalogue.ingest(write_table(folder / "a.csv", rows), release=RELEASE)
    catalogue.train(MODEL, on="mock", classifier="lr", for_release=RELEASE)
    catalogue.score()
    return catalogue.report(RELEASE, out=folder / "report", models=MODEL)


@pytest.mark.parametrize("document_class", [r"\documentclass{article}", r"\documentclass[twocolumn]{revtex4-2}"])
def test_the_o3_tables_compile_and_fit(o3, document_class):
    report = o3.report(["GWTC-2.1", "GWTC-3.0"], out="out")
    log, text = compile_tables(Path("out"), document_class)
    assert "Overfull" not in log
    assert all(name in text for name in [*report.up_ranked["candidate"], *report.down_ranked["candidate"]])


def test_text_stays_text_in_latex_and_a_long_table_loses_no_row(awkward):
    log, text = compile_tables(awkward.page.parent, r"\documentclass{article}")
    assert "too large" not in log
    assert text.count(RELEASE) >= 60
    assert MODEL in text


def test_text_is_no_formula_in_a_spreadsheet(awkward):
    written = pd.read_csv(awkward.page.with_name("down-ranked.csv"))
    assert set(written["release"]) == {f"'{RELEASE}"}
    assert set(awkward.down_ranked["release"]) == {RELEASE}


def test_the_page_in_a_browser(browser, awkward):
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
    page.goto(awkward.page.as_uri())
    assert page.inner_text("h1").startswith(RELEASE)
    assert MODEL in page.inner_text("#down-table thead")
    assert page.evaluate("document.querySelector('figure img').naturalWidth") > 0
    page.click("#down-table a >> nth=3")
    assert f"{MODEL}@1" in page.inner_text(":target + div")
    assert faults == []
