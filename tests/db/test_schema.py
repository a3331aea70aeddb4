import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from gwcatdb import Catalogue
from gwcatdb.db import schema
from gwcatdb.db.tables import metadata
from gwcatdb.domain.errors import DatabaseError
from tests.support import ROOT, row_counts, trigger


def execute(catalogue, *statements):
    with catalogue.database.locked() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def constraints(connection):
    inspector = sa.inspect(connection)
    return {
        name: (
            sorted((each["name"], each["sqltext"]) for each in inspector.get_check_constraints(name)),
            inspector.get_pk_constraint(name),
            sorted(each["name"] for each in inspector.get_foreign_keys(name)),
        )
        for name in metadata.tables
    }


def test_the_tables_and_the_migrations_agree(catalogue, new_db):
    catalogue.upgrade()
    with catalogue.database.reading() as migrated, Catalogue(new_db()).database.locked() as declared:
        assert compare_metadata(MigrationContext.configure(migrated), metadata) == []
        # Alembic's comparison leaves out checks and primary keys.
        metadata.create_all(declared)
        assert constraints(migrated) == constraints(declared)


def test_head_is_the_newest_migration():
    assert ScriptDirectory(ROOT / "migrations").get_heads() == [schema.HEAD]


def test_alembic_upgrades_from_the_checkout(db):
    command = [sys.executable, "-m", "alembic", "upgrade", "head"]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"GWCATDB_DB": db}, check=True)
    assert Catalogue(db).releases().empty


def test_the_database_itself_refuses_to_change_or_remove_rows(sky):
    filled = [name for name, count in row_counts(sky).items() if count]
    assert {"triggers", "scores", "candidates", "revisions", "model_versions", "changes"} <= set(filled)
    for name in filled:
        first = metadata.tables[name].columns[0].name
        for statement in (f"UPDATE {name} SET {first} = {first}", f"DELETE FROM {name}"):
            with pytest.raises(sa.exc.IntegrityError, match="never changes or removes"):
                execute(sky, statement)


def test_every_table_is_guarded(catalogue, backend):
    catalogue.upgrade()
    query = {
        "sqlite": "select tbl_name from sqlite_master where type = 'trigger'",
        "postgresql": "select event_object_table from information_schema.triggers",
    }[backend]
    assert set(catalogue.sql(query).iloc[:, 0]) == set(metadata.tables)


def test_an_older_schema_is_upgraded_on_request_after_a_backup(catalogue, backend):
    with catalogue.database.locked() as connection:
        schema.migrate(connection, "gwcatdb_0001")
    with pytest.raises(DatabaseError, match="Run `gwcatdb upgrade`"):
        catalogue.releases()
    result = catalogue.upgrade()
    assert (result.old_version, result.new_version) == ("gwcatdb_0001", schema.HEAD)
    assert catalogue.sql("select * from current_scores").empty
    if backend == "sqlite":
        with closing(sqlite3.connect(result.backup)) as backup:
            assert backup.execute("select * from alembic_version").fetchall() == [("gwcatdb_0001",)]
    assert catalogue.upgrade().backup is None


def test_a_newer_schema_is_refused(catalogue, table):
    catalogue.upgrade()
    execute(catalogue, "UPDATE alembic_version SET version_num = 'gwcatdb_9999'")
    for action in (catalogue.releases, catalogue.upgrade, lambda: catalogue.ingest(table(trigger()), release="a")):
        with pytest.raises(DatabaseError, match="Install a newer gwcatdb"):
            action()


def test_a_foreign_database_is_left_alone(catalogue, table):
    execute(catalogue, "CREATE TABLE recipes (name TEXT)")
    for action in (catalogue.releases, catalogue.upgrade, lambda: catalogue.ingest(table(trigger()), release="a")):
        with pytest.raises(DatabaseError, match="not a gwcatdb catalogue"):
            action()
    with catalogue.database.locked() as connection:
        assert sa.inspect(connection).get_table_names() == ["recipes"]
