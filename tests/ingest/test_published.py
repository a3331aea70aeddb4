"""Published files, from the command that loads them to what is stored."""

import json
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import Catalogue
from gwcatdb.candidates.published import published_listings
from gwcatdb.db.registry import load_registry, registry_or_empty
from gwcatdb.domain.errors import GwcatdbError, RefusedError
from tests.manual import run_examples
from tests.readers.samples import gracedb_event
from tests.support import T0, column, row_counts, trigger

pytestmark = pytest.mark.usefixtures("undrawn")


def test_the_papers_tables_are_curated_with_cwb(shared_data, small_mock):
    catalogue, tables = Catalogue(), shared_data / "o3" / "tables"
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    files = [tables / "GWTC-3.csv", tables / "GWTC-3-marginal.csv"]
    curation = catalogue.curate(files, release="tables", out="out", site=False, far_unit="per-year", on="mock")
    assert curation.ingested.revision.n_candidates == 42
    assert all("cwb" in each.version.pipelines for each in curation.trained)
    catalogue.curate(shared_data / "o4" / "gwtc-4.1-sample.csv", release="o4", out="out", site=False)
    assert column(catalogue, "select count(distinct event) from current_scores where release = 'o4'") == [19]


@pytest.mark.parametrize("order", [1, -1])
def test_a_table_and_the_trigger_file_give_one_event(shared_data, order):
    catalogue, folder = Catalogue(), shared_data / "o3"
    for name, path in [("table", "tables/GWTC-2.1.csv"), ("triggers", "gwtc-2.1-triggers.csv")][::order]:
        catalogue.ingest(folder / path, release=name, far_unit="per-year" if name == "table" else None)
    rows = catalogue.sql("select event, release, far_per_year, snr from event_triggers where pipeline = 'gstlal'")
    in_table = rows[(rows["release"] == "table") & (rows["far_per_year"] < 365)]
    assert len(in_table) > 30
    assert set(in_table["event"]) <= set(rows["event"][rows["release"] == "triggers"])
    assert sorted(rows["release"][rows["event"].isin(["GW190425", "GW190425_081805"])]) == ["table", "triggers"]


def test_a_file_with_its_injections_is_a_labelled_mock(shared_data):
    summary = Catalogue().ingest(shared_data / "ligolw" / "first2years-gstlal.xml.gz", release="f2y")
    revision = summary.revision
    assert (revision.kind, revision.n_candidates, revision.n_signals, summary.n_found_injections) == (
        "mock",
        *[250] * 3,
    )


def test_a_mock_as_gracedb_json_trains_the_same_model(small_mock):
    events = []
    for number, row in enumerate(pd.read_csv(small_mock.triggers).to_dict("records")):
        attributes = {"CoincInspiral": {"snr": row["snr"], "mchirp": row["chirp_mass"]}}
        attributes = {"MultiBurst": {"snr": row["snr"]}} if row["pipeline"] == "cwb" else attributes
        keys = {"pipeline": row["pipeline"].upper(), "far": row["far_hz"], "extra_attributes": attributes}
        events.append(gracedb_event(row["gps_time"], f"M{number}", search="MDC", **keys))
    Path("mdc.json").write_text(json.dumps({"events": events[::-1]}))
    catalogue = Catalogue()
    for name, file in (("csv", small_mock.triggers), ("json", "mdc.json")):
        catalogue.ingest(file, injections=small_mock.injections, release=name)
        catalogue.train(name, on=name, classifier="lr")
        catalogue.score(name, models=name)
    query = "select probability, confidence from score_history where model = '{}' order by gps_time"
    from_csv, from_json = (catalogue.sql(query.format(name)) for name in ("csv", "json"))
    assert len(from_csv) > 100
    assert from_csv.equals(from_json)


def test_test_and_mdc_events_never_enter_a_real_release(shared_data, table):
    catalogue, folder = Catalogue(), shared_data / "gracedb"
    assert catalogue.ingest(folder, release="real").triggers_by_pipeline == {"cwb": 1, "mly": 1}
    for add in (False, True):
        with pytest.raises(RefusedError, match="test or MDC events"):
            catalogue.ingest(folder / "MS220722v.json", release="real", add=add)
    injections = table({"gps_time": 1342562250.38})
    assert catalogue.ingest(folder / "MS220722v.json", injections=injections, release="m").revision.n_signals == 1


