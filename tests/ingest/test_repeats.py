"""Triggers that come again: with their detectors and classes added, or from gwcatdb's own export."""

from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.domain.errors import InputError
from tests.support import column, trigger

DETAILS = {"ifos": "H1,L1", "observing": "HLV", "p_bbh": 0.5}


def test_a_candidate_has_every_detector_that_a_trigger_says_was_observing(catalogue, table):
    rows = trigger(0, obs="HL"), trigger(0, "mbta", obs="LV"), trigger(0, "pycbc"), trigger(60, ifos="HL")
    catalogue.ingest(table(*rows), release="a")
    assert column(catalogue, "select coalesce(observing, '?') from catalogue order by gps_time") == ["H1L1V1", "?"]


@pytest.mark.parametrize("add", [False, True])
def test_a_release_that_was_stored_without_them_gains_them(table, add):
    catalogue, bare, full = Catalogue(), table(trigger(), trigger(60)), table(trigger(**DETAILS), trigger(60))
    catalogue.ingest(bare, release="a")
    revision = catalogue.ingest(full, release="a", add=add).revision
    assert (revision.number, revision.n_triggers) == (2, 2)
    assert column(catalogue, "select triggered from current_triggers where p_bbh = 0.5") == ["H1L1"]
    assert not any(catalogue.ingest(each, release="a", add=True).is_new for each in (bare, full))
    changes = catalogue.diff("a@1", "a@2")
    assert (changes.n_unchanged, "p_bbh" in changes.rows["cause"].item()) == (1, True)
    assert "is sound" in str(catalogue.check())
    with pytest.raises(InputError, match="with other values"):
        catalogue.ingest(table(trigger(**DETAILS | {"p_bbh": 0.25})), release="a", add=True)


def test_copies_that_disagree_on_a_detail_leave_it_unknown(table, caplog):
    catalogue, files = Catalogue(), [table(trigger(**DETAILS)), table(trigger(ifos="L1"))]
    assert catalogue.ingest(files, release="a").revision.n_triggers == 1
    assert column(catalogue, "select stated_observing from event_triggers where triggered is null") == ["H1L1V1"]
    assert "disagree on triggered" in caplog.text
    assert not catalogue.ingest(files[::-1], release="a", add=True).is_new


def test_an_export_is_the_content_that_it_came_from(catalogue, db, cli, table):
    measured = {"snr_h1": 6.1, "chisq_h1": 1.1, "mass1": 30.0, "spin1z": -0.1, "p_astro": ">0.99"}
    rows = [trigger(0.1, **DETAILS, **measured), trigger(60.1, alias="S200101a"), trigger(None, name="GW200101_010000")]
    catalogue.ingest(table(*rows), release="a")
    Path("export.csv").write_text(cli("--db", db, "sql", "select * from current_triggers", "--format", "csv").out)
    exported = catalogue.sql("select * from event_triggers order by far_hz, candidate_id")
    for export, add in (("export.csv", False), (exported, True)):
        assert not catalogue.ingest(export, release="a", add=add).is_new
    other = Catalogue("other.sqlite")
    other.ingest("export.csv", release="a")
    assert other.sql("select * from event_triggers order by far_hz, candidate_id").to_csv(
        columns=(compared := [name for name in exported if not name.startswith("is_")])
    ) == exported.to_csv(columns=compared)
