from datetime import datetime

import pytest
import sqlalchemy as sa

from gwcatdb import Catalogue
from gwcatdb.db import copy
from gwcatdb.db.tables import metadata
from gwcatdb.domain.errors import DatabaseError, RefusedError
from tests.databases import stored_rows, tamper
from tests.sky import sky_rows


def raw_rows(catalogue):
    """As SQLite holds them, with no conversion."""
    with catalogue.database.reading() as connection:
        return {
            name: connection.exec_driver_sql(f"SELECT * FROM {name} ORDER BY 1, 2").all() for name in metadata.tables
        }


def test_there_and_back_changes_nothing(complete, catalogue, monkeypatch):
    complete.copy(str(catalogue.database))
    monkeypatch.setattr(copy, "CHUNK_ROWS", 500)
    copied = catalogue.copy("back.sqlite")
    expected = raw_rows(complete)
    assert raw_rows(Catalogue("back.sqlite")) == expected
    assert copied.rows == {name: len(rows) for name, rows in expected.items()}
    assert catalogue.history("GW200101_000000").equals(complete.history("GW200101_000000"))


def test_the_copy_carries_on(filled, table):
    filled.ingest(table(*sky_rows(louder_by=1)), release="sky")
    assert filled.score()["status"].tolist() == ["added"]
    assert filled.check().n_runs == 4


def test_any_table_is_copied_with_its_awkward_values(postgresql):
    kinds = {"big": sa.BigInteger, "real": sa.Double, "json": sa.JSON, "blob": sa.LargeBinary, "time": sa.DateTime}
    columns = [sa.Column(name, kind) for name, kind in (kinds | {"order": sa.Text, "flag": sa.Boolean}).items()]
    midnight = datetime(2026, 1, 2)
    rows = [
        (1, 2**63 - 1, 0.1 + 0.2, {"b": [1e-300, None], "a": "é"}, bytes(range(256)), midnight, "\\N\t\n", True),
        (2, None, float("-inf"), None, b"", datetime(2026, 1, 2, 3, 4, 5, 6), "", False),
        (3, 2**53 + 1, 5e-324, sa.null(), None, None, None, None),
    ]  # fmt: skip
    server_url = postgresql.new_database()
    postgresql.execute(f"ALTER DATABASE {sa.make_url(server_url).database} SET extra_float_digits = 0")
    first, middle, last = (Catalogue(each) for each in ("first.sqlite", server_url, "last.sqlite"))
    oddities = sa.Table("oddities", metadata, sa.Column("id", sa.Integer, primary_key=True), *columns)
    try:
        for catalogue in (first, middle, last):
            with catalogue.database.writing() as connection:
                oddities.create(connection)
                for row in rows if catalogue is first else ():
                    connection.execute(oddities.insert().values(row))
        first.copy(server_url)
        middle.copy("last.sqlite")
        assert raw_rows(last)["oddities"] == raw_rows(first)["oddities"]
        assert stored_rows(middle, ["oddities"]) == stored_rows(first, ["oddities"])
    finally:
        metadata.remove(oddities)


def test_a_target_that_is_not_empty_is_left_alone(original, pristine, catalogue):
    for source in (original, pristine):
        with pytest.raises(RefusedError, match="already holds a catalogue"):
            source.copy(str(pristine.database))
    with catalogue.database.locked() as connection:
        connection.exec_driver_sql("CREATE TABLE recipes (name TEXT)")
    with pytest.raises(DatabaseError, match="not a gwcatdb catalogue"):
        original.copy(str(catalogue.database))


def test_a_missing_source_makes_no_target(tmp_path):
    with pytest.raises(DatabaseError, match="There is no database"):
        Catalogue("absent.sqlite").copy("target.sqlite")
    assert not list(tmp_path.iterdir())


def test_a_copy_that_fails_near_its_end_leaves_the_target_empty(filled, catalogue):
    tamper(filled, "UPDATE scores SET score_run_id = 99 WHERE score_run_id = 3")
    with pytest.raises(DatabaseError, match="refused a row of scores"):
        filled.copy(str(catalogue.database))
    assert stored_rows(catalogue) == {}
