"""Times on another clock: a search that is off by a constant, and Unix times."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.detections import DETECTION_TIMES
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.gps import gps_from_unix, gps_from_utc, utc_text
from gwcatdb.domain.names import LONG_NAMES, gps_time_of_name
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.ingest.checks.known_times import PUBLISHED
from gwcatdb.ingest.checks.time_offsets import offset_fault
from gwcatdb.simulation import PRESETS, simulate
from tests.segments import write_segments
from tests.sky import DAY_S
from tests.support import T0, row_counts, trigger, write_name_list, write_table

UNIX_AHEAD_S = 315964782
JANUARY_2027 = gps_from_utc(date(2027, 1, 2), 12, 0, 0)
GW170104 = 1167559936.6
LOUD = {"far_hz": 1e-11, "snr": 14.0}


def signals(n=12, start=T0, seed=0):
    """Loud signals over 50 days, each found by three searches."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        trigger(gps_time=time + rng.normal(0, 0.01), pipeline=search, far_hz=10 ** rng.uniform(-12, -8), snr=13.0)
        for time in start + rng.uniform(0, 50 * DAY_S, n)
        for search in ("gstlal", "mbta", "pycbc")
    )


def shifted(rows, offset_s, *searches):
    return rows.assign(gps_time=rows["gps_time"] + offset_s * rows["pipeline"].isin(searches or rows["pipeline"]))


def ingest(*files, release="a", **options):
    paths = [write_table(Path(f"t{number}.csv"), rows) for number, rows in enumerate(files)]
    return Catalogue().ingest(paths, release=release, **options)


@pytest.mark.parametrize(
    ("offset_s", "words"),
    [(18, "18 s later.*GPS, UTC"), (-37, "37 s earlier"), (1, "1 s later"), (-19800, "19,800 s earlier.*5.5 h")],
)
@pytest.mark.parametrize(("search", "printed"), [("gstlal", "GstLAL"), ("pycbc", "PyCBC")])
def test_a_shifted_search_is_refused_until_confirmed(search, printed, offset_s, words):
    rows = shifted(signals(), offset_s, search)
    with pytest.raises(InputError, match=f"t0.csv, rows .*: the times of {printed} are {words}.*--confirm times"):
        ingest(rows)
    assert not Path("gwcatdb.sqlite").exists()
    assert ingest(rows, confirm="times").is_new


@pytest.mark.parametrize("mock", [{}, {"label": 1}])
def test_a_shifted_search_is_refused_in_its_own_file_and_when_it_is_added(mock):
    rows = shifted(signals(), 18, "mbta").assign(**mock)
    late, rest = rows[rows["pipeline"] == "mbta"], rows[rows["pipeline"] != "mbta"]
    with pytest.raises(InputError, match=r"t1.csv.* of MBTA are 18 s later than those of GstLAL and PyCBC"):
        ingest(rest, late)
    ingest(rest)
    before = row_counts(Catalogue())
    with pytest.raises(InputError, match="MBTA are 18 s later than those of a@1"):
        ingest(late, add=True)
    assert row_counts(Catalogue()) == before
    assert ingest(shifted(late, -18), add=True).revision.n_candidates == 12


def test_a_shift_in_part_of_a_search_is_not_hidden_by_the_rest():
    with pytest.raises(InputError, match="MBTA are 3,600 s later"):
        ingest(signals(40), shifted(signals(8, T0 + 51 * DAY_S, seed=1), 3600, "mbta"))


def test_a_whole_release_is_checked_against_what_is_stored_and_stands():
    ingest(signals(), release="first")
    with pytest.raises(InputError, match=r"GstLAL, MBTA and PyCBC are 18 s earlier than those of first@1.*retract"):
        ingest(shifted(signals(), -18))
    assert ingest(shifted(signals(), -18).assign(label=1), release="replay").is_new
    Catalogue().retract("first@1", reason="its times were wrong")
    assert ingest(shifted(signals(), -18)).is_new


