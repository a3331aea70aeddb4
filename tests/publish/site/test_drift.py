"""The site's pages on drift, in a real browser."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from gwcatdb.analysis.drift.charts import drift_body
from gwcatdb.analysis.drift.checks import ValueCheck


def visit(page, report, release):
    page.goto(f"{report.page.parent.as_uri()}/drift/{release}-r1.html")


@pytest.mark.parametrize("release", ["spring", "winter"])
def test_a_count_lies_in_its_band_unless_it_differs(page, report, followed, release):
    drift = followed.drift(release)
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, report, release)
    for words in (drift.brief, str(drift.livetime), f"alarm below {drift.levels['counts']:.2g}"):
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator(".checks section")).to_have_count(len(drift.checks))
    expect(page.locator(".checks .differs")).to_have_count(len(drift.alarms))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    are_outside = []
    for card in page.locator(".checks section:has(.observed)").all():
        point, *bands = (each.bounding_box() for look in (".observed", ".allowed") for each in card.locator(look).all())
        are_outside.append(not any(0 <= point["x"] + point["width"] / 2 - band["x"] <= band["width"] for band in bands))
    assert are_outside == drift.rows.query("kind == 'counts'")["differs"].tolist()


def test_a_release_that_could_not_be_tested_has_a_page_that_says_why(page, report):
    visit(page, report, "O1")
    expect(page.locator(".outcome")).to_contain_text("Not tested: with 2 scored candidates")
    expect(page.locator(".chart")).to_have_count(0)


def test_the_page_does_not_tell_the_mocks_extremes(followed):
    drift = followed.drift("winter")
    check = next(each for each in drift.checks if isinstance(each, ValueCheck))
    values = np.linspace(1, 9, len(check.mock_values))
    check = replace(check, mock_values=values, mock_weights=np.ones(len(values)))
    other = replace(check, mock_values=np.concatenate([[0.5], values[1:-1], [12]]))
    assert drift_body(replace(drift, checks=[check]))["cards"] == drift_body(replace(drift, checks=[other]))["cards"]
