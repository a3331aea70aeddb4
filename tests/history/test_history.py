import json
from datetime import UTC, timedelta, timezone

import pandas as pd
import pytest

from gwcatdb import GwcatdbError
from gwcatdb.db.changes import log_change
from gwcatdb.db.registry import load_registry
from gwcatdb.db.segments import load_observing
from gwcatdb.db.tables import supersessions
from gwcatdb.db.tables.editorial import reviews
from tests.databases import tamper
from tests.followup.support import binary, write_bilby
from tests.network_states import add_network_states
from tests.sky import LONE, LOUD, MARGINAL
from tests.support import T0, trigger, write_name_list


def causes(catalogue, event, model):
    scores = catalogue.history(event).query("kind == 'score' and model == @model")
    return [(f"{row.release}@{row.revision:.0f}", row.cause) for row in scores.itertuples()]


def test_each_score_names_its_cause(edited):
    assert causes(edited, MARGINAL, "lr") == [
        ("winter@1", "first score"),
        ("winter@2", "GstLAL FAR changed; MBTA trigger dropped"),
        ("winter@2", "new version: seed"),
        ("rerun@1", "GstLAL FAR changed; MBTA trigger added"),
    ]
    assert [cause for _, cause in causes(edited, LONE, "xgboost")] == [
        "first score",
        "same inputs",
        "same inputs",
        "new version: recipe, rules of scoring",
    ]
    assert "GstLAL p_astro changed" in causes(edited, LOUD, "mlp")[1][1]


def test_reviews_and_retractions_stand_in_order(edited, edited_cli):
    history = edited.history(LOUD)
    assert history["change"].is_monotonic_increasing
    assert history["kind"].tail(4).tolist() == ["review", "review", "score", "retraction"]
    assert history["status"].dropna().tolist() == ["rejected", "follow-up"]
    assert history.query("is_retracted == True")[["model", "version"]].to_numpy().tolist() == [["xgboost", 2]]
    shown = edited_cli("history", LOUD, "--verbose").out
    for text in ("interval", "retracted", "50% of it; 'see' \\ <b>", "The wrong recipe"):
        assert text in shown
    assert "probability" not in shown

    short = edited_cli("history", LOUD)
    lines = short.out.splitlines()
    assert lines[0] == f"{LOUD} in rerun@1, and also in winter@2" and "Review: follow-up." in lines
    [current] = history.query("release == 'rerun' and model == 'lr'")["confidence"]
    assert f"Confidence: lr@2 {current:.3f}," in short.out
    assert lines[-1].endswith("retracted xgboost@2: The wrong recipe")
    assert len(lines) <= 20 and max(map(len, lines)) <= 100 and " older change" in short.err


def test_the_listings_mark_what_is_retracted(edited):
    models = edited.models().set_index(["model", "version"])
    assert models.query("status == 'retracted'").index.tolist() == [("xgboost", 2)]
    assert models.loc[("lr", 1), ["recipe", "far_cut"]].tolist() == ["stable", "one a day"]
    lowest = edited.sql("select min(confidence) from score_history where model = 'lr' and version = 1").iloc[0, 0]
    assert 0.05 < models.loc[("lr", 1), "lowest_confidence"] <= lowest
    releases = edited.releases().query("release == 'winter'")
    assert releases["status"].tolist() == ["earlier", "newest"]
    assert releases["scored_by"].iloc[1].endswith("xgboost@2 (retracted)")


def test_as_of_takes_a_change_or_a_time_in_any_zone(edited):
    then = edited.history(MARGINAL, as_of=6)
    assert then["change"].unique().tolist() == [2, 6]
    time = edited.log().set_index("change").at[6, "recorded_at"].to_pydatetime()
    in_tokyo = time.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=9)))
    for as_of in ("6", time, time.isoformat(), f"{time} UTC", in_tokyo, in_tokyo.isoformat()):
        pd.testing.assert_frame_equal(edited.history(MARGINAL, as_of=as_of), then)
    assert edited.log(as_of=time - timedelta(microseconds=1))["change"].max() == 5
    assert edited.log(as_of=f"{time:%Y-%m-%d %H:%M:%S}")["change"].max() >= 6
    assert edited.models(as_of=2).empty
    with pytest.raises(GwcatdbError, match="no event named"):
        edited.history(MARGINAL, as_of=1)


