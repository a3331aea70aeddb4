import dataclasses
import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer

from gwcatdb import Catalogue
from gwcatdb.cli.main import app
from gwcatdb.simulation import PRESETS
from tests.sky import MARGINAL
from tests.support import row_counts

COMMANDS = list(typer.main.get_command(app).commands)
LISTINGS = [
    ["history", MARGINAL],
    ["releases"],
    ["models"],
    ["sql", "select * from current_scores"],
]
LOOK_UPS = [*LISTINGS, ["log"]]
OTHER_ROWS = [["score"], ["what-if", MARGINAL], ["diff", "lr", "mlp", "--release", "winter"]]


def address(catalogue):
    location = catalogue.database.location
    return location.path or location.url.render_as_string()


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example(cli, command):
    result = cli(command, "--help")
    assert result.status == 0
    assert f" {command}" in result.out.split("Example:")[1].splitlines()[1]


@pytest.mark.parametrize("arguments", [*LISTINGS, *OTHER_ROWS], ids=lambda arguments: arguments[0])
@pytest.mark.sqlite_only
def test_csv_and_json_are_one_table_and_nothing_else(cli, sky, arguments):
    as_csv, as_json, as_table = (
        cli("--db", address(sky), *arguments, "--format", name) for name in ("csv", "json", "table")
    )
    rows, records = pd.read_csv(io.StringIO(as_csv.out)), json.loads(as_json.out)
    assert len(rows) == len(records) > 0
    assert list(rows.columns) == list(records[0])
    assert "simulated" in as_table.out + as_table.err


def test_history_shows_triggers_then_scores(cli, sky):
    result = cli("--db", address(sky), "history", MARGINAL.lower(), "--verbose")
    triggers, scores = result.out.split("Scores")
    assert "pycbc     1262001618.516         3.156  9.25    0.250" in triggers
    assert [line.split()[5] for line in scores.splitlines()[3:]] == ["lr", "xgboost", "mlp", "combined"]
    assert "simulated training data" in result.err


def test_json_keeps_columns_that_share_a_name(cli, sky):
    result = cli("--db", address(sky), "sql", "select 1 as a, 2.5 as a, null as b", "--format", "json")
    assert json.loads(result.out) == [{"a": 1, "a:2": 2.5, "b": None}]


@pytest.mark.sqlite_only
def test_a_mistake_gives_a_message_and_no_traceback(sky):
    command = [sys.executable, "-m", "gwcatdb", "--db", address(sky), "report", "wintr", "--out", "out"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: There is no release named 'wintr'. Did you mean winter")
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("arguments", [["--help"], *LOOK_UPS], ids=lambda arguments: arguments[0])
def test_look_ups_load_no_heavy_library(sky, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "gwcatdb", "--db", address(sky), *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "numpy", "astropy", "alembic", "sklearn", "xgboost", "shap", "matplotlib"}


def test_simulated_files_are_repeatable_and_load_as_a_simulated_mock(cli):
    for folder in ("a", "b"):
        assert cli("simulate", "--preset", "llpic", "--seed", 3, "--out", folder).status == 0
    assert Path("a/triggers.csv").read_bytes() == Path("b/triggers.csv").read_bytes()
    assert not Path("gwcatdb.sqlite").exists()
    result = cli("ingest", "a/triggers.csv", "--injections", "a/injections.csv", "--release", "llpic")
    assert result.out.startswith("llpic@1 (simulated mock)")


def test_the_demo_has_two_revisions_in_a_database_of_its_own(cli, monkeypatch):
    monkeypatch.setenv("GWCATDB_DB", "mine.sqlite")
    # Most of the time goes on a page for each candidate, and on each model's figures.
    monkeypatch.setitem(PRESETS, "catalogue", dataclasses.replace(PRESETS["catalogue"], days=30))
    monkeypatch.setattr("gwcatdb.domain.settings.DEFAULT_CLASSIFIERS", ("lr",))
    result = cli("demo", "--out", "shown")
    assert result.out.splitlines()[2] == "Open shown/index.html"
    assert result.err == "Note: The candidates of demo@2 are simulated. The scores rest on simulated training data.\n"
    assert "The candidates of demo@2 are simulated" in Path("shown/index.html").read_text()
    assert not Path("mine.sqlite").exists()
    catalogue = Catalogue("shown/demo.sqlite")
    revisions = catalogue.releases().query("release == 'demo'")
    assert revisions["scored_by"].notna().tolist() == [True, True]
    assert (revisions["signals"] / revisions["candidates"]).between(0.05, 0.2).all()
    before = row_counts(catalogue)
    assert cli("demo", "--out", "shown").status == 0
    assert row_counts(catalogue) == before
    catalogue.freeze("shown", "demo", out="demo.zip")
    verified = cli("verify", "demo.zip", "--verbose")
    assert (verified.status, "The candidates of demo@2 are simulated" in verified.err) == (0, True)
