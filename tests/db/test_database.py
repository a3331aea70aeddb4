from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.db import revisions
from gwcatdb.domain.errors import DatabaseError, InputError
from tests.support import column, row_counts, trigger


def test_reading_never_creates_a_database():
    with pytest.raises(DatabaseError, match=r"There is no database at gwcatdb\.sqlite"):
        Catalogue().releases()
    assert not list(Path().iterdir())


def test_the_argument_comes_before_the_environment(monkeypatch):
    monkeypatch.setenv("GWCATDB_DB", "from-environment.sqlite")
    Catalogue().upgrade()
    Catalogue("new folder/100% a?b#c.sqlite").upgrade()
    Catalogue("sqlite:///url.sqlite").upgrade()
    assert {path.name for path in Path().rglob("*.sqlite")} == {
        "from-environment.sqlite",
        "100% a?b#c.sqlite",
        "url.sqlite",
    }


def test_a_file_that_is_no_database_is_left_alone(table):
    file = table(*[trigger(10 * n) for n in range(50)])
    before = file.read_bytes()
    for action in (
        Catalogue(file).releases,
        Catalogue(file).upgrade,
        lambda: Catalogue(file).ingest(file, release="a"),
    ):
        with pytest.raises(DatabaseError, match="not a gwcatdb database"):
            action()
    assert file.read_bytes() == before


@pytest.mark.parametrize("path", [".", "x" * 300])
def test_a_path_that_cannot_be_a_database(path):
    with pytest.raises(DatabaseError, match="names a file"):
        Catalogue(path).releases()


def test_a_missing_postgresql_database_says_how_to_make_one(postgresql):
    with pytest.raises(DatabaseError, match="createdb"):
        Catalogue(postgresql.url("absent")).releases()


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
def test_a_failure_in_the_middle_of_a_write_stores_nothing(catalogue, table, monkeypatch, failure):
    catalogue.ingest(table(trigger()), release="a")
    before, insert_frame = row_counts(catalogue), revisions.insert_frame

    def fail_after_the_triggers(connection, target, frame):
        insert_frame(connection, target, frame)
        if target.name == "triggers":
            raise failure

    monkeypatch.setattr(revisions, "insert_frame", fail_after_the_triggers)
    with pytest.raises(failure):
        catalogue.ingest(table(trigger(100)), release="b")
    assert row_counts(catalogue) == before


WRITES = [
    "insert into changes values (99, '2020-01-01', 'a', 'b', 'c')",
    "with new as (insert into changes values (99, '2020-01-01', 'a', 'b', 'c') returning id) select * from new",
    "delete from alembic_version",
    "create table made (a int)",
    "create temp table made (a int)",
    "select 1 as a into made",
    "drop view current_scores",
    "select 1; delete from alembic_version",
    "commit; delete from alembic_version",
    "explain select 1; commit; delete from alembic_version",
    "explain analyze delete from alembic_version",
    "set transaction read write",
    "pragma query_only = off",
    "pragma user_version = 5",
    "attach database '{folder}/made.sqlite' as other",
    "vacuum into '{folder}/made.sqlite'",
    "copy changes to '{folder}/made.csv'",
    "",
]


def test_sql_cannot_write(catalogue, table, tmp_path):
    catalogue.ingest(table(trigger()), release="a")
    before = row_counts(catalogue)
    for query in WRITES:
        with pytest.raises(InputError, match="read-only query"):
            catalogue.sql(query.format(folder=tmp_path))
    assert row_counts(catalogue) == before
    assert not list(tmp_path.glob("made*"))


def test_sql_runs_the_text_as_typed(sky):
    assert column(sky, "select name from releases where name like 'win%' and name <> ':a ?';") == ["winter"]
    assert column(
        sky, "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) select i from n"
    ) == [1, 2, 3]
    assert not sky.sql("explain select * from current_scores").empty
