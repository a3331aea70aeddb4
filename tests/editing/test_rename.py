"""Names bind while something that stands gives them, and an event's name changes through the log."""

import json
import re
import shlex
from itertools import permutations
from pathlib import Path

import pytest

from gwcatdb import Catalogue, GwcatdbError
from gwcatdb.candidates.loading import load_table
from gwcatdb.candidates.published import other_names, published_registry
from gwcatdb.db import schema
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.errors import InputError, NotFoundError
from tests.databases import tamper
from tests.manual import run_examples
from tests.support import T0, column, row_counts, trigger

FIRST, SECOND = "GW200101_000000", "GW200101_000100"


@pytest.fixture(scope="session")
def empty(new_db):
    catalogue = Catalogue(new_db())
    catalogue.upgrade()
    return catalogue


@pytest.fixture
def catalogue(empty, clone):
    """Quicker than running the migrations again."""
    return clone(empty)


def shown(catalogue):
    return column(catalogue, "select event from event_triggers group by event, event_id order by min(gps_time)")


def found(catalogue, name, **options):
    return catalogue.history(name, **options)["event"][0]


def ingest_list(catalogue, name, offset_s, *aliases):
    Path("list.json").write_text(json.dumps({"results": [{"name": name, "gps": T0 + offset_s, "aliases": aliases}]}))
    return catalogue.ingest("list.json", release="names")


def remedies(catalogue, action):
    """The commands in the refusal, which must have stored nothing."""
    before = row_counts(catalogue)
    with pytest.raises(GwcatdbError) as refusal:
        action()
    assert row_counts(catalogue) == before
    return [shlex.split(line) for line in re.findall(r"^  gwcatdb (.*)", str(refusal.value), re.MULTILINE)]


@pytest.mark.parametrize("key", ["name", "alias"])
def test_swapped_ids_bind_until_every_revision_that_gave_them_is_retracted(catalogue, table, cli, key):
    swapped = table(trigger(0, **{key: "S200101b"}), trigger(60, **{key: "S200101a"}))
    corrected = table(trigger(0, **{key: "S200101a"}), trigger(60, **{key: "S200101b"}))
    for release in "ab":
        catalogue.ingest(swapped, release=release)
    for standing in (["a@1", "b@1"], ["b@1"]):
        lines = remedies(catalogue, lambda: catalogue.ingest(corrected, release="a"))
        assert [line[:2] for line in lines] == [["retract", each] for each in standing]
        assert cli("--db", catalogue.database, *lines[0]).status == 0
    catalogue.ingest(corrected, release="a")

    assert shown(catalogue) == (["S200101a", "S200101b"] if key == "name" else [FIRST, SECOND])
    for as_of, time in ((None, T0), (2, T0 + 60)):
        assert set(catalogue.history("S200101a", as_of=as_of)["gps_time"].dropna()) == {time}
    assert row_counts(catalogue)["events"] == 2
    catalogue.check()


@pytest.mark.parametrize("right", ["right", None])
@pytest.mark.parametrize("retracts_first", [True, False])
def test_a_wrong_name_goes_with_its_revision(table, caplog, right, retracts_first):
    catalogue = Catalogue()
    catalogue.ingest(table(trigger(name="wrong")), release="a")
    steps = [
        lambda: catalogue.retract("a@1", reason="Misnamed"),
        lambda: catalogue.ingest(table(trigger(name=right)), release="a"),
    ]
    for step in steps[:: 1 if retracts_first else -1]:
        step()
    assert shown(catalogue) == [right or FIRST] == [found(catalogue, "wrong")]
    assert f"renames 1 event: wrong to {right or FIRST}" in caplog.text
    assert "Only a@1, now retracted, called it wrong" in caplog.text
    with pytest.raises(InputError, match="wrong has no gps_time"):
        catalogue.ingest(table(trigger(None, name="wrong")), release="b")


def test_a_freed_name_can_found_another_event(catalogue, table):
    catalogue.ingest(table(trigger(0, name="S200101a"), trigger(1.2, name=FIRST)), release="a")
    catalogue.retract("a@1", reason="The wrong times")
    catalogue.ingest(table(trigger(60, name="S200101a")), release="a")
    # The first event falls back on the name of its time, which displaces the second in turn.
    assert shown(catalogue) == [FIRST, "GW200101_000001", "S200101a"]
    catalogue.check()


