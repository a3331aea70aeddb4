"""The site, in a real browser."""

import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.publish.names import EARLY, MODEL, NOTE, RELEASE
from tests.sky import DOWN, N_CANDIDATES, N_SCORED, SPRING_DOWN, SPRING_UNSCORED, UNSCORED


def visit(page, report, path):
    page.goto(f"{report.page.parent.as_uri()}/{path}")


def names(page):
    return page.locator("#candidates tbody a")


def test_every_link_leads_to_a_file(report):
    pages = list(report.page.parent.rglob("*.html"))
    assert len([each for each in pages if each.parent.name == "events"]) == sum(N_CANDIDATES.values()) + 2
    targets = {
        (each.parent, target)
        for each in pages
        for target in re.findall(r'(?:href|src)="(?!data:|https://gwosc\.org/|#)([^"#]*)', each.read_text())
    }
    assert [target for folder, target in targets if not (folder / target).is_file()] == []


def test_the_overview_names_the_unscored_and_what_the_numbers_rest_on(report):
    text = report.page.read_text()
    unscored = text[text.index('<h2 id="unscored">') : text.index('<h2 id="selection">')]
    assert unscored.count("PyCBC-BBH") == 2
    for words in ("spring has 13 candidates", "winter has 13 candidates", SPRING_UNSCORED, UNSCORED):
        assert words in unscored
    for words in (
        "simulated-winter.csv", "simulated training data", "cWB and MBTA", "Confidence starts at 0.",
        "one a day in the release, and one an hour in its mock",
        "no follow-up yet", 'winter <a href="drift/winter-r1.html">differs from what the models expect',
    ):  # fmt: skip
        assert words in text


def test_hovering_names_an_event_and_a_click_opens_it(page, report):
    visit(page, report, "index.html")
    expect(page.locator(".plot").first.locator(".point")).to_have_count(sum(N_SCORED.values()) + 2)
    # The MBTA trigger with the highest p_astro stands alone in the plot.
    point = page.locator(".plot").first.locator(".trace").nth(1).locator(".point")
    point.first.scroll_into_view_if_needed()
    box = max((each.bounding_box() for each in point.all()), key=lambda box: box["x"])
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator(".hovertext")).to_contain_text(DOWN)
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("h1")).to_have_text(DOWN)


def test_a_plot_zooms_and_each_name_in_it_is_the_link_to_its_event(page, report):
    visit(page, report, "index.html")
    plot = page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    links, ranges = plot.locator(".names a"), "(plot) => [...plot.layout.xaxis.range, ...plot.layout.yaxis.range]"
    listed, whole, box = links.all_inner_texts(), plot.evaluate(ranges), plot.bounding_box()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 0.2 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 0.7 * box["height"], steps=2)
    page.mouse.up()
    expect(links).not_to_have_text(listed)
    assert plot.evaluate(ranges) == pytest.approx([0.22, 0.93, 0.21, 0.82], abs=0.02)
    page.get_by_role("button", name="Reset").first.press("Enter")
    assert plot.evaluate(ranges) == whole
    page.get_by_role("button", name="Zoom in").first.press("Enter")
    page.keyboard.press("ArrowRight")
    assert plot.evaluate(ranges) == pytest.approx([0.365, 0.905, 0.23, 0.77])
    page.get_by_role("button", name="Zoom out").first.press("Enter")
    expect(links).to_have_text(listed)

    under_the_pointer = """(links) => links.map((link) => {
        const { x, y, width, height } = link.getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2).getAttribute("href");
    })"""
    assert links.evaluate_all(under_the_pointer) == [f"events/{name}.html" for name in listed]
    links.last.click()
    expect(page.locator("h1")).to_have_text(listed[-1])


