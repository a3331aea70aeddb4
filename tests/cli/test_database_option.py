import subprocess
import sys
from pathlib import Path

import pytest
import typer

from gwcatdb.cli.main import app
from tests.support import T0, trigger

ADDRESS = "postgresql://editor:hunter2@127.0.0.1:1/gwcatdb"


def command_lines(command, words=()):
    children = getattr(command, "commands", {})
    return [line for name, child in children.items() for line in command_lines(child, (*words, name))] or [words]


def test_the_database_may_be_named_anywhere(cli, table, monkeypatch):
    monkeypatch.setenv("GWCATDB_DB", "other.sqlite")
    assert cli("ingest", table(trigger()), "--db", "mine.sqlite", "--release", "r").status == 0
    for line in (
        f"history {T0} --db=mine.sqlite",
        f"--db mine.sqlite history --db mine.sqlite {T0}",
        "followup --db mine.sqlite list GW200101_000000",
        "followup list GW200101_000000 --db mine.sqlite",
    ):
        assert "GW200101_000000" in cli(*line.split()).out, line
    assert "other.sqlite" in cli("log").err
    assert [path.name for path in Path().glob("*.sqlite")] == ["mine.sqlite"]


def test_every_command_refuses_two_databases_and_shows_neither(cli):
    lines = [("--db", ADDRESS, *words, "--db", "b.sqlite") for words in command_lines(typer.main.get_command(app))]
    assert ("--db", ADDRESS, "followup", "add", "--db", "b.sqlite") in lines
    for line in (*lines, ("log", "--db", "b.sqlite", "--db", ADDRESS), ("--db", "b.sqlite", "--db", ADDRESS, "log")):
        result = cli(*line)
        assert result.status == 1, line
        assert result.err == "Error: --db is given more than once, with different databases. Give it once.\n"
    assert not list(Path().iterdir())


@pytest.mark.parametrize("words", [["log", "--help"], ["history"]], ids=["help", "mistake"])
def test_help_and_a_mistake_need_no_database(words):
    command = [sys.executable, "-X", "importtime", "-m", "gwcatdb", *words, "--db", ADDRESS]
    result = subprocess.run(command, capture_output=True, text=True)
    printed = result.stdout + result.stderr
    assert "Usage: gwcatdb" in printed
    assert "sqlalchemy" not in printed
    assert "hunter2" not in printed
