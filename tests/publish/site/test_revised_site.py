"""The site of a release that has been revised: what changed, what was dropped, retracted or rejected, and the looks."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.agreement.pages import page_table
from tests.publish.names import MODEL
from tests.publish.site.support import text
from tests.sky import DOWN, FLAGGED, LONE, UP, WEAK, gps_time, sky_rows
from tests.support import program, scored, write_table

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture(scope="module")
def revised(mock_catalogue, sky_files, tmp_path_factory):
    """Revision 2 drops UP and WEAK, revision 3 lowers the p_astro of LONE, and revision 4 is retracted.

    UP and FLAGGED are rejected.
    """
    catalogue, file = mock_catalogue(), tmp_path_factory.mktemp("revised") / "triggers.csv"
    rows = pd.read_csv(sky_files["winter"])

    def of(name):
        return (rows["gps_time"] - gps_time(name)).abs() < 1

    def publish():
        catalogue.ingest(write_table(file, rows), release="winter", allow_drop=True)
        catalogue.score("winter")

    scored(catalogue, sky_files["winter"], "winter")
    rows = rows[~of(UP) & ~of(WEAK)].copy()
    publish()
    rows.loc[of(LONE), "p_astro"] = 0.0004
    publish()
    rows.loc[of(LONE), "far_hz"] = 1e-6
    publish()
    catalogue.retract("winter@4", reason="Wrong unit")
    for name in (UP, FLAGGED):
        catalogue.review(name, status="rejected")
    return catalogue


@pytest.fixture(scope="module")
def site(revised, tmp_path_factory):
    return revised.report("winter", out=tmp_path_factory.mktemp("site"), fdr=0.1).page.parent


def visit(page, site, path):
    page.goto((site / path).as_uri())


def test_the_overview_opens_with_the_counts_and_what_diff_finds(page, site, revised):
    visit(page, site, "index.html")
    counts = [len(pd.read_csv(site / f"{name}.csv")) for name in ("catalogue", "up-ranked", "down-ranked", "flagged")]
    expect(page.get_by_label("Headline figures").locator("b")).to_contain_text(list(map(str, counts)))
    expect(page.locator("h2")).to_contain_text(["What changed", "Confidence against", "Catalogue", "Provenance"])
    assert revised.diff("winter@2", "winter@3").flipped == (LONE,)
    [row] = page_table(site / "index.html", "Changes from winter@2 to winter@3")
    assert (row["Candidate"], row["Before"], row["Cause"]) == (LONE, "catalogue", "GstLAL p_astro changed")
    assert (row["After"], row["Best pastro"]) == ("catalogue up-ranked", "0.999 \N{RIGHTWARDS ARROW} <0.001")


def test_changes_are_judged_at_the_thresholds_of_the_report(revised):
    revised.report("winter", out="out", models="lr", p_astro_threshold=0.0001)
    [row] = page_table(Path("out/index.html"), "Changes from winter@2 to winter@3")
    assert row["Before"] == row["After"] == "catalogue"
    assert "The catalogue and the lists hold the same events." in text(Path("out/index.html"))


def test_a_dropped_event_keeps_its_address_after_further_revisions(page, site):
    visit(page, site, f"events/{UP}.html")
    expect(page.locator(".notice")).to_contain_text(["rejected", "It was in winter@1"])
    page.locator(".notice").get_by_role("link", name="winter@2").click()
    expect(page.locator("#dropped li")).to_have_text([f"It drops {UP} rejected, which was in winter@1."])
    assert not (site / f"events/{WEAK}.html").exists()


def test_a_superseded_release_is_compared_under_its_own_names(page, mock_catalogue, table):
    catalogue, rows = mock_catalogue(), sky_rows()
    catalogue.ingest(table(*(row | {"name": "hush-name"} for row in rows[:3])), release="hush-embargoed")
    catalogue.ingest(table(*rows), release="old")
    catalogue.train(MODEL, on="mock", classifier="lr", for_release="old")
    catalogue.score("old")
    coverage = {"searched": ("gstlal", "mbta", "pycbc"), "supersedes": "old"}
    catalogue.ingest(table(*sky_rows(start_s=5000)[:3], *rows[3:]), release="new", **coverage)
    catalogue.score("new")
    catalogue.train(MODEL, on="mock", classifier="lr", for_release="new", seed=2)
    catalogue.score("new")
    catalogue.report("new", out="out", models=MODEL)
    assert "new, which supersedes old: 1 candidate added and 1 dropped." in text(Path("out/index.html"))
    assert "Dropped. It was" in text(Path("out/events/GW200101_000000.html"))
    assert [path for path in Path("out").rglob("*.html") if "hush" in str(path) + path.read_text()] == []
    visit(page, Path("out").absolute(), "events/GW200101_000140.html")
    expect(page.locator(".legendtext")).to_have_text(MODEL)


@pytest.mark.parametrize("is_split", [True, False])
def test_a_split_or_a_merger_adds_and_drops_nothing(mock_catalogue, table, is_split):
    catalogue, early, late = mock_catalogue(), sky_rows(), sky_rows(start_s=5000)
    whole, parts = {"whole": [*early, *late]}, {"early": early, "late": late}
    old, new = (whole, parts) if is_split else (parts, whole)
    for release, rows in old.items():
        catalogue.ingest(table(*rows), release=release)
    for release, rows in new.items():
        catalogue.ingest(table(*rows), release=release, supersedes=list(old))
    catalogue.train("lr", on="mock", classifier="lr", for_release="whole")
    catalogue.score()
    assert len(catalogue.report(list(new), out="out", models="lr").catalogue)
    changes = text(Path("out/index.html")).split("What changed")[2].partition("Confidence against")[0]
    assert (changes.count("supersedes"), re.findall(r"\d+ (?:candidates?|events?) \w+", changes)) == (2, [])


def test_scores_that_are_missing_are_not_taken_for_a_change(mock_catalogue, table):
    catalogue = mock_catalogue()
    for louder_by in (0, 1):
        catalogue.ingest(table(*sky_rows(louder_by)), release="sky")
    catalogue.train("lr", on="mock", classifier="lr", for_release="sky")
    catalogue.score("sky@2")
    catalogue.report("sky", out="out", models="lr")
    assert "None of these models has scored both" in text(Path("out/index.html"))
    assert page_table(Path("out/index.html"), "Changes from sky@1 to sky@2") == []


def test_the_history_marks_a_retracted_revision_and_its_lines_end_before_it(page, site):
    visit(page, site, f"events/{LONE}.html")
    expect(page.locator(".xtick")).to_have_text(["winter@1", "winter@2", "winter@3this report", "winter@4retracted"])
    lines = page.locator(".plot").evaluate("(plot) => plot.data.filter((each) => each.mode.includes('lines'))")
    assert [round(line["x"][-1]) for line in lines] == [2] * 4
    assert page.get_by_label("Score history").evaluate("(each) => each.scrollWidth <= each.clientWidth")


def test_a_plot_has_true_values_and_names_the_listed_events(page, site):
    visit(page, site, "index.html")
    for plot in (page.locator(".plot").first, page.locator("[data-plot=combined]")):
        expect(plot.locator(".names a", has_text=DOWN)).to_be_visible()
        expect(plot.locator(".names a", has_text=LONE)).to_be_visible()
        expect(plot.locator(".layer-above .shapelayer path")).not_to_have_count(0)
        marks = plot.evaluate("(plot) => plot.data.flatMap((each) => each.x.map((x, n) => [x, each.text[n]]))")
        [(x, hover)] = [each for each in marks if LONE in each[1]]
        assert (x, "p_astro &lt;0.001" in hover) == (0.0004, True)
        assert [text for _, text in marks if FLAGGED in text] == []


def test_every_page_gives_the_caveat_once_and_no_unclear_word(site):
    for path in site.rglob("*.html"):
        words = text(path)
        assert not re.search(r"\b[Aa]grees?\b|(?<![\d.])0\.000(?!\d)", words), path
        assert words.count("simulated training data") <= 1, path
        assert path.parent.name != "events" or "simulated training data" in words, path


def test_a_list_that_is_cut_short_says_so(revised, monkeypatch):
    monkeypatch.setattr("gwcatdb.publish.site.pages._MOST_ROWS", 2)
    report = revised.report("winter", out="out", models=["lr", "combined"], fdr=0.1)
    for rows in (report.catalogue, pd.read_csv("out/selection.csv")):
        assert f"These are the first 2 of {len(rows)}." in text(report.page)


def test_on_a_phone_names_stay_in_view_with_a_cue_to_scroll(page, site):
    visit(page, site, "index.html")
    table = page.get_by_label("Catalogue", exact=True)
    has_cue = "(each) => getComputedStyle(each, '::before').color !== 'rgba(0, 0, 0, 0)'"
    assert not table.evaluate(has_cue)
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function(has_cue, arg=table.element_handle())
    table.evaluate("(each) => { each.scrollIntoView(); each.scrollLeft = each.scrollWidth; }")
    expect(table.get_by_role("link").first).to_be_in_viewport(ratio=1)


def test_the_plots_follow_the_theme(page, site):
    visit(page, site, "index.html")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        ink = page.evaluate("getComputedStyle(document.body).color")
        assert (int(re.search(r"\d+", ink)[0]) > 128) == (scheme == "dark")
        expect(page.locator(".layer-above .shapelayer path").first).to_have_css("stroke", ink)


def test_the_printed_history_has_each_name_over_its_own_table(page, site):
    visit(page, site, "index.html")
    page.pdf(path="overview.pdf", format="A4")
    printed = subprocess.check_output(
        [program("pdftotext", "poppler-utils"), "-layout", "overview.pdf", "-"], text=True
    )
    assert re.search(rf"{LONE}\n+ *Model +Release", printed[printed.index("Score history") :])