def test_a_number_can_be_followed_to_its_source(page, report, followed):
    visit(page, report, "index.html")
    page.get_by_role("link", name="All candidates").click()
    page.get_by_role("searchbox", name="Search").fill("gw190503_12")
    expect(names(page)).to_have_count(1)
    names(page).click()
    [score] = followed.history(SPRING_DOWN).query("model == 'lr'").itertuples()
    [combined] = followed.history(SPRING_DOWN).query("model == 'combined'").itertuples()
    expect(page.get_by_label("Figures")).to_contain_text(f"{combined.combined_p_astro:.3f}")
    expect(page.get_by_label("Scores", exact=True)).to_contain_text(f"{score.confidence:.3f}")
    expect(page.locator("#reviews")).to_contain_text("Seen in one detector.")
    expect(page.locator(".lede")).to_contain_text("Also known as GW190503.")
    expect(page.locator(".explanation").first).to_contain_text("no trigger")
    assert page.get_by_role("link", name="at GWOSC").get_attribute("href").startswith("https://gwosc.org/")
    page.get_by_role("link", name="lr@1").first.click()
    expect(page.get_by_label("Stored parts")).to_contain_text(re.compile("member-000.npz[0-9a-f]{64}"))
    page.get_by_role("link", name="spring@1").click()
    expect(page.locator("main")).to_contain_text(re.compile(r"simulated-spring\.csv.*SHA-256 [0-9a-f]{64}"))


@pytest.mark.parametrize("path", ["index.html", "candidates.html", f"events/{EARLY}.html"])
def test_a_page_fits_a_phone(page, report, path):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, report, path)
    expect(page.locator("td").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_a_tables_headings_stay_in_view_below_the_contents(page, report):
    page.route("**/plot*.js", lambda route: route.fulfill(body=""))
    visit(page, report, "index.html")
    table = page.locator("#catalogue-table")
    for width in (1200, 390):
        page.set_viewport_size({"width": width, "height": 400})
        table.evaluate("(table) => { table.scrollIntoView(); scrollBy(0, 90); table.parentNode.scrollLeft = 99; }")
        page.wait_for_function(
            """() => {
                const name = document.querySelector("#catalogue-table th").getBoundingClientRect();
                return Math.abs(name.top - document.querySelector(".contents").getBoundingClientRect().bottom) < 2
                    && name.left > 0;
            }"""
        )
        assert table.bounding_box()["y"] < 0


def test_text_stays_text_and_steers_no_path(page, awkward):
    report = awkward.report(RELEASE, out=Path("out/inner").absolute(), models=MODEL, split=True)
    assert [each.name for each in Path("out").iterdir()] == ["inner"]
    visit(page, report, "index.html")
    expect(page.locator("h1")).to_contain_text(RELEASE)
    expect(page.locator(".plots h3")).to_have_text(MODEL)
    expect(page.locator(".names a").first).to_have_text(NOTE[:39])
    visit(page, report, "candidates.html")
    page.get_by_role("combobox", name="Release").select_option(f"{RELEASE}@1")
    expect(names(page).first).to_have_text(NOTE[:39])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert pd.read_csv(download.value.path())["event"][0] == f"'{NOTE[:39]}"
    names(page).first.click()
    expect(page.locator("#reviews")).to_contain_text(NOTE)
    page.get_by_role("link", name=f"{MODEL}@1").first.click()
    page.get_by_role("link", name=f"{RELEASE}@1").click()
    expect(page.locator("main")).to_contain_text("<b>&.csv")


def test_a_site_for_very_many_candidates_holds_some_and_says_so(awkward, monkeypatch):
    monkeypatch.setattr("gwcatdb.publish.site.content.MOST_CANDIDATES", 5)
    assert len(awkward.report(RELEASE, out="out", models=MODEL).down_ranked) == 70
    assert len(list(Path("out/events").iterdir())) == 5
    assert "holds 5 of the 70 candidates" in Path("out/candidates.html").read_text()
    assert "only the 5 of the 70 candidates" in Path("out/index.html").read_text()
