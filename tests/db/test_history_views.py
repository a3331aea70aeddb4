"""The views of history, and the SQL page's queries on them, say what the commands say after an awkward sequence."""

import dataclasses
import re

import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.candidates.find import find_event
from gwcatdb.db.names import load_namings
from gwcatdb.db.registry import snapshot
from gwcatdb.db.views import view_query
from gwcatdb.domain.names import LONG_NAMES, gps_time_of_name
from gwcatdb.domain.quantities import FEATURE_SETS
from gwcatdb.history.causes import Topic
from gwcatdb.history.records import score_records
from gwcatdb.ingest.job import ingest
from gwcatdb.ingest.mocks.simulated import as_delivery, training_mock
from gwcatdb.ingest.preparation import IngestRequest
from gwcatdb.simulation import PRESETS, simulate
from gwcatdb.simulation.presets import BUILT_IN_MOCKS
from tests.agreement.awkward import records
from tests.manual import text_of
from tests.sky import DOWN, FLAGGED, LONE, LOUD, MARGINAL, QUIET, UP, WEAK, gps_time
from tests.support import T0, column, trigger, write_name_list, write_table

QUERIES = dict(re.findall(r"### (.*?)\n.*?```sql\n(.*?)```", text_of("docs/sql.md#questions"), re.DOTALL))
MODELS = ["lr", "combined"]
NEWCOMER = "GW200101_060000"
OF_TRIGGERS = {Topic.TRIGGER_ADDED, Topic.TRIGGER_DROPPED, Topic.QUANTITIES}


def ask(catalogue, words, event=MARGINAL, release="A"):
    [query] = (query for question, query in QUERIES.items() if words in question)
    return catalogue.sql(re.sub("GW200311_103121|GW190521", event, query).replace("GWTC-3.0", release))


def changed(rows, event, pipeline=None, **figures):
    """The rows with other figures for one event's triggers or, if none are given, without those triggers."""
    own = ((rows["gps_time"] - gps_time(event)).abs() < 1) & (rows["pipeline"].eq(pipeline) if pipeline else True)
    if not figures:
        return rows[~own]
    return rows.assign(
        **{
            name: rows.get(name, pd.Series(index=rows.index)).astype(object).mask(own, figure)
            for name, figure in figures.items()
        }
    )