def test_a_date_needs_nothing_else_to_settle_its_clock():
    with pytest.raises(InputError, match="nothing settles it"):
        ingest([trigger(gps_time=JANUARY_2027)])
    assert ingest([trigger(None, utc="2027-01-02 12:00:00")]).is_new
    assert ingest([trigger(gps_time=JANUARY_2027 + 100 * DAY_S, utc="2027-04-12T12:00:00")], release="b").is_new


def test_a_shift_that_no_clock_gives_is_refused_within_a_release_alone():
    ingest(signals())
    with pytest.raises(InputError, match="SPIIR are 5,000 s later than those of a@1"):
        ingest(shifted(signals(), 5000).query("pipeline == 'mbta'").assign(pipeline="spiir"), add=True)
    with pytest.raises(InputError, match="7,218 s later than those of a@1"):
        ingest(shifted(signals(), 7218), release="b")
    assert ingest(shifted(signals(), 5000), release="b").is_new


def test_a_whole_release_is_checked_against_published_and_listed_events():
    with pytest.raises(InputError, match="18 s later than those of the published detections"):
        ingest([trigger(gps_time=time + 18, **LOUD) for time in DETECTION_TIMES[20:26]])
    offsets_s = signals()["gps_time"][::3] - T0
    names = write_name_list(Path("names.csv"), {f"event{n}": each for n, each in enumerate(offsets_s)})
    Catalogue().ingest(names, release="names")
    with pytest.raises(InputError, match="18 s later than those of GWOSC's lists"):
        ingest(shifted(signals(), 18))


def test_the_corrected_file_replaces_one_that_was_stored_with_a_shift():
    noise = [trigger(time, "mbta") for time in np.random.default_rng(1).uniform(0, 50 * DAY_S, 30)]
    rows = pd.concat([signals(), pd.DataFrame(noise)])
    ingest(shifted(rows, 18, "mbta"), confirm="times", far_cut="none", searched="gstlal,mbta,pycbc")
    assert ingest(rows, allow_drop=True, searched="gstlal,mbta,pycbc").revision.n_candidates == 42


@pytest.mark.parametrize("seed", range(5))
def test_a_simulated_run_passes_until_a_search_is_shifted(seed):
    rows = simulate(replace(PRESETS["llpic"], days=2), seed).triggers.assign(file="t", row=0)
    rng = np.random.default_rng(seed)
    offset_s, search = round(10 ** rng.uniform(0.5, 4.5)), rng.choice(rows["pipeline"].unique())
    assert offset_fault(rows, {"t"}, PUBLISHED) is None
    assert f"{offset_s:,} s earlier" in offset_fault(shifted(rows, -offset_s, search), {"t"}, PUBLISHED)


@pytest.mark.parametrize(("n_slots", "n_found"), [(12, 12), (300, 300), (300, 100), (2000, 20)])
def test_searches_that_find_different_points_of_a_grid_pass(n_slots, n_found):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame(
            trigger(256 * slot + phase_s, search, far_hz=rng.uniform(0, 1e-8), file="t", row=slot)
            for search, phase_s in (("gstlal", 0), ("mbta", 0), ("pycbc", 100))
            for slot in rng.choice(n_slots, n_found, replace=False)
        )
        assert offset_fault(rows, {"t"}, PUBLISHED) is None


def test_the_real_o3b_with_one_search_late_or_in_unix_times(o3_files):
    rows = pd.read_csv(o3_files["GWTC-3.0"])
    with pytest.raises(InputError, match="the times of MBTA are 18 s later"):
        ingest(shifted(rows, 18, "mbta_all_sky"))
    with pytest.raises(InputError, match="are Unix times"):
        ingest(shifted(rows, UNIX_AHEAD_S))


def test_the_published_times_agree_with_the_published_names():
    for name in LONG_NAMES:
        assert np.abs(PUBLISHED.event_times - gps_time_of_name(name)).min() <= 0.5


def test_unix_time_counts_no_leap_seconds():
    assert utc_text(gps_from_unix(1442224245)) == "2015-09-14 09:50:45 UTC"
    assert gps_from_unix(1577836800) == T0


