import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import stored_pipeline
from gwcatdb.domain.rounding import threshold_safe
from gwcatdb.domain.units import SECONDS_PER_YEAR, describe_far_cut, parse_far_cut_hz, tightest_far_cut_hz


@pytest.mark.parametrize("text", ["2/day", "two a day", "2 per day", "Two-per-day", "730.5/yr", "2.3148148148e-5 Hz"])
def test_far_cut_spellings(text):
    assert parse_far_cut_hz(text) == 2 / 86400


@pytest.mark.parametrize("text", ["2", "2e-5", "0/day", "-1/day", "daily", ""])
def test_a_far_cut_needs_a_positive_rate_and_a_unit(text):
    with pytest.raises(InputError, match="2/day"):
        parse_far_cut_hz(text)


@pytest.mark.parametrize(
    ("far_per_year", "cut"),
    [
        (1, "one a day"),
        (365.25, "one a day"),
        (366, "two a day"),
        (730.5, "two a day"),
        (8766, "one an hour"),
        (8767, "none"),
    ],
)
def test_the_tightest_cut_that_holds_a_far(far_per_year, cut):
    assert describe_far_cut(tightest_far_cut_hz(far_per_year / SECONDS_PER_YEAR)) == cut


def test_no_cut():
    assert parse_far_cut_hz("none") == math.inf


@pytest.mark.parametrize(
    ("spelling", "stored"),
    [
        ("gstlal_all_sky", "gstlal"),
        ("CWB", "cwb"),
        ("\uff2d\uff22\uff34\uff21.", "mbta"),
        ("PyCBC-BBH", "pycbc_bbh"),
        ("pycbc_highmass", "pycbc_bbh"),
        ("My Search", "my_search"),
    ],
)
def test_pipeline_spellings(spelling, stored):
    assert stored_pipeline(spelling) == stored


@given(st.floats(0, 1), st.floats(0.01, 0.99))
def test_rounding_never_crosses_a_threshold(value, threshold):
    text = threshold_safe(value, threshold)
    shown = 0.0 if text == "<0.001" else float(text)
    assert text != "0.000"
    assert (shown >= threshold) == (value >= threshold)
    assert shown == pytest.approx(value, abs=1.001e-3)


def test_just_under_a_half():
    assert [threshold_safe(value, 0.5) for value in (0.4996, 0.5, 0.1236)] == ["0.499", "0.500", "0.124"]