# For the session, or it would be built again when the tests come back to this module on the other database.
@pytest.fixture(scope="session")
def on_sqlite(small_mock, sky_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    catalogue = Catalogue(folder / "catalogue.sqlite")
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")

    def store(release, rows, models=MODELS, **options):
        catalogue.ingest(write_table(folder / "triggers.csv", rows), release=release, allow_drop=True, **options)
        if models:
            catalogue.score(release, models=models)

    def train(model, release="A", **options):
        catalogue.train(model, on="mock", classifier=model, for_release=release, **options)
        catalogue.score(release, models=model)

    first = pd.read_csv(sky_files["winter"])
    store("A", first, models=())
    for model in MODELS:
        train(model)

    second = changed(changed(first, MARGINAL, "gstlal", far_hz=3e-8), UP, p_astro=0.9)
    second = pd.concat([second, pd.DataFrame([trigger(6 * 3600 + 0.5, p_astro=0.1)])], ignore_index=True)
    store("A", second)
    catalogue.retract("A@2", reason="Wrong")

    # The correction keeps the newcomer and UP's p_astro. Without ten signals, their rate is lower.
    third = changed(second, MARGINAL, "gstlal", far_hz=3e-6)
    third = third[~third["gps_time"].round().isin(third.query("p_astro == 0.99")["gps_time"].round().unique()[:10])]
    third = changed(changed(third, LOUD, "mbta"), DOWN)
    third = changed(changed(third, LONE, far_hz="<1e-12"), QUIET, far_hz=8e-6 * (1 + 2e-15))
    third = changed(changed(third, WEAK, "mbta", snr=8.75), FLAGGED, superevent_status="retracted")
    store("A", third)

    train("lr", seed=4)
    train("lr", seed=5)
    catalogue.retract("lr@3", reason="Wrong")
    store("A", changed(first, WEAK, far_hz=">1e-4"), livetime_days=60)
    # This version reads less than the last, which still tells of a change in MBTA's trigger.
    store("unrelated", changed(changed(first, MARGINAL, "mbta", snr=9.5), LONE, p_astro=None), models="combined")
    train("lr", "unrelated", pipelines="gstlal,pycbc")

    without_mbta = changed(first, LOUD, "pycbc", snr=20.0).query("pipeline != 'mbta'")
    store("successor", without_mbta, models=(), supersedes=["A", "unrelated"])
    catalogue.retract("successor", supersedes="unrelated", reason="Wrong")
    for model in MODELS:
        train(model, "successor")
    catalogue.score("unrelated", models="lr@2")

    # These are stored last and read first. The earliest begins with a retracted revision.
    store("early", changed(first, LONE, snr=16.0), models="lr@2")
    store("earliest", first, models="lr@2")
    catalogue.retract("earliest@1", reason="Wrong")
    store("earliest", changed(first, LONE, snr=15.0), models="lr@2")
    for release, superseded in (("A", "early"), ("early", "earliest")):
        catalogue.ingest([], release=release, supersedes=superseded)
    store("unscored", first, models=())

    for event, status in ((UP, "accepted"), (UP, "rejected"), (QUIET, "accepted")):
        catalogue.review(event, status=status)
    return catalogue


@pytest.fixture(scope="module")
def storied(on_sqlite, backend, new_db):
    if backend == "sqlite":
        return on_sqlite
    on_sqlite.copy(address := new_db())
    return Catalogue(address)


def test_each_revisions_rows_equal_its_export(storied):
    rows = storied.sql("SELECT * FROM catalogue_history WHERE release IN ('A', 'unscored') ORDER BY gps_time")
    rows = rows.astype(dict.fromkeys(["in_catalogue", "is_retracted", "is_newest"], bool))
    states = rows.groupby(["release", "revision"])[["is_retracted", "is_newest"]].all()
    assert states.index[states["is_retracted"]].tolist() == [("A", 2)]
    assert states.index[states["is_newest"]].tolist() == [("A", 4), ("unscored", 1)]
    assert rows.columns[:-3].tolist() == storied.sql("SELECT * FROM catalogue LIMIT 0").columns.tolist()
    for (release, revision), own in rows[~rows["is_retracted"]].groupby(["release", "revision"]):
        exported = storied.export(f"{release}@{revision}").rows
        shared = own.columns.intersection(exported.columns)
        assert {"listed_as", "review", "in_catalogue"} <= set(shared)
        assert records(own[shared]) == records(exported[shared])


def test_score_changes_tell_the_story_that_history_tells(storied):
    event_ids = column(storied, "SELECT id FROM events WHERE mock_release_id IS NULL")
    with snapshot(storied.database) as (connection, registry):
        told = score_records(connection, registry, event_ids)
    told = [score for score in told if not score["cause"].are_only(Topic.FIRST_SCORE)]
    rows = records(storied.sql("SELECT * FROM score_changes ORDER BY place, candidate_id"))
    assert len(rows) == len(told)
    for row, score in zip(rows, told, strict=True):
        topics = {cause.topic for cause in score["cause"]}
        expected = {name: score[name] for name in ("event", "model", "score_run_id", "is_retracted")} | {
            "score_after": score["combined_p_astro" if score["model"] == "combined" else "confidence"],
            "triggers_changed": bool(topics & OF_TRIGGERS),
            "model_changed": bool(topics & {Topic.VERSION, Topic.COVERAGE}),
            "rate_changed": Topic.RATE in topics,
        }
        if expected["model_changed"] and not expected["triggers_changed"]:
            # `history` tells only of what the earlier version read, and of no search that the release lost.
            del expected["triggers_changed"]
        assert {name: row[name] for name in expected} == expected, score["cause"]
        if topics == {Topic.SAME_INPUTS}:
            assert row["score_before"] == pytest.approx(row["score_after"], abs=1e-9)
    assert len({(row["triggers_changed"], row["model_changed"], row["rate_changed"]) for row in rows}) >= 6


def test_a_score_is_measured_from_the_last_that_stands(storied):
    query = "SELECT * FROM score_changes WHERE event = :event AND model = 'lr' AND release_after = 'A' ORDER BY place"
    names = ["revision_before", "version_before", "revision_after", "version_after", "triggers_changed"]
    assert storied.sql(query, {"event": MARGINAL})[names].to_numpy().tolist()[-5:] == [
        [1, 1, 2, 1, True],
        [1, 1, 3, 1, False],
        [3, 1, 3, 2, False],
        [3, 2, 3, 3, False],
        [3, 2, 4, 2, False],
    ]
    assert storied.sql(query, {"event": NEWCOMER})["revision_before"].tolist() == [3, 3]


def test_a_search_that_was_dropped_changes_the_triggers_of_the_events_that_it_saw(storied):
    query = "SELECT * FROM score_changes WHERE model = 'lr' AND release_after = 'successor'"
    rows = storied.sql(query).set_index("event").loc[[MARGINAL, LONE]]
    assert rows[["triggers_changed", "model_changed"]].to_numpy().tolist() == [[True, True], [False, True]]


def test_the_view_compares_every_quantity_that_a_model_can_read(backend):
    compared = set(re.findall(r"WHEN '(\w+)' THEN t\.\1\b", view_query("score_changes", backend)))
    assert compared == {*FEATURE_SETS["full"], "p_astro", "total_mass"}


def test_what_moved_its_score(storied):
    rows = ask(storied, "What moved")
    told = storied.history(MARGINAL).query("kind == 'score' and is_retracted == False and cause != 'first score'")
    assert rows[["model", "release_after", "revision_after", "version_after"]].to_numpy().tolist() == (
        told[["model", "release", "revision", "version"]].to_numpy().tolist()
    )
    [row] = records(rows.query("model == 'combined' and release_after == 'A' and revision_after == 3"))
    assert (row["triggers_changed"], row["model_changed"], row["rate_changed"]) == (False, False, True)
    assert row["score_after"] < row["score_before"]


def test_when_it_entered_or_left_a_list(storied):
    def moves(event):
        return [(row["revision"], row["state"]) for row in records(ask(storied, "enter or leave", event))]

    assert moves(UP) == [(1, "up"), (3, "no list"), (4, "up"), (None, "accepted"), (None, "rejected")]
    assert moves(DOWN) == [(1, "down"), (3, "absent"), (4, "down")]
    assert moves(FLAGGED) == [(1, "flagged"), (3, "retracted"), (4, "flagged")]
    assert moves(LOUD) == [(1, "no list")]
    before_reviews = int(storied.log().query("verb == 'review'")["change"].min()) - 1
    for revision, expected in ((1, "up"), (3, None), (4, "up")):
        exported = storied.export(f"A@{revision}", as_of=before_reviews).rows.set_index("event")
        assert records(exported.loc[[UP]])[0]["listed_as"] == expected


@pytest.mark.parametrize("release", ["A", "successor"])
def test_the_q_values_are_those_of_select(storied, release):
    found = ask(storied, "q-value", release=release).set_index("event")["q_value"]
    selection = storied.select(release, fdr=0.999)
    assert selection.left_out == {UP: "rejected"}
    expected = selection.rows.set_index("event")["q_value"].to_dict()
    assert found[found <= 0.999].to_dict() == pytest.approx(expected, abs=1e-12)
    assert found.index[found > 0.999].tolist() == ([WEAK] if release == "A" else [])


def test_an_event_is_found_by_any_name_that_stands(catalogue, table, tmp_path):
    may_21 = [trigger(gps_time_of_name(name) - T0) for name in ("GW190521_030229", "GW190521_074359")]
    first = [*may_21, trigger(0.5, name="S200101a", alias="G1"), trigger(100.5), trigger(200.5)]
    catalogue.ingest(table(*first), release="A")
    slips = [may_21[0] | {"name": "GW190521"}, trigger(100.5, alias="S200101b"), trigger(300.5, alias="S200101c")]
    catalogue.ingest(table(*slips, may_21[1], first[2], trigger(200.5, alias="slip")), release="A")
    catalogue.retract("A@2", reason="Wrong names")
    catalogue.ingest(table(*first[:-1], trigger(200.5, alias="S200101b")), release="A")
    for release, name, offset_s in (("kept", "listed", 0.5), ("withdrawn", "mislisted", 100.5)):
        catalogue.ingest(write_name_list(tmp_path / f"{release}.csv", {name: offset_s}), release=release)
    catalogue.retract("withdrawn", reason="Wrong names")
    for old, new in (("S200101a", "passed-on"), ("passed-on", "final"), ("GW200101_000140", "passed-on")):
        catalogue.rename(old, new)
    catalogue.ingest(table(trigger(0.5, name="S200101a", label=1), trigger(50.5, name="M1", label=0)), release="mock")

    expected = {
        "GW190521": "GW190521_030229",
        "GW190521_074359": "GW190521_074359",
        **dict.fromkeys(["S200101a", "G1", "listed", "final"], "final"),
        **dict.fromkeys(["passed-on", "GW200101_000140"], "passed-on"),
        "S200101b": "GW200101_000320",
        **dict.fromkeys(["M1", "200101_000050_mock"], "200101_000050_mock"),
    }
    with snapshot(catalogue.database) as (connection, registry):
        assert {name: find_event(connection, name).name for name in expected} == expected
        namings = load_namings(connection, column(catalogue, "SELECT id FROM events"), registry.last_change)
    assert {name: ask(catalogue, "this name", name)["event"].item() for name in expected} == expected
    for name in ("slip", "mislisted", "S200101c", "GW200101_000500"):
        assert ask(catalogue, "this name", name).empty
    for row in records(catalogue.sql("SELECT * FROM known_names")):
        assert row["is_retracted"] == bool(namings[row["event_id"]].retracted_givers(row["name"])), row
    assert set(re.findall(r"'(GW\d{6})'", view_query("known_names", "sqlite"))) == set(LONG_NAMES)


def test_only_the_built_in_mocks_are_left_out(catalogue, table, monkeypatch):
    monkeypatch.setitem(PRESETS, "sky", tiny := dataclasses.replace(PRESETS["sky"], days=0.05))
    training_mock(catalogue.database, "simulated-sky")
    ingest(catalogue.database, IngestRequest("demo", as_delivery(simulate(tiny, 1), "simulator")))
    for release in ("simulated-mdc", "simulated-own"):
        catalogue.ingest(table(trigger(label=1, simulated=1), trigger(50, label=0, simulated=1)), release=release)
    kept = {"demo", "simulated-mdc", "simulated-own"}
    for view in ("catalogue", "catalogue_history", "current_triggers"):
        assert set(column(catalogue, f"SELECT release FROM {view}")) == kept
    assert set(column(catalogue, "SELECT release FROM event_triggers")) == {*kept, "simulated-sky"}
    assert len(catalogue.export("simulated-sky").rows)
    assert all(name.startswith("simulated-") for name in BUILT_IN_MOCKS)