def test_a_listed_name_outlasts_the_revision_that_first_gave_it(catalogue, table, cli):
    catalogue.ingest(table(trigger(name=FIRST, alias="S200101a")), release="a")
    ingest_list(catalogue, FIRST, 0, "S200101a")
    counts = row_counts(catalogue)
    ingest_list(catalogue, FIRST, 0, "S200101a")
    assert row_counts(catalogue) == counts
    catalogue.retract("a@1", reason="Withdrawn")
    elsewhere = table(trigger(60, alias="S200101a"))
    with pytest.raises(InputError, match=r"came from a GWOSC list \(change 2\)"):
        catalogue.ingest(elsewhere, release="b")
    for line in remedies(catalogue, lambda: catalogue.ingest(elsewhere, release="b")):
        assert cli("--db", catalogue.database, *line).status == 0
    catalogue.ingest(elsewhere, release="b")
    assert (shown(catalogue), found(catalogue, "S200101a")) == ([FIRST, SECOND], SECOND)


@pytest.mark.parametrize("source", ["name", "alias", "list"])
def test_a_gw_name_replaces_a_superevent_id(catalogue, table, source):
    catalogue.ingest(table(trigger(name="S200101a")), release="a")
    if source == "list":
        ingest_list(catalogue, FIRST, 0)
    else:
        catalogue.ingest(table(trigger(**{source: FIRST})), release="b")
    assert shown(catalogue) == [FIRST] == [found(catalogue, "s200101A")]
    assert column(catalogue, "select distinct event from catalogue") == [FIRST]
    assert found(catalogue, FIRST, as_of=1) == "S200101a"
    notes = catalogue.history(FIRST).query("kind == 'rename'")["note"]
    assert notes.tolist() == [f"from S200101a to {FIRST}, by `ingest`"]
    if source != "list":
        catalogue.retract("b@1", reason="Withdrawn")
        assert shown(catalogue) == ["S200101a"]


def test_each_release_publishes_its_own_name_and_keeps_the_other_for_citing(catalogue, table):
    for release, name in (("a", "S200101a"), ("b", FIRST)):
        catalogue.ingest(table(trigger(name=name)), release=release)
    with snapshot(catalogue.database) as (connection, registry):
        for revision, (name, other) in zip(registry.revisions, permutations(["S200101a", FIRST]), strict=True):
            public = published_registry(connection, registry, [revision], ())
            candidates = load_table(connection, public, revision)
            [row] = candidates.rows(candidates.facts.index)
            assert (row["event"], other_names(connection, public, [row])) == (name, {row["event_id"]: [other]})


def test_a_corrected_time_keeps_the_event_and_its_review(catalogue, table):
    catalogue.ingest(table(trigger(0, name="S200101a")), release="a")
    catalogue.review("S200101a", status="rejected")
    catalogue.retract("a@1", reason="The time is off")
    catalogue.ingest(table(trigger(1.5, name="S200101a")), release="a")
    assert catalogue.sql("select event, review from catalogue").to_numpy().tolist() == [["S200101a", "rejected"]]


def test_a_chosen_name_stands_against_what_was_known_and_frees_the_one_chosen_before(catalogue, table):
    catalogue.ingest(table(trigger(0, name=FIRST, alias="S200101a"), trigger(60)), release="a")
    assert catalogue.rename(FIRST, "typo").change == 2
    assert catalogue.rename(FIRST, " typo ").change is None
    assert remedies(catalogue, lambda: catalogue.rename(SECOND, "typo")) == [["rename", "typo", "NEW_NAME"]]
    catalogue.rename("typo", "S200101a")
    assert found(catalogue, "typo") == "S200101a"
    catalogue.rename(SECOND, "typo")
    catalogue.ingest(table(trigger(0, name=FIRST), trigger(60, name=SECOND)), release="b")
    catalogue.retract("a@1", reason="Replaced")
    assert shown(catalogue) == ["S200101a", "typo"] == [found(catalogue, each) for each in (FIRST, "typo")]
    assert [found(catalogue, T0, as_of=change) for change in (1, 2, 3)] == [FIRST, "typo", "S200101a"]
    with pytest.raises(NotFoundError):
        catalogue.history("typo", as_of=1)
    assert "Copied" in str(catalogue.copy("copy.sqlite"))
    assert shown(Catalogue("copy.sqlite")) == shown(catalogue)


@pytest.mark.sqlite_only
def test_rename_refuses_what_ingest_would(catalogue, table):
    catalogue.ingest(table(trigger(0), trigger(60, name="other", alias="S200101b")), release="real")
    catalogue.ingest(table(trigger(0, label=1)), release="mock")
    mocks, before = "200101_000000_mock", row_counts(catalogue)
    for event, name, message in [
        (FIRST, "other", "another event's name.*\nother came from real@1"),
        (FIRST, "S200101b", "a name of other"),
        (FIRST, mocks, "in a mock"),
        (FIRST, "GW200101_000003", "more than 2 s"),
        (FIRST, r"GW200101\_000003", "more than 2 s"),
        (FIRST, "GW200102", "more than 2 s"),
        (FIRST, "GW190425", "more than 2 s"),
        (FIRST, "GW201301_000000", "not a possible date"),
        (FIRST, "a\x1b[2Jb", "control character"),
        (FIRST, "a\0b", "control character"),
        (FIRST, " ", "is empty"),
        (FIRST, "17", "GPS time or a row"),
        (FIRST, "x" * 8000, "longer than 200"),
        (mocks, "gw200101_000001", "pass it off as real"),
        (mocks, "S200101b", "in the real sky"),
        ("nothing", "x", "no event named"),
    ]:
        with pytest.raises(GwcatdbError, match=message):
            catalogue.rename(event, name)
    assert row_counts(catalogue) == before
    catalogue.rename(mocks, "the loud one; '50%'")
    catalogue.ingest(table(trigger(0.2, label=1)), release="mock")
    assert found(catalogue, mocks) == "the loud one; '50%'"


