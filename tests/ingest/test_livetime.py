import numpy as np
import pytest

from gwcatdb import Catalogue
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.ingest.segments.livetime import load_livetime
from tests.segments import daily, write_network
from tests.sky import DAY_S
from tests.support import T0, trigger

O3A, O4A = (OBSERVING_RUNS[run][0] for run in ("O3a", "O4a"))
#: A detector observes for three quarters of each day, and both LIGO detectors for half of it.
DAILY = {"H1": (0, 0.75), "L1": (0, 0.5), "V1": (0.25, 0.5)}
#: One candidate a day throughout O3a, which has 183 days.
EVERY_DAY = np.arange(183) + 0.25


def store_run(catalogue, origin=O3A, n_days=183, detectors=DAILY):
    days = {name: daily(n_days, *DAILY[name]) for name in detectors}
    catalogue.segments(write_network(f"{origin}", origin, **days))


def ingest(catalogue, table, days, **columns):
    rows = [trigger(O3A - T0 + day * DAY_S, **columns) for day in days]
    catalogue.ingest(table(*rows), release="R", confirm="times")


def livetime(catalogue, given_days=None, as_of=None):
    with snapshot(catalogue.database, as_of) as (connection, registry):
        return load_livetime(connection, registry, registry.revision("R"), given_days)


def test_it_is_the_time_given_or_that_of_the_segments_of_the_day_or_the_span(catalogue, table):
    ingest(catalogue, table, EVERY_DAY)
    store_run(catalogue, detectors=["H1", "L1"])
    store_run(catalogue)
    assert [str(livetime(catalogue, *each)) for each in ((), (100,), (None, 2), (None, 1))] == [
        "137.2 days of live time, from the segments of O3a",
        "100.0 days of live time, as given",
        *["182.0 days of live time, the span of the release"] * 2,
    ]
    assert livetime(catalogue).least_s == pytest.approx(0.9 * 0.5 * 182 * DAY_S)


@pytest.mark.parametrize(
    ("days", "expected_days", "source"),
    [
        # Nine waits between the candidates, and one more at each end.
        (EVERY_DAY[50:60], 11 * 0.75, "segments"),
        (EVERY_DAY[3:60], 59 * 0.75 + 0.25 + 0.75, "segments"),
        (EVERY_DAY[20::30], 183 * 0.75, "segments"),
        # O3b has no segments. The month between the runs is not counted.
        ([*EVERY_DAY, *np.arange(214.5, 361)], 183 * 0.75 + 147.083, "segments and span"),
        ([*EVERY_DAY, 300], 183 * 0.75 + 147.083, "segments and span"),
        (np.arange(214.5, 361), 146, "span"),
        ([50.25], 0, "span"),
    ],
    ids=["excerpt", "first-months", "sparse", "two-runs", "lone-in-a-run", "other-run", "one-candidate"],
)
def test_only_what_the_release_searched_is_counted(table, days, expected_days, source):
    ingest(catalogue := Catalogue(), table, days)
    store_run(catalogue)
    found = livetime(catalogue)
    assert (found.days, found.source) == (pytest.approx(expected_days, abs=0.001), source)


def test_time_that_no_list_covers_counts_in_full(table):
    ingest(catalogue := Catalogue(), table, EVERY_DAY)
    store_run(catalogue, n_days=8)
    assert str(livetime(catalogue)) == (
        "181.2 days of live time, with 5.5 days from the segments of O3a and a span of 175.8 days in O3a that they do "
        "not cover"
    )


@pytest.mark.parametrize(("first_day", "expected_days"), [(0, 237 * 0.75), (-4, 241 * 0.75 - 0.25)])
def test_days_before_a_run_count_only_from_the_first_candidate(table, first_day, expected_days):
    ingest(catalogue := Catalogue(), table, (O4A - O3A) / DAY_S + np.arange(first_day, 237) + 0.25)
    store_run(catalogue, O4A - 9 * DAY_S, 246, ["H1", "L1"])
    assert livetime(catalogue).days == pytest.approx(expected_days)


def test_segments_that_do_not_hold_the_candidates_are_not_used(table):
    ingest(catalogue := Catalogue(), table, [*EVERY_DAY, 7.9, 8.9])
    store_run(catalogue)
    assert (livetime(catalogue).days, livetime(catalogue).source) == (182, "span")
    assert "no detector observing at 2 candidates in O3a" in str(livetime(catalogue))


def test_a_mock_has_no_segments(table):
    ingest(catalogue := Catalogue(), table, EVERY_DAY, label=0)
    store_run(catalogue)
    assert str(livetime(catalogue)) == "182.0 days of live time, the span of the release"
