"""A full disk, a database that may not be written or locked, a narrow encoding, and a lost connection."""

import errno
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Event
from unittest.mock import Mock

import pandas as pd
import psycopg
import pyarrow
import pytest
import sqlalchemy as sa
from astropy.table import Table

from gwcatdb import Catalogue
from gwcatdb.db import copy, revisions
from gwcatdb.db.user_sql import run_query
from gwcatdb.domain.errors import DatabaseError, InputError
from gwcatdb.files import write_files
from tests.databases import ENDLESS_ROWS, at_migration, stored_rows
from tests.processes import PATIENCE_S, command, outcome_of
from tests.sky import sky_rows
from tests.support import column, program, row_counts, trigger

NOBODY = 65534


def with_room_for(n_bytes, job):
    """Run the job in a process in which no file may grow beyond that size."""

    def work(_):
        resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, n_bytes))
        return job()

    return outcome_of(work)


def files_in(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def on_server(original, postgresql):
    url = postgresql.new_database()
    original.copy(url)
    return Catalogue(url)


def test_a_full_disk_under_sqlite(original, short_mock):
    catalogue = Catalogue(shutil.copy(original.database.location.path, "own.sqlite"))
    room = Path("own.sqlite").stat().st_size + 20_000
    kind, message = with_room_for(room, lambda: catalogue.ingest(short_mock.triggers, release="big"))
    assert (kind, "free space" in message, "stored nothing" in message) == ("DatabaseError", True, True)
    assert row_counts(catalogue) == row_counts(original)
    catalogue.check()

    kind, message = with_room_for(room // 2, lambda: original.copy("copy.sqlite"))
    assert (kind, "copy.sqlite failed" in message, "free space" in message) == ("DatabaseError", True, True)
    assert original.copy("copy.sqlite").rows == row_counts(original)


def test_no_upgrade_without_room_for_the_backup(original):
    catalogue = at_migration(Catalogue("old.sqlite"), "gwcatdb_0001", original)
    before = files_in(".")
    kind, message = with_room_for(50_000, catalogue.upgrade)
    assert (kind, "Nothing was upgraded" in message) == ("DatabaseError", True)
    assert files_in(".") == before


def test_a_full_disk_under_postgresql(on_server, table):
    """The server's disk is not filled: a trigger makes it send the error that it would."""
    with on_server.database.locked() as connection:
        connection.exec_driver_sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$; "
            "CREATE TRIGGER no_room BEFORE INSERT ON triggers EXECUTE FUNCTION no_room()"
        )
    before = row_counts(on_server)
    with pytest.raises(DatabaseError, match="free space"):
        on_server.ingest(table(*sky_rows()), release="new")
    assert row_counts(on_server) == before


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o777), (0o666, 0o555)])
def test_a_read_only_file_or_folder(original, file_mode, folder_mode):
    # This loads the code, which the other user may have no right to read.
    original.check()
    # Not under pytest's own folder, which no other user may enter.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(shutil.copy(original.database.location.path, folder))
        file.chmod(file_mode)
        Path(folder).chmod(folder_mode)
        catalogue = Catalogue(file)

        def work(_):
            if os.geteuid() == 0:
                os.setuid(NOBODY)
            assert catalogue.check().n_runs == 3
            catalogue.review("GW200101_000140", status="rejected")

        kind, message = outcome_of(work)
        assert (kind, "It is read-only" in message) == ("DatabaseError", True), message
        assert file.read_bytes() == original.database.location.path.read_bytes()


def test_a_role_that_may_only_read(on_server, postgresql):
    name = sa.make_url(str(on_server.database)).database
    postgresql.execute(f"CREATE ROLE {name} LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {name}", name)
    reader = Catalogue(postgresql.url(name, user=name))
    assert reader.check().n_runs == 3
    assert reader.frozen_report("paper", out="frozen").files
    with pytest.raises(DatabaseError, match="read-only, or you lack the permission"):
        reader.review("GW200101_000140", status="rejected")


WITHOUT_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#define REFUSING(name) int name(int file, int action, ...) { \\
    va_list rest; va_start(rest, action); void *argument = va_arg(rest, void *); va_end(rest); \\
    if (action == F_SETLK || action == F_SETLKW || action == F_GETLK) { errno = REFUSAL; return -1; } \\
    return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, #name))(file, action, argument); }
