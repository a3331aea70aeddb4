"""Real processes get Ctrl-C while they wait or query. Each must end while what it waited for still holds."""

import multiprocessing
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from gwcatdb import Catalogue
from gwcatdb.__main__ import _ending_on_ctrl_c
from gwcatdb.db import sqlite, upgrade
from gwcatdb.domain.errors import DatabaseError
from tests.databases import ENDLESS_COUNT, at_migration
from tests.processes import PATIENCE_S, command, outcome_of, workers
from tests.support import row_counts


@pytest.fixture
def file(original, monkeypatch):
    monkeypatch.setattr(sqlite, "_QUIET_S", 0)
    return Catalogue(shutil.copy(original.database.location.path, "own.sqlite"))


def review(catalogue):
    return catalogue.review("GW200101_000140", status="rejected")


def write_more_than_the_cache_holds(catalogue):
    with catalogue.database.writing() as connection:
        connection.exec_driver_sql("PRAGMA cache_size = 2")
        connection.exec_driver_sql("CREATE TABLE big AS SELECT randomblob(1000000)")


@pytest.mark.parametrize(
    ("held", "job", "note"),
    [
        ("BEGIN EXCLUSIVE", Catalogue.releases, "Waiting for a writer"),
        ("BEGIN IMMEDIATE", review, "Waiting for another writer"),
        ("BEGIN; SELECT * FROM changes", review, "Waiting for a reader"),
        ("BEGIN; SELECT * FROM changes", write_more_than_the_cache_holds, "Waiting for a reader"),
    ],
)
def test_each_wait_on_sqlite(file, held, job, note):
    go, before = multiprocessing.get_context("fork").Event(), Path("own.sqlite").read_bytes()
    # Forked first, so that it does not inherit the connection that holds the lock.
    with (
        workers(lambda _: go.wait(PATIENCE_S) and job(file)) as [worker],
        closing(sqlite3.connect("own.sqlite", isolation_level=None)) as other,
    ):
        other.executescript(held)
        go.set()
        worker.wait_for_note(note)
        worker.press_ctrl_c()
        assert worker.outcome()[0] == "KeyboardInterrupt"
    assert Path("own.sqlite").read_bytes() == before


def test_a_command_that_waits_for_the_lock(filled):
    before = row_counts(filled)
    arguments = ("--db", filled.database, "review", "GW200101_000140", "--status", "rejected")
    with filled.database.writing(), command(*arguments) as process:
        assert "Waiting for another writer" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, out, err) == (130, "", "Interrupted. A step that had not finished stored nothing.\n")
    assert row_counts(filled) == before


def test_ctrl_c_that_lands_in_a_finalizer_is_not_lost(capfd):
    class Finalized:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def work(_):
        with _ending_on_ctrl_c():
            Finalized()
            time.sleep(PATIENCE_S)

    with workers(work) as [worker]:
        worker.outcome()
    assert (worker.process.exitcode, "Traceback" in capfd.readouterr().err) == (130, False)


def test_an_endless_query(pristine):
    def work(worker):
        pristine.sql("select 1")
        worker.send("now")
        pristine.sql(ENDLESS_COUNT)

    with workers(work) as [worker]:
        worker.next_event()
        time.sleep(0.2)
        worker.press_ctrl_c()
        assert worker.outcome()[0] == "KeyboardInterrupt"


def test_a_query_passes_on_what_another_signals_handler_raises(file):
    def time_out(*_):
        raise TimeoutError

    def work(_):
        signal.signal(signal.SIGVTALRM, time_out)
        with file.database.reading() as connection:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            connection.exec_driver_sql(ENDLESS_COUNT)

    assert outcome_of(work)[0] == "TimeoutError"


def test_a_cursor_that_outlives_an_interrupted_job_holds_no_lock(file):
    with pytest.raises(KeyboardInterrupt), file.database.writing() as connection:
        kept = connection.exec_driver_sql("SELECT * FROM triggers")
        raise KeyboardInterrupt
    with closing(sqlite3.connect("own.sqlite", timeout=0)) as other:
        other.execute("BEGIN EXCLUSIVE")
    del kept


def test_the_backup_before_an_upgrade(original, monkeypatch):
    catalogue = at_migration(Catalogue("old.sqlite"), "gwcatdb_0001", original)
    before = Path("old.sqlite").read_bytes()
    monkeypatch.setattr(upgrade, "_PAGES_PER_STEP", 1)

    class Interrupted(sqlite3.Connection):
        def backup(self, target, *, progress, **options):
            def step(status, n_left, n_pages):
                assert n_left
                signal.raise_signal(signal.SIGINT)

            super().backup(target, progress=step, **options)

    def work(_):
        sqlite3.connect = Interrupted
        catalogue.upgrade()

    assert outcome_of(work)[0] == "KeyboardInterrupt"
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"old.sqlite": before}


def test_a_reader_gives_up_in_the_end(file, monkeypatch):
    monkeypatch.setattr(sqlite, "_PATIENCE_S", 0)
    with closing(sqlite3.connect("own.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(DatabaseError, match="Another program holds it"):
            file.releases()
