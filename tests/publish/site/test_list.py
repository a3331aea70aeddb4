"""The list of candidates, in a real browser."""

import re
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect

from gwcatdb.domain.units import NO_FAR_HZ, SECONDS_PER_YEAR
from tests.sky import BBH_FAVOURED, DAY_S, N_CANDIDATES, N_SCORED
from tests.support import program, trigger, write_name_list, write_table

#: The candidates of `edited`, an hour apart. The last is in its first revision alone.
EXACT, ABOVE, BELOW, MIXED, NO_FAR, ALIASED, DROPPED = (f"GW200101_{hour:02}0000" for hour in range(1, 8))
_TRIGGERS = {
    EXACT: [("gstlal", 2, 0.6, 10.0)],
    ABOVE: [("gstlal", ">3", ">0.6", 20.0)],
    BELOW: [("gstlal", "<3", "<0.6", 30.0)],
    MIXED: [("gstlal", 50, 0.3, 40.0), ("pycbc", "<100", ">0.1", None)],
    NO_FAR: [("pycbc", f">{NO_FAR_HZ * SECONDS_PER_YEAR}", 0.0001, None)],
    ALIASED: [("gstlal", 1, 0.2, 60.0), ("pycbc", 0.01, 0.99, None)],
    DROPPED: [("gstlal", 0.01, 0.99, 70.0)],
}


@pytest.fixture(scope="module")
def edited(mock_catalogue, tmp_path_factory):
    """A second revision with bounds, an alias, a rejection, a retraction, another catalogue, and unlike models."""
    catalogue, folder = mock_catalogue(), tmp_path_factory.mktemp("edited")
    rows = [
        {"gps_time": trigger(3600 * hour + 0.5)["gps_time"], "pipeline": pipeline, "far_per_year": far, "snr": 9.0}
        | {"p_astro": p_astro, "total_mass": mass, "observing": "H1V1" if name == EXACT else "H1L1"}
        | {"labels": "ADVNO" if name == NO_FAR else None}
        for hour, (name, found) in enumerate(_TRIGGERS.items(), 1)
        for pipeline, far, p_astro, mass in found
    ]
    for number, held in enumerate((rows, rows[:-1])):
        catalogue.ingest(write_table(folder / f"{number}.csv", held), release="A", far_cut="1/day")
        if not number:
            catalogue.train("both", on="mock", classifier="lr", for_release="A")
            catalogue.train("lone", on="mock", classifier="lr", for_release="A", pipelines=["gstlal"])
        catalogue.score("A", models=["both", "lone"])
    others = [trigger(3600.5, "ogc", p_astro=0.25), trigger(DAY_S, "ogc", p_astro=0.5)]
    catalogue.ingest(write_table(folder / "other.csv", others), release="other")
    catalogue.ingest(write_name_list(folder / "names.csv", {"GW200101": 6 * 3600 + 0.5}), release="A")
    catalogue.review(BELOW, status="rejected", note="A glitch.")
    return catalogue.report("A", out=folder / "site", models=["both", "lone"], beside="other")


def visit(page, report, view=""):
    page.goto(f"{report.page.parent.as_uri()}/candidates.html#{view}")


def names(page):
    return page.locator("#candidates tbody a")


def cells(page, name):
    """A candidate's row, as text by the name of its column."""
    columns = page.locator("#headings th:visible").evaluate_all("(all) => all.map((each) => each.dataset.column)")
    row = page.locator("#candidates tbody tr", has_text=name).locator("th, td")
    return dict(zip(columns, row.all_inner_texts(), strict=True))


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    return pd.read_csv(download.value.path())


def test_a_view_is_sorted_filtered_shared_and_downloaded(page, report):
    down = report.down_ranked.query("release == 'winter'").sort_values("confidence_lr", ascending=False)
    visit(page, report)
    expect(page.locator("#count")).to_have_text("231 candidates. Showing 1 to 50.")
    page.get_by_role("combobox", name="Release").select_option(label="winter")
    page.get_by_role("combobox", name="Verdict").select_option("down-ranked")
    page.get_by_role("button", name="LR").press("Enter")
    expect(names(page)).to_have_text(down["candidate"].tolist())

    shared = page.url
    page.goto("about:blank")
    page.goto(shared)
    expect(names(page)).to_have_text(down["candidate"].tolist())
    expect(page.locator("#notices")).to_be_hidden()
    assert downloaded(page)["event"].tolist() == down["candidate"].tolist()


