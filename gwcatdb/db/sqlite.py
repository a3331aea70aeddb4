"""Connections to a SQLite file, and its locks.

Python sees a signal only between its own steps. So SQLite is never left to sleep on a lock, and it hands over to Python
now and then during a statement. A transaction takes its lock at the start, and only its commit can wait again: a writer
that cannot spill its cache, because of a reader, lets the cache grow.
"""

import errno
import logging
import math
import os
import sqlite3
import subprocess
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import sqlalchemy as sa

from gwcatdb.domain.errors import DatabaseError
from gwcatdb.progress import AT_ONCE

log = logging.getLogger(__name__)

#: Earlier versions cannot run the migrations.
_LOWEST_VERSION = (3, 33)
#: How long a reader waits for a commit, and a commit for the readers.
_PATIENCE_S = 600
#: How long either waits before it says so.
_QUIET_S = 1
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.001, 0.1
#: Some milliseconds of SQLite's work.
_STEPS_BETWEEN_SIGNALS = 200_000
#: Until a writer's pages outgrow its cache, SQLite lets readers carry on.
_WRITER_CACHE_KIB = 400_000
#: Ends with the error's number. SQLite locks other bytes than the first, so nobody is in the way.
_TRY_A_LOCK = """
import fcntl, sys
try:
    fcntl.lockf(open(sys.argv[1], "rb"), fcntl.LOCK_SH | fcntl.LOCK_NB, 1)
except OSError as error:
    sys.exit(error.errno)
"""


class Driver(sqlite3.Connection):
    """A connection whose statements a signal can stop, and which holds no lock once it is closed."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        #: Another thread sets this to stop a statement. Unlike `interrupt`, that is safe while the connection closes.
        self.cancelled = Event()
        self.interruption: BaseException | None = None
        # Not a WeakSet, whose callbacks would drop a KeyboardInterrupt that came while they ran.
        self._cursors: list[weakref.ref[sqlite3.Cursor]] = []
        watch = self._watch()
        next(watch)
        self.set_progress_handler(watch.__next__, _STEPS_BETWEEN_SIGNALS)

    def _watch(self) -> Iterator[bool]:
        """Whether to stop the statement. The driver drops what a callback raises, so that is kept here.

        A signal's handler runs as soon as Python is entered, and only a generator is then already inside its `try`.
        """
        try:
            while True:
                yield self.cancelled.is_set()
        except GeneratorExit:
            return
        except BaseException as error:
            self.interruption = error
        yield True

    def cursor(self, *arguments: Any, **keywords: Any) -> Any:
        cursor = super().cursor(*arguments, **keywords)
        self._cursors.append(weakref.ref(cursor))
        return cursor

    def close(self) -> None:
        # An open cursor would keep the transaction and its lock, and a notebook keeps an interrupted call's variables.
        while self._cursors:
            if cursor := self._cursors.pop()():
                cursor.close()
        super().close()


def engine(path: Path, create: bool) -> sa.Engine:
    if sqlite3.sqlite_version_info < _LOWEST_VERSION:
        raise DatabaseError(
            f"gwcatdb needs SQLite {'.'.join(map(str, _LOWEST_VERSION))} or later, and this Python has "
            f"{sqlite3.sqlite_version}: use a Python with a newer one, such as conda-forge's, or use PostgreSQL."
        )

    def connect() -> Driver:
        # The rollback journal stays: write-ahead logging is unsafe on the network file systems of clusters.
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        uri = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}"
        # Threads take turns on a connection that is read ahead.
        driver = Driver(uri, uri=True, isolation_level=None, timeout=0, check_same_thread=False)
        driver.execute("PRAGMA foreign_keys = ON")
        return driver

    return sa.create_engine("sqlite://", poolclass=sa.NullPool, creator=connect)


@contextmanager
def reading(connection: sa.Connection, path: Path) -> Iterator[None]:
    with _interruptible(connection):
        # The file is not opened read-only, because SQLite must be free to undo a killed writer's work.
        connection.exec_driver_sql("PRAGMA query_only = ON")
        connection.exec_driver_sql("BEGIN")
        note = "Waiting for a writer to finish."
        _run_when_free(connection, path, "SELECT count(*) FROM sqlite_master", note, _QUIET_S, _PATIENCE_S)
        yield


@contextmanager
def writing(connection: sa.Connection, path: Path, waiting: str) -> Iterator[None]:
    with _interruptible(connection):
        _run_when_free(connection, path, "BEGIN IMMEDIATE", waiting, quiet_s=0, patience_s=math.inf)
        connection.exec_driver_sql(f"PRAGMA cache_size = -{_WRITER_CACHE_KIB}")
        yield
    note = "Waiting for a reader to finish. A program that keeps a query open on the file holds up writers."
    _run_when_free(connection, path, "COMMIT", note, _QUIET_S, _PATIENCE_S)


@contextmanager
def _interruptible(connection: sa.Connection) -> Iterator[None]:
    """Raise what stopped a statement, such as KeyboardInterrupt, in place of whatever was made of its failure."""
    driver: Any = connection.connection.driver_connection
    try:
        yield
    finally:
        if driver.interruption:
            raise driver.interruption from None


def _run_when_free(
    connection: sa.Connection, path: Path, statement: str, note: str, quiet_s: float, patience_s: float
) -> None:
    start, pause_s, is_noted = time.monotonic(), _FIRST_PAUSE_S, False
    while True:
        try:
            connection.exec_driver_sql(statement).close()
            return
        except sa.exc.OperationalError as error:
            waited_s = time.monotonic() - start
            if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY") or waited_s > patience_s:
                raise
        if waited_s >= quiet_s and not is_noted:
            _require_locks(path)
            log.warning(note, extra=AT_ONCE)
            is_noted = True
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)


def _require_locks(path: Path) -> None:
    """Raise an error if the file system gives no locks.

    SQLite takes a file system's "no locks available" for a lock that someone holds, so ask the system itself. Another
    process asks, because closing any handle on the file would drop this one's locks on it.
    """
    try:
        command = [sys.executable or "", "-I", "-S", "-c", _TRY_A_LOCK, os.fspath(path)]
        status = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode
    except OSError:
        return
    if status == errno.ENOLCK:
        error = sqlite3.OperationalError(os.strerror(status))
        # As SQLite names the other ways in which a file system refuses locks.
        error.sqlite_errorname = "SQLITE_IOERR_LOCK"
        raise error
