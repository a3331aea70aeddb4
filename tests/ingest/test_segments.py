import shutil
from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.db.registry import snapshot
from gwcatdb.db.segments import load_observing
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.runs import LONG_BREAKS, OBSERVING_RUNS
from gwcatdb.models.score_faults import FaultsError
from tests.databases import tamper
from tests.manual import run_examples
from tests.segments import daily, write_network, write_segments
from tests.sky import DAY_S
from tests.support import T0, row_counts, trigger

NETWORK = {"H1": [(0, 2), (4, 5)], "L1": [(0, 1), (2, 3), (4, 5)], "V1": [(0, 0.5), (4.5, 5)]}
#: Before the lists; at a start, which a segment holds; at an end, which it does not; with none on; and after them.
DAYS = (-1, 0, 0.5, 1.5, 2.5, 3.5, 5)
KNOWN = [None, "H1L1V1", "H1L1", "H1", "L1", None, None]
UNKNOWN = [None] * len(DAYS)
UNIX_AHEAD_S = 315964782
JANUARY_2027 = 1482900000


@pytest.fixture
def release(catalogue, table):
    catalogue.ingest(table(*(trigger(day * DAY_S) for day in DAYS)), release="R")
    return catalogue


def observing(catalogue, as_of=None):
    """Of the release R, by `load_observing`, with which the view must agree."""
    with snapshot(catalogue.database, as_of) as (connection, registry):
        found = load_observing(connection, registry, registry.revision("R")).fillna("").tolist()
    if as_of is None:
        viewed = catalogue.sql("select observing from catalogue where release = 'R' order by gps_time")
        assert viewed["observing"].fillna("").tolist() == found
    return [each or None for each in found]


def test_nothing_is_known_until_every_detector_has_a_list(release):
    hanford, livingston, virgo = write_network(**NETWORK)
    assert "from H1 (142.1 days), L1 (147.1 days) and V1 (147.1 days)" in str(release.segments(hanford))
    assert observing(release) == UNKNOWN
    release.segments(livingston)
    assert observing(release) == UNKNOWN
    stored = release.segments([hanford, virgo])
    assert [each.is_new for each in stored.files] == [False, True]
    assert [(each.name, each.observing_days) for each in stored.runs] == [("O3b", (4, 2, 1))]
    assert (observing(release), observing(release, as_of=3)) == (KNOWN, UNKNOWN)
    assert release.log()[["verb", "summary"]].to_numpy()[-1].tolist() == ["segments", "V1 from _V1.txt"]
    before = row_counts(release)
    assert not release.segments([virgo, livingston, hanford, hanford]).is_new
    assert row_counts(release) == before


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        (OBSERVING_RUNS["O4a"][0] - 9 * DAY_S, "H1"),
        (OBSERVING_RUNS["O2"][0], "H1"),
        (OBSERVING_RUNS["O2"][1] - 9 * DAY_S, None),
        (OBSERVING_RUNS["O4b"][0], None),
    ],
    ids=["before-O4a", "early-O2", "late-O2", "O4b"],
)
def test_virgo_is_needed_only_when_it_took_part(table, origin, expected):
    catalogue = Catalogue()
    catalogue.ingest(table(trigger(origin - T0 + 1.5 * DAY_S)), release="R", confirm="times")
    catalogue.segments(write_network(origin=origin, H1=NETWORK["H1"], L1=NETWORK["L1"]))
    assert observing(catalogue) == [expected]


def test_a_later_list_corrects_an_earlier_one(release, caplog):
    hanford, *_ = files = write_network(**NETWORK)
    release.segments(files)
    wrong = release.segments(hanford, detector="l1")
    assert "though its name says H1" in caplog.text
    assert "what earlier lists said of L1, and differs from them for 2.0 days" in str(wrong)
    assert observing(release) == UNKNOWN
    assert "_H1.txt no longer counts as L1's list" in str(release.segments(hanford))
    assert observing(release) == KNOWN
    release.segments(write_segments("mended_L1.txt", [(1.25, 1.75)]))
    assert observing(release) == [*KNOWN[:3], "H1L1", *KNOWN[4:]]
    release.segments(shutil.copy(hanford, "K1.txt"))
    assert "K1.txt, for K1, has the same content as _H1.txt, for H1" in caplog.text
    release.check()