@pytest.mark.parametrize("figures", [{}, LOUD, {"far_hz": 1e-7, "snr": 30.0}], ids=["weak", "loud", "glitch"])
def test_a_time_that_nothing_settles_is_refused_with_both_dates(figures, cli):
    rows = [trigger(gps_time=JANUARY_2027, **figures), trigger(gps_time=JANUARY_2027 + 5000.5)]
    dates = "2027-01-02 12:00:00 UTC.*2016-12-28 12:00:18 UTC"
    with pytest.raises(InputError, match=f"rows 2 and 3: the times may be Unix times.*{dates}.*--confirm times"):
        ingest(rows)
    assert "unless events or segments of that time are stored" in cli("inspect", "t0.csv").err
    assert ingest(rows, confirm="times").is_new


@pytest.mark.parametrize("year", [2027, 2029])
def test_loud_triggers_that_match_no_detection_are_in_gps(year):
    assert ingest(signals(2, gps_from_utc(date(year, 5, 1), 0, 0, 0))).is_new


def test_loud_triggers_settle_nothing_for_a_run_whose_signals_are_not_known():
    rows = signals(start=OBSERVING_RUNS["O4b"][0])
    with pytest.raises(InputError, match="may be Unix times"):
        ingest(shifted(rows, UNIX_AHEAD_S))
    with pytest.raises(InputError, match="are Unix times"):
        ingest(shifted(rows, UNIX_AHEAD_S, "mbta"))
    ingest(rows, release="first")
    with pytest.raises(InputError, match=r"are Unix times.*known events"):
        ingest(shifted(rows, UNIX_AHEAD_S))


@pytest.mark.parametrize("named", [{"name": "GW270102_120000"}, {"name": "S270102a"}, {"alias": "S270102bc"}])
def test_one_name_settles_the_times_near_it(named):
    rows = [trigger(gps_time=JANUARY_2027, **named), trigger(gps_time=JANUARY_2027 + 9 * DAY_S)]
    with pytest.raises(InputError, match="row 4: the times may be Unix"):
        ingest([*rows, trigger(UNIX_AHEAD_S)])
    assert ingest(rows).is_new


@pytest.mark.parametrize("named", [{"name": "GW200101_000000"}, {"alias": "S200101a"}])
def test_a_name_shows_unix_times(named):
    with pytest.raises(InputError, match=r"are Unix times.*2020-01-01 00:00:00 UTC, and its name says so"):
        ingest([trigger(UNIX_AHEAD_S, **named)])


def test_stored_events_settle_the_times_near_them_unless_those_match_a_detection():
    ingest([trigger(gps_time=JANUARY_2027)], confirm="times")
    assert ingest([trigger(gps_time=JANUARY_2027 + DAY_S)], add=True).is_new
    with pytest.raises(InputError, match=r"are Unix times.*2017-01-04 10:11:58 UTC"):
        ingest([trigger(gps_time=GW170104 + UNIX_AHEAD_S, **LOUD)], add=True)


def test_stored_segments_settle_the_times_near_them():
    Catalogue().segments(write_segments("H1.txt", [(-55, -54)], JANUARY_2027))
    assert ingest([trigger(gps_time=JANUARY_2027)]).is_new


def test_times_at_which_no_detector_ran_as_unix_are_in_gps():
    assert ingest([trigger(gps_time=JANUARY_2027 - days * DAY_S) for days in (0, 50, 70)]).is_new


@pytest.mark.parametrize(
    ("times", "ahead_s", "verdict"),
    [
        (DETECTION_TIMES[:1], UNIX_AHEAD_S + 1, "are"),
        (DETECTION_TIMES[30:34], UNIX_AHEAD_S + 18, "are"),
        (DETECTION_TIMES[30:34], UNIX_AHEAD_S - 7200, "may be"),
    ],
    ids=["O1-reads-as-O4c", "no-leap-seconds", "local-time"],
)
def test_detections_in_unix_times_are_refused(times, ahead_s, verdict):
    with pytest.raises(InputError, match=f"the times {verdict} Unix times"):
        ingest([trigger(gps_time=time + ahead_s, **LOUD) for time in times])
