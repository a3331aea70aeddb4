"""When a search did not run. The releases are simulated noise, but for the real O3."""

import re

import numpy as np
import pandas as pd
import pytest

import gwcatdb
from gwcatdb import Catalogue
from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import RUN_EDGES, Gap, describe_gaps
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.frames import Delivery, trigger_frame
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.ingest.content import build_content
from gwcatdb.ingest.coverage.silences import Silences
from tests.support import row_counts

DAY_S = 86400
START = OBSERVING_RUNS["O3b"][0]
SEARCHES = ("gstlal", "mbta", "pycbc")


def noise(seed=1, start=START, searches=SEARCHES):
    """140 days at a cut of two a day."""
    rng, size = np.random.default_rng(seed), 280 * len(searches)
    columns = {"gps_time": start + np.sort(rng.uniform(0, 140 * DAY_S, size)), "pipeline": rng.choice(searches, size)}
    return pd.DataFrame(columns).assign(far_hz=rng.uniform(0, 2 / DAY_S, size), snr=8.0)


WHOLE = noise()


def without(*stops, rows=WHOLE):
    for pipeline, first_day, last_day in stops:
        days = (rows["gps_time"] - START) / DAY_S
        rows = rows[~(days.between(first_day, last_day) & (rows["pipeline"] == pipeline))]
    return rows


def with_row(rows, day, pipeline="gstlal"):
    row = {"gps_time": START + day * DAY_S, "pipeline": pipeline, "far_hz": 1e-5, "snr": 8.0}
    return pd.concat([rows, pd.DataFrame([row])])


HALF = without(("gstlal", 70, 140))


def gaps_of(rows):
    return build_content(Delivery(trigger_frame(rows, "a"), None, ()), Declared(), lambda name: None).coverage.gaps


def ingest(rows=(), release="a", **options):
    return Catalogue().ingest(rows, release=release, allow_drop=True, **options).revision


def remedies(refusal):
    """The options for "it ran", and those for "it did not"."""
    answers = str(refusal.value).partition(" then, declare ")[2].removesuffix(".").split(". If not, ")
    return [dict(re.findall(r"--(\w+) (\S+)", each)) for each in answers]


@pytest.mark.parametrize(
    "stops",
    [
        [],
        [("gstlal", 0, 40)],
        [("gstlal", 50, 80)],
        [("gstlal", 10, 90), ("gstlal", 115, 140)],
        [("mbta", 50, 92), ("pycbc", 50, 92)],
    ],
)
def test_each_stop_is_a_gap_that_reaches_from_one_trigger_to_the_next(stops):
    rows = without(*stops)
    gaps = gaps_of(rows)
    assert len(gaps) == len(stops)
    for gap, (pipeline, first_day, last_day) in zip(gaps, stops, strict=True):
        own = rows["gps_time"][rows["pipeline"] == pipeline]
        before, after = own[own < START + first_day * DAY_S], own[own > START + last_day * DAY_S]
        start = np.floor(before.max()) + 1 if len(before) else RUN_EDGES["O3b"][0]
        assert gap == (pipeline, start, np.floor(after.min()) if len(after) else RUN_EDGES["O3b"][1])


def test_a_candidate_that_the_search_saw_lies_outside_its_gap():
    last = HALF["gps_time"][HALF["pipeline"] == "gstlal"].max()
    chain = pd.DataFrame({"gps_time": last + np.array([0.9, 1.8]), "pipeline": ["mbta", "pycbc"], "far_hz": 1e-9})
    [gap] = gaps_of(pd.concat([HALF, chain.assign(snr=9.0)]))
    assert last + 1.8 < gap.gps_start <= last + 2.8


def test_a_break_of_every_search_and_a_burst_of_one_are_no_gaps():
    assert gaps_of(without(*((each, 40, 100) for each in SEARCHES))) == ()
    burst = WHOLE.head(100).assign(pipeline="gstlal", gps_time=START + 30.3 * DAY_S + 7.3 * np.arange(100))
    assert gaps_of(pd.concat([WHOLE, burst])) == ()


def test_a_few_days_without_a_detector_are_no_gap_at_a_loose_cut():
    dense = pd.concat(noise(seed) for seed in range(10)).assign(far_hz=lambda rows: 10 * rows["far_hz"])
    assert [len(gaps_of(without(("mbta", 50, last_day), rows=dense))) for last_day in (55, 58)] == [0, 1]


def test_a_list_of_significant_events_has_no_gap_and_asks_about_a_whole_run():
    rng = np.random.default_rng(2)
    earlier = noise(3, OBSERVING_RUNS["O3a"][0], ("gstlal", "pycbc"))
    loud, both = (
        rows.assign(far_hz=10 ** rng.uniform(-14, -8, len(rows)), snr=15.0)
        for rows in (HALF, pd.concat([earlier, HALF]))
    )
    assert gaps_of(loud) == ()
    with pytest.raises(RefusedError, match="O3a has no trigger from MBTA") as refusal:
        ingest(both)
    ran, did_not = remedies(refusal)
    assert ingest(both, "b", **ran).coverage.gaps == ()
    assert describe_gaps(ingest(both, **did_not).coverage.gaps) == "MBTA in O3a"