REFUSING(fcntl)
REFUSING(fcntl64)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="LD_PRELOAD stands in for the file system")
@pytest.mark.parametrize(("refusal", "name"), [(errno.ENOLCK, "upgrade"), (errno.ENOSYS, "releases")])
def test_a_file_system_without_locks(original, tmp_path, refusal, name):
    build = [program("gcc", "gcc"), "-shared", "-fPIC", f"-DREFUSAL={refusal}", "-o", "shim.so", "-x", "c", "-"]
    subprocess.run(build, input=WITHOUT_LOCKS, text=True, check=True)
    environment = os.environ | {"LD_PRELOAD": str(tmp_path / "shim.so")}
    with command("--db", original.database, name, env=environment) as process:
        [line] = process.communicate(timeout=PATIENCE_S)[1].splitlines()
    assert (process.returncode, "gives no file locks" in line) == (1, True), line


def test_a_latin1_database_stores_what_it_can_and_explains_the_rest(postgresql, table):
    catalogue = Catalogue(postgresql.new_database(encoding="LATIN1") + "&client_encoding=latin1")
    catalogue.ingest(table(trigger()), release="a")
    catalogue.review("GW200101_000000", status="accepted", note="café")
    with pytest.raises(DatabaseError, match=r"LATIN1.*not UTF-8.*createdb"):
        catalogue.review("GW200101_000000", status="rejected", note="χ²")
    assert column(catalogue, "select note from reviews") == ["café"]
    Catalogue().ingest(table(trigger()), release="χ²")
    with pytest.raises(DatabaseError, match=r"LATIN1.*not UTF-8.*createdb"):
        Catalogue().copy(postgresql.new_database(encoding="LATIN1"))


def test_nothing_is_left_in_a_session_that_a_pooler_would_hand_on(on_server):
    with on_server.database.reading() as connection:
        for number in range(10):
            connection.scalar(sa.select(sa.literal(number)))
        list(run_query(connection, "explain select 1", Event()))
        assert connection.scalar(sa.text("SELECT count(*) FROM pg_prepared_statements")) == 0


def disconnect(postgresql, catalogue):
    with psycopg.connect(postgresql.url("postgres")) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s",
            [sa.make_url(str(catalogue.database)).database],
        )


@pytest.mark.parametrize("moment", ["before a statement", "before bulk rows", "before the commit"])
def test_a_connection_lost_while_writing(on_server, postgresql, table, moment):
    file, before = table(*sky_rows()), row_counts(on_server)

    def work(_):
        insert_frame = revisions.insert_frame

        def insert_after_loss(*arguments):
            disconnect(postgresql, on_server)
            insert_frame(*arguments)

        def lose_at_insert(connection, cursor, statement, *_):
            if statement.startswith("INSERT INTO revisions"):
                disconnect(postgresql, on_server)

        if moment == "before a statement":
            sa.event.listen(sa.Engine, "before_cursor_execute", lose_at_insert)
        elif moment == "before bulk rows":
            revisions.insert_frame = insert_after_loss
        else:
            sa.event.listen(sa.Engine, "commit", lambda _: disconnect(postgresql, on_server))
        on_server.ingest(file, release="new")

    kind, message = outcome_of(work)
    assert (kind, "The connection was lost" in message) == ("DatabaseError", True), message
    assert row_counts(on_server) == before
    assert on_server.ingest(file, release="new").is_new


def test_a_connection_lost_in_the_middle_of_a_query(on_server, postgresql):
    batches = on_server.sql_batches(ENDLESS_ROWS)
    next(batches)
    disconnect(postgresql, on_server)
    with pytest.raises(DatabaseError, match="The connection was lost"):
        next(batches)


@pytest.mark.parametrize("is_to_server", [False, True])
def test_a_copy_that_loses_its_source_names_the_source(on_server, postgresql, monkeypatch, is_to_server):
    spelt, target = copy._spelt, postgresql.new_database() if is_to_server else "copy.sqlite"

    def losing(dialect, column, values):
        if str(column) == "candidates.id":
            disconnect(postgresql, on_server)
        return spelt(dialect, column, values)

    monkeypatch.setattr(copy, "_spelt", losing)
    with pytest.raises(DatabaseError, match=r"failed.*The connection was lost") as raised:
        on_server.copy(target)
    assert f"{on_server.database} failed" in str(raised.value)
    assert stored_rows(Catalogue(target)) == {}