@pytest.mark.parametrize("site", ["report", "edited"])
def test_the_download_has_the_figures_of_the_whole_catalogue(page, request, site):
    report = request.getfixturevalue(site)
    visit(page, report)
    saved = downloaded(page)
    whole = pd.read_csv(report.page.parent / "all-candidates.csv")
    common = [name for name in saved if not re.match("other_names|pipelines|max_p_astro|verdict|flag|also_in", name)]
    assert {"best_far_bound", "snr_pycbc", "p_astro_bound_gstlal", "in_catalogue"} < set(common)
    assert saved.columns[0] == "event"
    marked = page.locator("#candidates th:has([title='In the catalogue']) a")
    expect(marked).to_have_text(whole[:50].query("in_catalogue")["event"].tolist())
    pd.testing.assert_frame_equal(saved[common], whole[common], check_exact=True, check_dtype=False)
    assert saved["trained_on"].eq("mock@1 (simulated mock)").all()


def test_the_far_and_the_p_astro_beside_it_are_over_the_same_searches(page, report):
    visit(page, report, f"search={BBH_FAVOURED}")
    page.get_by_label("Each pipeline's figures").check()
    row = cells(page, BBH_FAVOURED)
    assert (row["best_far_per_year"], row["best_p_astro"], row["max_p_astro"]) == ("0.63", "0.700", "0.375†")
    assert [row[f"{name}_pycbc_bbh"] for name in ("far_per_year", "snr", "p_astro")] == ["0.63", "8.5", "0.700"]


def test_each_model_stands_beside_the_p_astro_of_its_own_pipelines(page, edited):
    visit(page, edited)
    row = cells(page, ALIASED)
    assert (row["best_p_astro"], row["max_p_astro_both"], row["max_p_astro_lone"]) == ("0.990", "0.990", "0.200†")


def test_a_missing_far_another_catalogue_and_a_rejection_are_shown(page, edited):
    visit(page, edited)
    assert [cells(page, NO_FAR)[name] for name in ("best_far_per_year", "best_p_astro")] == ["\N{EN DASH}", "<0.001"]
    assert [cells(page, name)["best_p_astro_other"] for name in (EXACT, ABOVE)] == ["0.250", "not listed"]
    assert "rejected" in cells(page, BELOW)["candidate"]
    assert "retracted" in cells(page, NO_FAR)["candidate"]


@pytest.mark.parametrize(
    ("view", "passed", "undecided"),
    [
        ("p_astro_min=0.6", [EXACT, ABOVE, ALIASED], [MIXED]),
        ("p_astro_max=0.6", [EXACT, BELOW, NO_FAR], [MIXED]),
        ("p_astro_min=0.7&p_astro_max=1", [ALIASED], [ABOVE, MIXED]),
        ("p_astro_of=p_astro_pycbc&p_astro_min=0.1", [MIXED, ALIASED], [EXACT, ABOVE, BELOW]),
        ("far_max=2", [EXACT, ALIASED], [BELOW, MIXED, NO_FAR]),
        ("far_min=3", [ABOVE], [MIXED, NO_FAR]),
        ("mass_min=20&mass_max=30", [ABOVE, BELOW], [NO_FAR]),
        ("detectors=one+LIGO+off", [EXACT], []),
        ("review=rejected&run=O3b", [BELOW], []),
        ("review=not+rejected&pipeline=PyCBC", [MIXED, NO_FAR, ALIASED], []),
        ("searches=2+or+more&catalogue=not+in+it", [MIXED], []),
        ("listed_by=other&catalogue=in+it", [EXACT], []),
    ],
)
def test_a_filter_passes_what_is_surely_within_it_and_counts_the_undecided(page, edited, view, passed, undecided):
    visit(page, edited, view)
    expect(names(page)).to_have_text(passed)
    if undecided:
        expect(page.locator("#undecided")).to_contain_text(f"Left out: {len(undecided)} ")
        page.get_by_label("Include them").check()
    expect(page.locator("#candidates .open a")).to_have_text(undecided)


def test_the_confidence_filter_is_of_a_named_model_and_an_old_address_means_any(page, report):
    whole = pd.read_csv(report.page.parent / "all-candidates.csv", index_col="event")
    visit(page, report)
    page.get_by_label("Which confidence").select_option(label="XGBoost")
    page.get_by_label("Lowest confidence").fill("0.6")
    assert downloaded(page)["event"].tolist() == whole.query("confidence_xgboost >= 0.6").index.tolist()
    visit(page, report, "confidence=0.6")
    highest = whole.filter(like="confidence_").max(axis=1)
    assert downloaded(page)["event"].tolist() == whole.index[highest >= 0.6].tolist()


def test_a_name_finds_its_event_first(page, edited):
    visit(page, edited)
    page.get_by_role("searchbox", name="Search").fill("gw200101")
    expect(names(page)).to_have_text([ALIASED, EXACT, ABOVE, BELOW, MIXED, NO_FAR])
    assert "also GW200101" in cells(page, ALIASED)["candidate"]
    page.get_by_role("combobox", name="Review").select_option("rejected")
    expect(page.locator("#notices")).to_contain_text(f"{ALIASED} has that name or time, but the filters leave it out")
    page.get_by_role("searchbox", name="Search").fill(DROPPED)
    page.locator("#notices a").click()
    expect(page.locator("h1")).to_contain_text(DROPPED)


