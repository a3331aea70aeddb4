import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import GwcatdbError
from gwcatdb.domain.units import SECONDS_PER_YEAR
from tests.sky import LOUD, MARGINAL, N_CANDIDATES, WEAK
from tests.support import T0, row_counts, trigger

REVISIONS = ("winter@1", "winter@2")


def stored(catalogue, revision, version):
    query = f"""select event, confidence from score_history
                where release = 'winter' and revision = {revision} and model = 'lr' and version = {version}"""
    return catalogue.sql(query).set_index("event")["confidence"]


def test_added_dropped_changed_and_flipped(edited):
    result = edited.diff(*REVISIONS, model="lr@1")
    assert (result.added, result.dropped) == (("GW200104_120140",), (WEAK,))
    assert (set(result.changed), result.n_unchanged) == ({MARGINAL, LOUD}, N_CANDIDATES["winter"] - 3)
    rows = result.to_frame().set_index("event")
    assert rows.loc[LOUD, ["verdict_before", "verdict_after", "confidence_change"]].tolist() == ["agree", "up", 0]
    assert rows.at[MARGINAL, "cause"] == "GstLAL FAR changed; MBTA trigger dropped"
    assert rows.at[MARGINAL, "from_model"] == 0
    assert LOUD in result.flipped
    assert rows.index[0] in result.flipped


def test_the_split_is_that_of_the_crossed_pair(edited):
    """lr@2 has not scored the first revision, so that pair is computed. rerun has its triggers and scores."""
    counts = row_counts(edited)
    result = edited.diff(*reversed(REVISIONS), model="lr@2", against="lr@1")
    rows = result.to_frame().query("difference == 'changed'").set_index("event")
    rerun = edited.sql("select event, confidence from current_scores where release = 'rerun' and model = 'lr'")
    before, crossed, after = stored(edited, 2, 2), rerun.set_index("event")["confidence"], stored(edited, 1, 1)
    assert len(rows) > 25
    assert rows["from_data"].tolist() == (crossed - before)[rows.index].tolist()
    assert rows["from_model"].tolist() == (after - crossed)[rows.index].tolist()
    assert rows.index[rows["from_data"] != 0].tolist() == [MARGINAL]
    assert rows.at[MARGINAL, "cause"] == "GstLAL FAR changed; MBTA trigger added; older version: seed"
    assert row_counts(edited) == counts


def test_two_versions_and_two_releases(edited):
    versions = edited.diff("lr@1", "lr@2", release="winter")
    assert versions == edited.diff("winter", "winter", model="lr@1", against="lr@2")
    assert set(versions.to_frame()["from_data"]) == {0}
    assert set(versions.to_frame()["cause"]) == {"new version: seed"}
    same = edited.diff("winter@1", "rerun", model="mlp")
    assert (same.table.values, same.n_unchanged) == ([], N_CANDIDATES["winter"])
    assert "xgboost@2 (retracted)" in str(edited.diff("xgboost@1", "xgboost@2", release="winter"))


def test_as_of_sees_the_versions_of_that_time(edited):
    assert str(edited.diff(*REVISIONS).after) == "winter@2 under lr@2, xgboost@1 and mlp@1"
    assert str(edited.diff(*REVISIONS, as_of=8).after) == "winter@2 under lr@1, xgboost@1 and mlp@1"
    assert edited.diff(*REVISIONS, as_of=7).rows.equals(edited.diff(*REVISIONS, as_of=8).rows)


@pytest.mark.sqlite_only
def test_a_change_of_coverage_is_not_split(with_tiny_mock, table):
    narrow = [trigger(0, snr=11), trigger(10)]
    for rows in (narrow, [*narrow, trigger(0, "mbta", snr=11)]):
        with_tiny_mock.ingest(table(*rows), release="r")
        with_tiny_mock.train("lr", on="mock", classifier="lr", recipe="paper", for_release="r")
        with_tiny_mock.score()
    for sides, verb in ((("r@1", "r@2"), "added"), (("r@2", "r@1"), "dropped")):
        rows = with_tiny_mock.diff(*sides).to_frame()
        assert set(rows["cause"]) == {f"coverage changed: MBTA {verb}"}
        assert rows["confidence_change"].notna().all()
        assert rows[["from_data", "from_model"]].isna().all(axis=None)
    assert set(with_tiny_mock.diff("r@1", "r@2", model="lr@1", against="lr@2").to_frame()["from_data"]) == {0}
    assert with_tiny_mock.history("GW200101_000000")["cause"].iloc[-1] == "coverage changed: MBTA added"
    with pytest.raises(GwcatdbError, match="lr@2 needs what r@1 does not cover: MBTA"):
        with_tiny_mock.diff("r@1", "r@2", model="lr@2")