def test_a_failed_report_leaves_the_earlier_one_whole_and_none_deletes_a_stranger(original, first_report, plain_tables):
    def report():
        original.report("sky@1", models="lr", out="report", site=False)

    shutil.copytree(first_report, "report")
    Path("report/notes.txt").write_text("mine")
    before = files_in("report")
    kind, message = with_room_for(10, report)
    assert (kind, "Cannot write into report" in message) == ("InputError", True), message
    assert files_in("report") == before
    report()
    assert {path.name for path in Path("report").glob("[!.]*")} == {"notes.txt", "summary.txt"}


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("failing_move", range(6))
def test_a_failure_while_files_move_puts_the_earlier_ones_back(monkeypatch, failure, failing_move):
    folder = Path("out")
    write_files(folder, {"a": "1", "events/b": "1", "events/old": "1"})
    before, replace, moves = files_in(folder), Path.replace, iter(range(99))

    def failing(path, target):
        if next(moves) == failing_move:
            raise failure
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises((InputError, KeyboardInterrupt)):
        write_files(folder, {"a": "2", "new": "2", "events/b": "2"}, stale=["events/old"])
    assert files_in(folder) == before


def test_only_stale_files_inside_the_folder_go(tmp_path):
    write_files(tmp_path, {"outside/kept": "0", "out/a": "1", "out/old/b": "1", "out/mixed/c": "1", "out/mixed/d": "1"})
    Path("out/link").symlink_to(tmp_path / "outside")
    stale = ["a", "old/b", "mixed/c", "mixed", "absent", "../outside/kept", "link/kept", f"{tmp_path}/outside/kept"]
    write_files(Path("out"), {"a": "2"}, stale)
    Path("out/link").unlink()
    assert files_in("out") == {"a": b"2", "mixed": False, "mixed/d": b"1"}
    assert Path("outside/kept").exists()


def test_a_database_that_is_too_old_is_refused_in_a_sentence(db, backend, table, cli, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 32, 3))
    monkeypatch.setattr("sqlite3.sqlite_version", "3.32.3")
    monkeypatch.setattr("sqlalchemy.dialects.postgresql.base.PGDialect._get_server_version_info", lambda *_: (10, 6))
    result = cli("--db", db, "ingest", table(trigger()), "--release", "a")
    needed = {"sqlite": "SQLite 3.33 or later, and this Python has 3.32.3", "postgresql": "PostgreSQL 11 or later"}
    assert (result.status, result.err.count("\n"), needed[backend] in result.err) == (1, 1, True)
    assert not Path(db).exists()


def test_a_table_that_outgrows_the_memory_gives_a_message_and_stores_nothing(table, cli, monkeypatch):
    catalogue = Catalogue()
    catalogue.ingest(table(trigger()), release="a")
    before = row_counts(catalogue)
    monkeypatch.setattr("gwcatdb.ingest.job.add_revision", lambda *_, **__: bytearray(2**62))
    result = cli("ingest", table(trigger(100)), "--release", "b")
    assert (result.status, "needs more memory" in result.err, row_counts(catalogue)) == (1, True, before)


@pytest.mark.parametrize(
    ("suffix", "parser", "error"),
    [
        ("csv", "pandas.read_csv", pd.errors.ParserError("Error tokenizing data. C error: out of memory")),
        ("ecsv", "astropy.io.ascii.read", MemoryError()),
        ("parquet", "pyarrow.parquet.ParquetFile.read", pyarrow.ArrowMemoryError("realloc failed")),
    ],
)
def test_a_parser_that_lacks_memory_does_not_blame_the_file(suffix, parser, error, cli, monkeypatch):
    Table([trigger()]).write(f"triggers.{suffix}")
    monkeypatch.setattr(parser, Mock(side_effect=error))
    assert "needs more memory" in cli("inspect", f"triggers.{suffix}").err