def test_a_lengthening_silence_is_asked_about_before_it_is_a_gap():
    own, outcomes = WHOLE.index[WHOLE["pipeline"] == "gstlal"], ""
    for n_removed in range(8, 32):
        try:
            outcomes += "g" if gaps_of(WHOLE.drop(own[100 : 100 + n_removed])) else "-"
        except RefusedError:
            outcomes += "?"
    assert re.fullmatch(r"-+\?+g+", outcomes)


def test_one_stray_row_is_asked_about_and_either_answer_keeps_the_other_gaps():
    earlier = noise(3, OBSERVING_RUNS["O3a"][0], ("mbta", "pycbc"))
    rows = pd.concat([earlier, with_row(without(("gstlal", 50, 66)), 58)])
    with pytest.raises(RefusedError, match=r"no trigger of GstLAL from 2019-12.*One row decides") as refusal:
        ingest(rows)
    ran, did_not = remedies(refusal)
    assert describe_gaps(ingest(rows, "b", **ran).coverage.gaps) == "GstLAL in O3a"
    first = ingest(rows, **did_not)
    assert [gap.run for gap in first.coverage.gaps] == ["O3a", None, None]
    assert ingest(rows) == first
    assert ingest(rows, "b").number == 1


def test_a_gap_is_told_kept_taken_back_and_declared_again(catalogue):
    summary = catalogue.ingest(HALF, release="a")
    words = "GstLAL from 2020-01-10 to the end of O3b"
    assert f"Did not run: {words}. If that is wrong, declare --searched gstlal" in str(summary)
    assert f"Did not run: {words}" in str(gwcatdb.inspect(HALF))
    assert catalogue.releases()["gaps"].tolist() == [words]
    assert not catalogue.ingest(HALF, release="a").is_new

    before = row_counts(catalogue)
    assert f"no longer has a gap of {words}" in str(catalogue.ingest(release="a", searched="gstlal", dry_run=True))
    assert row_counts(catalogue) == before
    assert catalogue.ingest(release="a", searched="gstlal").revision.coverage.gaps == ()
    assert not catalogue.ingest(HALF, release="a").is_new
    assert catalogue.ingest(HALF.iloc[1:], release="a").revision.coverage.gaps == ()

    declared = catalogue.ingest(release="a", uncovered="GstLAL@2020-01-11..").revision.coverage.gaps
    assert describe_gaps(declared) == "GstLAL from 2020-01-11 to the end"
    assert catalogue.ingest(HALF, release="a").revision.coverage.gaps == declared
    assert catalogue.check().n_revisions == 5


def test_a_gap_follows_the_triggers_that_are_added():
    [first] = ingest(HALF).coverage.gaps
    late = WHOLE[WHOLE["gps_time"] > START + 110 * DAY_S]
    [second] = ingest(late, add=True).coverage.gaps
    assert second == first._replace(gps_end=np.floor(late["gps_time"][late["pipeline"] == "gstlal"].min()))
    assert ingest(WHOLE, add=True).coverage.gaps == ()


def test_one_row_cannot_end_a_declared_gap():
    rows = without(("gstlal", 50, 53))
    first = ingest(rows, uncovered=f"gstlal@{START + 50 * DAY_S}..{START + 53 * DAY_S}")
    assert ingest(with_row(rows, 20)).coverage == first.coverage
    with pytest.raises(RefusedError, match=r"GstLAL has 1 trigger from 2019-12-21 to 2019-12-24.*--searched gstlal"):
        ingest(with_row(rows, 51))


def test_searched_does_not_vouch_for_a_silence_of_later_data():
    ingest(WHOLE, searched="gstlal")
    with pytest.raises(RefusedError, match="--searched was declared for other data") as refusal:
        ingest(HALF)
    assert ingest(HALF, **remedies(refusal)[1]).coverage.gaps == gaps_of(HALF)


def test_a_revision_from_before_gaps_gets_them_when_it_is_ingested_again(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gwcatdb.ingest.coverage.gaps.find_silences", lambda *arguments: Silences((), ()))
        assert ingest(HALF).coverage.gaps == ()
    assert ingest(add=True).coverage.gaps == gaps_of(HALF)


@pytest.mark.parametrize(
    ("uncovered", "message"),
    [
        ("gstlal@O3b", r"GstLAL has \d+ triggers in O3b, so it ran then"),
        ("spiir@O3a", "the searches here are gstlal, mbta, pycbc"),
        *((f"gstlal@{each}", "After the @") for each in ("O9", "", "2020-03-01..2020-02-01", "1..2", "nan..", "x..y")),
    ],
)
def test_a_gap_that_cannot_be_is_refused(uncovered, message):
    with pytest.raises(InputError, match=message):
        ingest(HALF, uncovered=uncovered)


def test_real_o3_has_no_gap_but_that_of_mbta_in_o3a(o3_files):
    o3a, o3b = map(pd.read_csv, o3_files.values())
    assert gaps_of(o3a) == gaps_of(o3b) == ()
    assert gaps_of(pd.concat([o3a, o3b])) == (Gap("mbta", *RUN_EDGES["O3a"]),)
    is_gone = o3b["pipeline"].str.startswith("gstlal") & (o3b["gps_time"] > o3b["gps_time"].median())
    assert describe_gaps(gaps_of(o3b[~is_gone])) == "GstLAL from 2020-01-10 to the end of O3b"