def test_lists_of_names(catalogue, shared_data, table):
    portal, api = (
        shared_data / "gwosc" / name for name in ("event-versions-2025-05.csv", "api-v2-event-list-2026-06.json")
    )
    catalogue.ingest(table(trigger(1266178465.9 - T0)), release="a")
    summary = catalogue.ingest(portal, release="names")
    assert (summary.n_listed, summary.n_new_events) == (n_events := pd.read_csv(portal)["name"].nunique(), n_events - 1)
    assert "cannot be scored" in str(summary)
    assert catalogue.ingest(api, release="names").n_listed == 433
    before = row_counts(catalogue)
    catalogue.ingest([portal, api], release="names")
    with pytest.raises(RefusedError, match="cannot be scored"):
        catalogue.curate(api, release="names", out="out", site=False)
    assert row_counts(catalogue) == before
    assert registry_or_empty(catalogue.database).release_names == ["a"]
    # Its time alone would name it GW190727_060334.
    catalogue.ingest(table(trigger(1248242632.1 - T0)), release="b")
    assert column(catalogue, "select event from event_triggers order by release") == [
        "GW200219_201407",
        "GW190727_060333",
    ]
    with catalogue.database.reading() as connection:
        assert published_listings(connection, load_registry(connection), [1]) == {
            1: ("200219_201407", "GWTC-3-marginal", 1)
        }
        assert published_listings(connection, load_registry(connection, 1), [1]) == {}


def test_supersession(catalogue, table):
    file = table(trigger())
    catalogue.ingest(table(trigger(label=1)), release="mock")
    for release, superseded in (("a", ()), ("b", "a"), ("c", ())):
        catalogue.ingest(file, release=release, supersedes=superseded)
    assert not catalogue.ingest(file, release="c", supersedes="b").is_new
    assert registry_or_empty(catalogue.database).successors("a") == {"b", "c"}
    before = row_counts(catalogue)
    assert "Supersedes: b" in str(catalogue.ingest(release="c", supersedes="b"))
    for release, superseded, message in [
        ("a", "c", "c already supersedes a"),
        ("a", "a", "itself"),
        ("d", "mock", "mock is a mock and d is real"),
        ("d", "aa", "Did you mean a"),
    ]:
        with pytest.raises(GwcatdbError, match=message):
            catalogue.ingest(table(trigger(snr=20)), release=release, supersedes=superseded)
    assert row_counts(catalogue) == before


def test_inspect_needs_no_database(cli, shared_data):
    wide = cli("inspect", shared_data / "o3" / "tables" / "GWTC-3.csv").out
    for part in ("wide table", "in 35 candidates", "cWB: 10, with FAR, SNR and p_astro", "O3b", "FAR unit: not stated"):
        assert part in wide
    assert "FAR cut" not in wide
    rows = json.loads(cli("inspect", shared_data / "ligolw" / "G211117_coinc.xml.gz", "--format", "json").out)
    assert [(row["pipeline"], row["rows"], row["far_unit"]) for row in rows] == [("gstlal", 1, "Hz")]
    Path("i.csv").write_text(f"gps_time\n{T0}\n")
    assert "Injections: 1, GPS 1261872018.00 to 1261872018.00 (2020-01-01" in cli("inspect", "i.csv").out
    assert [path.name for path in Path().iterdir()] == ["i.csv"]


def test_the_page_on_adding_a_pipeline(cli):
    run_examples("docs/training.md#adding-a-pipeline", cli)
    scores = Catalogue().sql("select n_pipelines from current_scores where model = 'with-spiir' order by gps_time")
    assert scores["n_pipelines"].tolist() == [2, 1]


@pytest.mark.parametrize("is_simulated", [False, True])
@pytest.mark.sqlite_only
def test_an_export_comes_back_as_what_it_was(catalogue, db, cli, table, is_simulated):
    rows = (trigger(0, pipeline=each, dq_status="-odd", simulated=int(is_simulated)) for each in ("gstlal", "=mine"))
    catalogue.ingest(table(*rows), release="R")
    [event] = column(catalogue, "select distinct event from event_triggers")
    catalogue.review(event, status="rejected", note="a glitch")
    for name, command in {"sql": ("sql", "select * from event_triggers"), "history": ("history", event)}.items():
        Path("export.csv").write_text(cli("--db", db, *command, "--format", "csv").out)
        back = Catalogue(f"{name}.sqlite").ingest("export.csv", release="back")
        assert (back.revision.is_simulated, back.triggers_by_pipeline) == (is_simulated, {"=mine": 1, "gstlal": 1})
    assert column(Catalogue("sql.sqlite"), "select distinct dq_status from event_triggers") == ["-odd"]


@pytest.mark.parametrize("mark", [{"is_mock": "True"}, {"data": "mock"}])
def test_an_export_of_a_mock_enters_no_real_release(table, mark):
    with pytest.raises(RefusedError, match="never enter a real release"):
        Catalogue().ingest(table(trigger(0, **mark)), release="R")
