"""The site's pages on drift, in a real browser."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from gwcatdb.analysis.drift.charts import MOST_CHARTS, chart_files, drift_figures
from gwcatdb.analysis.drift.checks import ValueCheck
from gwcatdb.analysis.drift.page import drift_body
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.report import load_report


def visit(page, report, release):
    page.goto(f"{report.page.parent.as_uri()}/drift/{release}-r1.html")


@pytest.mark.parametrize("release", ["spring", "winter"])
def test_every_check_has_a_card_with_a_chart_that_fits_a_phone(page, report, followed, release):
    drift = followed.drift(release)
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, report, release)
    for words in (drift.brief, str(drift.livetime), f"alarm below {drift.levels['counts']:.2g}"):
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator(".checks section")).to_have_count(len(drift.checks))
    expect(page.locator(".checks .differs")).to_have_count(len(drift.alarms))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    images = page.evaluate("[...document.images].map((image) => [image.naturalWidth, image.alt])")
    assert len(images) == len(drift.checks)
    assert all(width > 0 and alt for width, alt in images)


@pytest.mark.parametrize("release", ["spring", "winter"])
def test_a_count_lies_in_its_band_unless_it_differs(followed, release):
    drift = followed.drift(release)
    are_outside = []
    for axes in drift.figures["drift-counts"].axes:
        [count] = axes.lines[0].get_xdata()
        are_outside.append(not any(0 <= count - band.get_x() <= band.get_width() for band in axes.patches))
        assert axes.get_xlim()[0] <= count <= axes.get_xlim()[1]
    assert are_outside == drift.rows.query("kind == 'counts'")["differs"].tolist()


def test_a_release_that_could_not_be_tested_has_a_page_that_says_why(page, report):
    visit(page, report, "O1")
    expect(page.locator(".outcome")).to_contain_text("Not tested: with 2 scored candidates")
    expect(page.locator("main img")).to_have_count(0)


@pytest.fixture(scope="module")
def drift(followed):
    [drift] = load_report(followed.database, ["winter"], ReportOptions()).drifts.values()
    return drift


def snr_check(drift, values, mock_values):
    check = next(check for check in drift.checks if isinstance(check, ValueCheck) and check.pair.quantity == "snr")
    return replace(check, values=values, mock_values=mock_values, mock_weights=np.ones(len(mock_values)))


def test_the_images_are_the_same_bytes_from_a_pickled_drift(report, drift):
    written = {path.name: path.read_bytes() for path in (report.page.parent / "drift/winter-r1").iterdir()}
    assert chart_files(pickle.loads(pickle.dumps(drift))) == written


def test_a_box_has_the_quantiles_of_its_side(drift):
    values = np.arange(1.0, 102)
    check = snr_check(drift, values, values + 1000)
    [axes] = drift_figures(replace(drift, checks=[check]))["drift-features"].axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["release", "mock"]
    assert [(box.get_x(), box.get_width()) for box in axes.patches] == [(26, 50), (1026, 50)]
    assert [list(line.get_xdata()) for line in axes.lines] == [[11, 91], [51, 51], [1011, 1091], [1051, 1051]]


def test_a_chart_tells_nothing_of_the_mock_but_its_quantiles(drift):
    values = np.arange(1.0, 102)
    is_quantile = np.isin(values, [11, 26, 51, 76, 91])
    moved = np.where(is_quantile, values, values + 0.5)
    moved[[0, -1]] = 0.01, 900
    first, with_others_moved, with_all_moved = (
        chart_files(replace(drift, checks=[snr_check(drift, values, mock_values)]))
        for mock_values in (values, moved, values + 0.5)
    )
    assert first == with_others_moved != with_all_moved


@pytest.mark.parametrize("value", [0.0, 20.0, -0.5])
def test_values_that_all_tie_are_drawn_within_the_axis(drift, value):
    check = snr_check(drift, np.full(20, value), np.full(20, value))
    [axes] = drift_figures(replace(drift, checks=[check]))["drift-features"].axes
    assert axes.get_xlim()[0] < value < axes.get_xlim()[1]


def test_of_very_many_checks_the_worst_have_charts(drift, undrawn):
    check = snr_check(drift, np.arange(20.0), np.arange(20.0))
    many = replace(drift, checks=[replace(check, p_value=1 / number) for number in range(1, MOST_CHARTS + 3)])
    cards = drift_body(many, {name: name for name in chart_files(many)})["cards"]["features"]
    assert [card.chart for card in cards] == [None, None, *(f"features-{n}.svg" for n in range(3, MOST_CHARTS + 3))]