@pytest.mark.parametrize(
    ("as_of", "message"),
    [
        ("0", "no change 0"),
        ("999", "no change 999"),
        ("last year", "neither"),
        ("9999-12-31T23:59:59", "neither"),
        ("2001-01-01", "Nothing had been stored"),
    ],
)
def test_a_moment_that_never_was_is_refused(edited_cli, as_of, message):
    result = edited_cli("log", "--as-of", as_of)
    assert (result.status, result.out) == (1, "")
    assert message in result.err


def test_a_date_is_no_name_but_suggests_its_events_the_most_significant_first(catalogue, table):
    catalogue.ingest(table(trigger(60), trigger(3600, far_hz=1e-9), trigger(86400, far_hz=1e-12)), release="r")
    for typed in ("GW200101", "200101", "gw200101_010001"):
        with pytest.raises(GwcatdbError, match=r"Did you mean GW200101_010000\? That date also has GW200101_000100"):
            catalogue.history(typed)


def test_an_event_by_alias_superevent_or_time(catalogue, table):
    catalogue.ingest(table(trigger(0.2), trigger(1.7), trigger(60)), release="first")
    catalogue.ingest(table(trigger(60, alias="S200101ab")), release="second")
    catalogue.ingest(table(trigger(60, label=1), trigger(200, label=0)), release="replay")
    for typed in ("S200101ab", "s200101AB", T0 + 60.9, int(T0) + 60, f" {T0 + 60} "):
        assert set(catalogue.history(typed)["event"]) == {"GW200101_000100"}
    assert set(catalogue.history(T0 + 200)["event"]) == {"200101_000320_replay"}
    with pytest.raises(GwcatdbError, match=r"could be GW200101_000000 \(GPS .*\) and GW200101_000001"):
        catalogue.history(T0 + 1)
    with pytest.raises(GwcatdbError, match="The nearest is GW200101_000100"):
        catalogue.history(T0 + 70)
    with pytest.raises(GwcatdbError, match="no event named"):
        catalogue.history("S200101ab", as_of=1)


def test_a_superseded_release_reads_before_the_one_that_replaces_it(with_tiny_mock, table):
    for release, snr in (("final", 12), ("second", 10), ("first", 9)):
        with_tiny_mock.ingest(table(trigger(snr=snr)), release=release)
    with_tiny_mock.train("lr", on="mock", classifier="lr", recipe="paper", for_release="final")
    with_tiny_mock.score()
    with with_tiny_mock.database.writing() as connection:
        ids = {revision.release: revision.release_id for revision in load_registry(connection).revisions}
        change_id = log_change(connection, "supersede", "first, second, final")
        links = [(ids["final"], ids["second"], change_id), (ids["second"], ids["first"], change_id)]
        connection.execute(supersessions.insert().values(links))
    history = with_tiny_mock.history(T0)
    assert history["release"].dropna().tolist() == ["first", "first", "second", "second", "final", "final"]
    assert history["note"].dropna().tolist() == ["final supersedes second", "second supersedes first"]
    assert causes(with_tiny_mock, T0, "lr")[:2] == [("first@1", "first score"), ("second@1", "GstLAL SNR changed")]
    assert with_tiny_mock.what_if(T0)["release"].tolist() == ["final"]
    assert with_tiny_mock.history(T0, as_of=change_id - 1)["release"].iloc[0] == "final"


def test_an_event_that_is_only_a_name(catalogue, cli, tmp_path):
    db = ("--db", catalogue.database)
    bare = tmp_path / "bare.json"
    bare.write_text(json.dumps({"events": {"GW200101_000000": {"commonName": "GW200101_000000", "GPS": T0 + 0.5}}}))
    catalogue.ingest(bare, release="names")
    for command, status in (("history", 0), ("what-if", 1)):
        result = cli(*db, command, "GW200101_000000")
        assert (result.status, result.out, "known only from a list of names" in result.err) == (status, "", True)
    catalogue.ingest(write_name_list(tmp_path / "names.csv", {"GW200101_000000": 0.5}), release="names")
    catalogue.followup_add("GW200101_000000", write_bilby(tmp_path / "result.json", binary(gps_time=T0 + 0.5)))
    notes = ["GWOSC lists it in GWTC-3-confident as GW200101_000000, version 2", "posterior from result.json"]
    assert [catalogue.history(T0, as_of=change)["note"].tolist() for change in (1, 2, 3)] == [[], notes[:1], notes]
    assert all(text in cli(*db, "history", T0).out for text in ("GWTC-3-confident", notes[1]))