def test_a_time_finds_its_event_within_a_second_and_enter_opens_it(page, edited):
    visit(page, edited)
    search, gps_time = page.get_by_role("searchbox", name="Search"), trigger(2 * 3600 + 0.5)["gps_time"]
    for offset_s, found in ((1.1, []), (-0.9, [ABOVE]), (0.9, [ABOVE])):
        search.fill(f"{gps_time + offset_s:.2f}")
        expect(names(page)).to_have_text(found)
    search.press("Enter")
    expect(page.locator("h1")).to_have_text(ABOVE)
    page.go_back()
    search.fill(f"GPS {gps_time + 5 * 3600:.2f},")
    search.press("Enter")
    expect(page.locator("h1")).to_contain_text(DROPPED)


def test_an_address_says_what_it_cannot_have(page, edited):
    for view, count, words in (
        ("release=A@1", 6, "made for revision 1 of A. These rows are from revision 2"),
        ("release=B@1", 0, "“Release: B@1”, which no candidate on this site has"),
        ("confidence_of=confidence_mlp&confidence_min=0.99", 6, "no “confidence_mlp”"),
        ("far_max=1,5", 6, "“1,5” is not a number"),
        ("sort=confidence_mlp", 6, "“sort=confidence_mlp”"),
        ("page=3", 6, "ends at page 1"),
        ("run=O3b&run=O3a", 6, "“run=O3a”"),
        ("constructor=<img src=x>", 6, "“constructor=<img src=x>”"),
    ):
        visit(page, edited, view)
        expect(page.locator("#notices")).to_contain_text(words)
        expect(names(page)).to_have_count(count)


def test_an_address_from_an_earlier_site_still_works(page, report):
    visit(page, report, "release=winter%401&pipeline=MBTA&verdict=agree&sort=far_per_year&order=asc")
    expect(page.locator("#notices")).to_have_text("“agree” is now called signal by both or noise by both.")
    saved = downloaded(page)
    assert set(saved["verdict"]) >= {"signal by both", "noise by both"}
    assert saved["best_far_per_year"].is_monotonic_increasing
    assert saved["far_per_year_mbta"].notna().all()


def test_back_undoes_a_filter_and_the_skip_link_keeps_the_view(page, report):
    visit(page, report, "release=spring@1")
    count = page.locator("#count")
    page.get_by_role("searchbox", name="Search").press_sequentially("GW190502")
    expect(count).to_have_text("1 of 231 candidates.")
    shared = page.url
    page.get_by_role("link", name="Skip to the content").press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert page.url == shared
    page.go_back()
    expect(count).to_have_text("1 of 231 candidates.")
    page.go_back()
    expect(count).to_contain_text(f"{N_CANDIDATES['spring']} of 231")
    expect(page.get_by_role("searchbox", name="Search")).to_have_value("")
    page.get_by_role("button", name="Release: spring").click()
    expect(count).to_contain_text(re.compile("^231 candidates"))


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_empty_cells_sort_last(page, report, order):
    visit(page, report, f"release=winter@1&sort=confidence_lr&order={order}")
    confidences = downloaded(page)["confidence_lr"]
    assert confidences[: N_SCORED["winter"]].tolist() == sorted(confidences.dropna(), reverse=order == "desc")


def test_a_phone_shows_the_main_figure_and_keeps_the_names_and_headings_in_view(page, report):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, report, "figures=each")
    page.locator("#candidates tbody tr").last.locator("td").first.scroll_into_view_if_needed()
    expect(page.locator("[data-column=combined_p_astro]")).to_be_in_viewport(ratio=0.9)
    page.locator("#candidates tbody tr").first.locator("td").last.scroll_into_view_if_needed()
    expect(names(page).first).to_be_in_viewport(ratio=1)
    page.get_by_text("Filters", exact=True).first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_printed_table_has_every_filtered_row_and_every_column(page, report):
    visit(page, report, "release=spring@1&page=2&figures=each")
    expect(names(page)).to_have_count(50)
    page.pdf(path="table.pdf", format="A4")
    text = subprocess.check_output([program("pdftotext", "poppler-utils"), "table.pdf", "-"], text=True)
    assert len(set(re.findall(r"GW19\d{4}_\d{6}", text))) == N_CANDIDATES["spring"]
    assert [words for words in ("Release: spring", "Review", "accepted") if words not in text] == []
    expect(page.locator("#count")).to_contain_text("51 to 100")