def test_without_scores_the_triggers_are_compared(catalogue, table):
    far_hz, same = 1.234567e-7, [trigger(10), trigger(20), trigger(30)]
    catalogue.ingest(table(trigger(far_hz=far_hz), *same, trigger(10.1, snr=7)), release="r")
    same[1]["far_bound"], same[2]["snr"] = "<", 10
    catalogue.ingest(table(trigger(far_hz=far_hz * SECONDS_PER_YEAR / 3 / SECONDS_PER_YEAR * 3), *same), release="r")
    assert catalogue.diff("r@1", "r").to_frame()["cause"].tolist() == [
        "a quieter trigger changed",
        "GstLAL FAR changed",
        "GstLAL SNR changed",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["winter", "mock"], "share no event"),
        (["winter", "lr"], "one is a release and one a model"),
        (["winter", "wintr"], "Did you mean winter"),
        (["lr@1", "lr@2"], "--release winter or rerun"),
        ([*REVISIONS, "--against", "lr"], "Give the one for A with --model"),
        ([*REVISIONS, "--model", "lr@7"], "There is no lr@7"),
        ([*REVISIONS, "--out", "out", "--style", "word"], "not a style"),
    ],
)
def test_refusals(edited_cli, arguments, message):
    result = edited_cli("diff", *arguments)
    assert (result.status, result.out) == (1, "")
    assert message in result.err


def test_the_command_prints_and_writes_the_same_rows(edited_cli):
    arguments = ("diff", *REVISIONS, "--model", "lr@1", "--flips")
    result = edited_cli(*arguments, "--out", "out", "--format", "csv")
    printed, written = pd.read_csv(io.StringIO(result.out)), pd.read_csv("out/changes.csv")
    pd.testing.assert_frame_equal(printed, written.astype({"is_flipped": bool}))
    assert printed["is_flipped"].all()
    assert len(json.loads(edited_cli(*arguments, "--format", "json").out)) == len(printed) > 0
    assert "simulated training data" in result.err
    assert "simulated training data" in " ".join(Path("out/changes.tex").read_text().split())
    shown = edited_cli(*arguments).out
    assert "agree > up" in shown
    assert shown.splitlines()[0] == "winter@1 to winter@2: 1 event added, 1 dropped, 2 changed and 115 unchanged."


@pytest.mark.sqlite_only
def test_the_screen_has_the_largest_changes_and_says_what_it_left_out(edited, edited_cli):
    arguments = ("diff", *REVISIONS, "--model", "lr@1", "--against", "lr@2")
    short, whole = edited_cli(*arguments), edited_cli(*arguments, "--verbose")
    rows = edited.diff(*REVISIONS, model="lr@1", against="lr@2").rows.set_index("event")
    shown = re.findall(r"^(GW\w+) \((\d)\)", short.out, re.MULTILINE)
    assert len(short.out.splitlines()) <= 20 and max(map(len, short.out.splitlines())) <= 100
    assert f"Not shown: {len(rows) - len(shown)} more rows" in short.err and "from_model" in short.err
    assert all(f"({number}) {rows['cause'][event]}" in short.out for event, number in shown)
    events, flipped = [event for event, _ in shown], rows.index[rows["is_flipped"]]
    assert set(events[: len(flipped)]) == set(flipped)
    assert rows["confidence_change"].drop(flipped).abs().idxmax() in events
    assert "Both the data and the model moved" in short.out
    assert all(event in whole.out for event in rows.index) and "Not shown" not in whole.err


def test_another_unit_of_far_changes_no_trigger(catalogue, table):
    rates = [(offset_s, snr, (offset_s + snr) / 7) for offset_s in range(0, 200, 10) for snr in (8, 9)]
    catalogue.ingest(table(*(trigger(s, snr=snr, far_hz=rate * (1 / 31557600)) for s, snr, rate in rates)), release="a")
    rows = [{"gps_time": T0 + s, "pipeline": "gstlal", "far_per_year": rate, "snr": snr} for s, snr, rate in rates]
    assert catalogue.ingest(table(*rows), release="a").is_new
    assert catalogue.diff("a@1", "a@2").n_unchanged == 20