def test_an_overlong_name_is_refused(catalogue, table):
    long = "".join(f"x{n}" for n in range(2000))
    before = row_counts(catalogue)
    for action in (
        lambda: catalogue.ingest(table(trigger(name=long)), release="a"),
        lambda: catalogue.ingest(table(trigger(alias=long, label=1)), release="a"),
        lambda: ingest_list(catalogue, FIRST, 0, long),
    ):
        with pytest.raises(InputError, match=r"row \d: .* 8,890 characters, and at most 200") as refusal:
            action()
        assert len(str(refusal.value)) < 400
    assert row_counts(catalogue) == before


def test_what_an_older_database_holds_can_be_found_freed_and_renamed(db, table):
    """As the released code stored them: an escaped name, a row number, and aliases from a revision and from a list."""
    catalogue = Catalogue(db)
    with catalogue.database.locked() as connection:
        schema.migrate(connection, "gwcatdb_0006")
        for statement in (
            *(f"changes VALUES ({n}, '2020-01-0{n} 00:00:00', 'curator', 'ingest', '')" for n in (1, 2)),
            "releases (id, name, is_mock, change_id) VALUES (1, 'old', false, 1)",
            "revisions (id, release_id, number, is_simulated, content_sha256, far_cut_is_declared, declared_pipelines, "
            "n_triggers, n_candidates, n_injections, change_id) VALUES (1, 1, 1, false, '', false, '[]', 2, 2, 0, 1)",
            rf"events (id, name, gps_time, change_id) VALUES (1, 'GW200101\_000001', {T0}, 1), (2, '7', {T0 + 60}, 1)",
            "aliases (event_id, name, change_id) VALUES (1, 'S200101a', 1), (2, 'S200101b', 2)",
            f"candidates (id, revision_id, event_id, gps_time) VALUES (1, 1, 1, {T0}), (2, 1, 2, {T0 + 60})",
            "triggers (id, candidate_id, pipeline, is_loudest, gps_time, name, alias, far_hz, snr) VALUES "
            rf"(1, 1, 'gstlal', true, {T0}, 'GW200101\_000001', 'S200101a', 1e-6, 9), "
            f"(2, 2, 'gstlal', true, {T0 + 60}, '7', NULL, 1e-6, 9)",
        ):
            connection.exec_driver_sql(f"INSERT INTO {statement}")
    catalogue.upgrade()
    assert {found(catalogue, name) for name in (r"GW200101\_000001", "GW200101_000001", FIRST)} == {r"GW200101\_000001"}
    catalogue.rename(r"GW200101\_000001", "GW200101_000001")
    catalogue.rename("7", SECOND)
    assert shown(catalogue) == ["GW200101_000001", SECOND] == [found(catalogue, x) for x in (r"GW200101\_000001", "7")]

    catalogue.retract("old@1", reason="Misnamed")
    catalogue.ingest(table(trigger(120, alias="S200101a")), release="new")
    with pytest.raises(InputError, match="came from a GWOSC list"):
        catalogue.ingest(table(trigger(180, alias="S200101b")), release="newer")


def test_check_audits_what_no_constraint_holds(catalogue, table):
    catalogue.ingest(table(trigger(0), trigger(60), trigger(120)), release="a")
    catalogue.rename(FIRST, "x")
    tamper(
        catalogue,
        f"UPDATE event_names SET name = '{SECOND}', number = 3 WHERE number = 2",
        "UPDATE event_names SET event_id = 9 WHERE event_id = 3",
    )
    with pytest.raises(GwcatdbError) as failure:
        catalogue.check()
    assert [fault.split()[0] for fault in failure.value.faults] == ["Events", "Rows", "Renames", "Names"]


def test_the_manuals_example(cli, table):
    Catalogue().ingest(table(trigger(1369419318.7 - T0, name="S230529ay")), release="alerts")
    run_examples("docs/editing.md#rename", cli)
    assert shown(Catalogue()) == ["GW230529_181500"]
