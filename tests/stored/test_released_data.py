"""What released code stored keeps its numbers. The scripts here made the files, and today's code only reads them."""

import io
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from gwcatdb import verify
from tests.stored.released import RELEASED
from tests.support import members_of

pytestmark = pytest.mark.usefixtures("undrawn")

each_answer = pytest.mark.parametrize(
    ("released", "line"),
    [(released, line) for released in RELEASED for line in released.answers],
    ids=lambda value: str(value)[:45].removesuffix(" --format csv"),
)
each_freeze = pytest.mark.parametrize(
    ("released", "name"), [(released, name) for released in RELEASED for name in released.freeze_lines], ids=str
)


@pytest.fixture
def stored(stored_by, released):
    catalogue = stored_by(released)
    n_changes = len(catalogue.log())
    yield catalogue
    assert len(catalogue.log()) == n_changes


@pytest.fixture
def run(stored, cli):
    def printed(line):
        result = cli("--db", stored.database, *shlex.split(line))
        assert result.status == 0, result.err
        return result.out

    return printed


def frame(text):
    return pd.read_csv(io.StringIO(text))


def cells(text):
    """As printed, to the last digit. A query on SQLite gives a truth value as a number."""
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).replace({"True": "1", "False": "0"})


@pytest.mark.parametrize("released", RELEASED, ids=str)
def test_an_upgrade_keeps_every_value_of_every_table(released, upgraded_from):
    with (
        closing(sqlite3.connect(released.unpack_database("released.sqlite"))) as before,
        closing(sqlite3.connect(upgraded_from(released).database.location.path)) as after,
    ):
        query = "select name from sqlite_master where type = 'table' and name <> 'alembic_version'"
        for (table,) in before.execute(query).fetchall():
            rows = before.execute(f"select * from {table}")
            columns = ", ".join(f'"{name}"' for name, *_ in rows.description)
            kept = after.execute(f"select {columns} from {table}")
            # A name is now stored once for each list that gave it.
            assert set(map(repr, kept)) == set(map(repr, rows)) != set(), table


@each_answer
def test_a_command_gives_the_answer_that_it_gave(run, released, line):
    """A table may gain columns. What is stored must be equal, and what is computed anew as near as `check` asks."""
    read = frame if line.startswith(("what-if", "diff")) else cells
    expected = read(released.answers[line])
    assert len(expected)
    pd.testing.assert_frame_equal(read(run(line))[expected.columns], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(("released", "n_kinds"), [*zip(RELEASED, (8, 10), strict=True)], ids=str)
def test_every_score_of_every_kind_of_model_is_computed_again(stored, released, n_kinds):
    scores = frame(next(answer for line, answer in released.answers.items() if "from score_history" in line))
    assert len(scores.groupby(["classifier", "recipe"])) == n_kinds
    checked = stored.check(sample=len(scores))
    assert (checked.n_scored_again, checked.n_scores) == (len(scores), len(scores))
    assert checked.n_freezes == len(released.freeze_lines)


@each_freeze
def test_a_freeze_verifies(released, name):
    file = released.folder / f"{name}.zip"
    models = frame(members_of(file)["scores.csv"].decode())["model"]
    # A KNN model holds its training rows, which a freeze leaves out.
    assert verify(file).n_scores == (~models.str.startswith("knn")).sum() > 0


@each_freeze
def test_a_freeze_gives_back_its_file_and_its_tables(stored, released, name, caplog):
    file = released.folder / f"{name}.zip"
    assert stored.frozen_file(name, out="again.zip").file.read_bytes() == file.read_bytes()
    tables = {Path(each).name: data for each, data in members_of(file).items() if each.startswith("tables/")}
    assert "up-ranked.tex" in tables
    assert {path.name: path.read_bytes() for path in stored.frozen_report(name, out="tables").files} == tables
    assert ("Login names in them: curator" in caplog.text) == (b"curator" in b"".join(tables.values()))


@each_freeze
def test_the_same_freeze_line_gives_back_the_stored_file(run, released, name):
    run(released.freeze_lines[name])
    assert Path(f"{name}.zip").read_bytes() == (released.folder / f"{name}.zip").read_bytes()