def test_bad_input_stores_nothing():
    files = write_network(**NETWORK)
    for given, detector, message in (
        (files, "H1", "_H1.txt and _L1.txt disagree on H1 for 2.0 days"),
        (files[0], "H1L1", "must be one of H1, L1"),
        (files[0], "Hanford", "must be one of H1, L1"),
        ([*files, "H1.absent"], None, "cannot be read"),
        (Path.cwd(), "H1", "is a folder"),
        ([], None, "no file of segments"),
    ):
        with pytest.raises(InputError, match=message):
            Catalogue().segments(given, detector=detector)
    assert not Path("gwcatdb.sqlite").exists()


@pytest.mark.parametrize(
    "days",
    [
        daily(140, 0, 0.0001),
        daily(140, 0, 0.025),
        [(0, 0.001), (10, 10.001)],
        [(n / 50, n / 50 + 0.002) for n in range(99)],
    ],
    ids=["seconds", "long", "rare", "dense"],
)
def test_vetoes_are_refused_before_any_trigger_is_stored(days):
    with pytest.raises(InputError, match=r"H1.txt seems to list vetoes.*H1 would be on for"):
        Catalogue().segments(write_segments("H1.txt", days))
    assert not Path("gwcatdb.sqlite").exists()


@pytest.mark.parametrize(
    "days",
    [[(8 * n, 8 * n + (0.05 if n == 3 else 0.001)) for n in range(8)], [(n / 44, n / 44 + 5e-5) for n in range(40)]],
)
def test_vetoes_are_refused_however_far_apart_or_close_together(days):
    with pytest.raises(InputError, match="seems to list vetoes"):
        Catalogue().segments(write_segments("H1.txt", days))


def test_ligos_time_off_is_refused_by_events_that_name_no_detector(table):
    catalogue = Catalogue()
    catalogue.ingest(table(*(trigger((day + 0.5) * DAY_S + day**2) for day in range(31))), release="R")
    with pytest.raises(InputError, match=r"H1 would be off at \d+ of the \d+ known events"):
        catalogue.segments(write_segments("H1.txt", daily(32, 0, 0.05)))
    assert catalogue.segments(write_network(H1=daily(32, 0.05, 1), V1=daily(32, 0, 0.05))).is_new


@pytest.mark.parametrize("said", [{"ifos": "H1L1"}, {"obs": "HL"}])
def test_a_list_that_is_off_at_its_detectors_events_is_refused(catalogue, table, said):
    catalogue.ingest(table(*(trigger((day + 0.5) * DAY_S, **said) for day in range(9))), release="R")
    off_times, before = write_segments("H1.txt", daily(10, 0, 0.3)), row_counts(catalogue)
    with pytest.raises(InputError, match="H1 would be off at 9 of the 9 stored events"):
        catalogue.segments(off_times)
    assert row_counts(catalogue) == before
    assert catalogue.segments(write_network(H1=daily(10, 0.3, 1), V1=daily(10, 0, 0.3))).is_new
    catalogue.retract("R@1", reason="its detectors were wrong")
    assert catalogue.segments(off_times).is_new