def test_a_revision_that_drops_the_event_is_listed(catalogue, table, cli):
    for offset_s in (50, 0, 60, 70, 80):
        catalogue.ingest(table(trigger(offset_s)), release="r", allow_drop=True)
    assert catalogue.history(T0)[["kind", "revision"]].to_numpy().tolist() == [["trigger", 2], ["drop", 3]]
    assert "The newer r@5 leaves it out." in cli("history", T0, "--db", catalogue.database).out
    catalogue.retract("r@3", reason="Cut short")
    drops = catalogue.history(T0).query("kind == 'drop'")
    assert drops[["note", "is_retracted"]].to_numpy().tolist() == [["not in r@3", True], ["not in r@4", False]]
    assert catalogue.history(T0, as_of=2)["kind"].tolist() == ["trigger"]


def test_the_observing_detectors_are_those_of_the_view_and_of_reports(catalogue, table, cli):
    offsets_s = (0, 100, 200, 300, 400)
    catalogue.ingest(table(*map(trigger, offsets_s)), release="r")
    catalogue.ingest(table(trigger(100, label=1)), release="mock")
    tamper(catalogue, f"UPDATE candidates SET stated_observing = 'V1' WHERE gps_time IN ({T0 + 100}, {T0 + 200})")
    add_network_states(catalogue, {T0 + 100: "H1", T0 + 200: "", T0 + 400: None})
    add_network_states(catalogue, {T0 + 100: "H1L1", T0 + 200: "", T0 + 350: "L1", T0 + 450: None})
    for as_of, expected in {2: "- V1 V1 - -", 3: "- H1 V1 - -", 4: "- H1L1 V1 - L1"}.items():
        shown = [catalogue.history(T0 + each, as_of=as_of)["observing"].fillna("-").item() for each in offsets_s]
        with catalogue.database.reading() as connection:
            registry = load_registry(connection, as_of)
            reported = load_observing(connection, registry, registry.revision("r")).fillna("-").tolist()
        assert shown == reported == expected.split()
    view = catalogue.sql("select event, observing from catalogue order by is_mock, gps_time").fillna("-")
    assert view["observing"].tolist() == [*shown, "V1"]
    assert catalogue.history(view["event"].iloc[-1])["observing"].tolist() == ["V1"]

    def heading(offset_s):
        return cli("history", T0 + offset_s, "--db", catalogue.database).out.splitlines()[1]

    assert (heading(0), heading(100)) == ("Observing: not known", "Observing: H1L1")
    catalogue.ingest(table(trigger(200.01)), release="other")
    tamper(catalogue, "UPDATE candidates SET stated_observing = 'L1V1' WHERE id = (SELECT max(id) FROM candidates)")
    assert heading(200) == "Observing: V1 in r@1; L1V1 in other@1"
    catalogue.retract("r@1", reason="Wrong")
    assert heading(200) == "Observing: L1V1"


def test_who_decided_a_review(catalogue, table, cli):
    catalogue.ingest(table(trigger()), release="r")
    catalogue.review(T0, status="follow-up")
    assert "decided_by" not in cli("history", T0, "--db", catalogue.database).out
    with catalogue.database.writing() as connection:
        review = {"event_id": 1, "status": "accepted", "decided_by": "The board"}
        connection.execute(reviews.insert().values(change_id=log_change(connection, "review", "accepted"), **review))
    assert catalogue.history(T0).query("kind == 'review'")["decided_by"].fillna("").tolist() == ["", "The board"]
    assert "The board" in cli("history", T0, "--db", catalogue.database).out