def test_unix_times_are_refused_and_called_so_where_that_shows():
    start = OBSERVING_RUNS["O3b"][0]
    whole, week = daily(147, 0.25, 0.9), daily(7, 0.25, 0.9)
    with pytest.raises(InputError, match=r"are Unix times.*2019-11-01 21:00:00 UTC"):
        Catalogue().segments(write_segments("H1.txt", whole, start + UNIX_AHEAD_S))
    with pytest.raises(InputError, match=r"may be Unix times.*2029-11-05 20:59:42 UTC.*2019-11-01 21:00:00 UTC"):
        Catalogue().segments(write_segments("H1.txt", week, start + UNIX_AHEAD_S))
    Catalogue().segments(write_segments("true_H1.txt", whole, start))
    with pytest.raises(InputError, match=r"are Unix times.*stored segments"):
        Catalogue().segments("H1.txt")


def test_true_segments_of_2027_follow_their_triggers(table):
    file = write_segments("H1.txt", daily(7, 0.25, 0.9), JANUARY_2027)
    with pytest.raises(InputError, match="first ingest triggers of that time"):
        Catalogue().segments(file)
    Catalogue().ingest(table(trigger(gps_time=JANUARY_2027, alias="S270102a")), release="R")
    assert Catalogue().segments(file).is_new


def test_hanfords_six_weeks_in_o4b_are_time_off_once_an_older_list_is_given_again(catalogue, table, monkeypatch):
    start, whole = OBSERVING_RUNS["O4b"][0], daily(293, 0.1, 0.9)
    # From 12 July to 24 August 2024.
    files = write_network(origin=start, H1=whole[:93] + whole[136:], L1=whole, V1=whole)
    catalogue.ingest(table(trigger(gps_time=start + 110.5 * DAY_S)), release="R")
    with monkeypatch.context() as before:
        before.setitem(LONG_BREAKS, "H1", ())
        catalogue.segments(files)
    assert observing(catalogue) == [None]
    assert [each.is_new for each in catalogue.segments(files).files] == [True, False, False]
    assert observing(catalogue) == ["L1V1"]
    catalogue.check()


def test_the_real_lists_pass_beside_the_real_triggers(shared_data, o3_files):
    for release, file in o3_files.items():
        Catalogue().ingest(file, release=release)
    Catalogue().ingest(shared_data / "catalogues" / "4OGC_top.txt", release="4-OGC", pipeline="ogc")
    assert Catalogue().segments((shared_data / "segments").glob("o*_times.dat")).is_new


def test_a_copy_has_them_and_check_finds_damage(catalogue, table):
    source = Catalogue()
    source.ingest(table(*(trigger(day * DAY_S) for day in DAYS)), release="R")
    for file in write_network(**NETWORK):
        source.segments(file)
    source.copy(str(catalogue.database))
    assert observing(catalogue) == KNOWN
    catalogue.check()
    tamper(
        catalogue,
        "UPDATE network_states SET observing = 'H1' WHERE change_id = 2",
        "UPDATE segment_lists SET gps_end = gps_end - 1 WHERE detector = 'V1'",
        "INSERT INTO network_states VALUES (1, 0, 'H1')",
    )
    with pytest.raises(FaultsError) as failure:
        catalogue.check()
    assert list(failure.value.faults) == [
        "Segments outside the span of their list: 1.",
        "Network states of a change that stored no list of segments: 1.",
        *(f"The network states of change {n} do not follow from the lists of segments." for n in (2, 4)),
    ]


def test_the_real_lists(shared_data):
    runs = {each.name: each for each in Catalogue().segments((shared_data / "segments").glob("o*_times.dat")).runs}
    assert runs["O3a"].observing_days == pytest.approx((177.1, 149.6, 80.8), abs=0.05)
    assert runs["O3b"].observing_days == pytest.approx((141.9, 124.6, 73.4), abs=0.05)
    assert [runs[name].unknown_days for name in ("O3a", "O3b", "O4a")] == [0, 0, 0]


def test_the_page(cli, shared_data, o3_files):
    for file in [*(shared_data / "segments").glob("o3b_*"), o3_files["GWTC-3.0"]]:
        shutil.copy(file, ".")
    run_examples("docs/ingest.md#observing-segments", cli)
    assert Catalogue().sql("select count(observing) from catalogue").iloc[0, 0] == 550
