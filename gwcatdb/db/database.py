"""Transactions: any number of readers, and one writer at a time."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa

from gwcatdb.db import schema
from gwcatdb.db.location import Location, locate
from gwcatdb.domain.errors import DatabaseError

log = logging.getLogger(__name__)

_CONNECT_TIMEOUT_S = 10
#: How long SQLite lets a reader wait for a commit, and a commit for the readers.
_BUSY_TIMEOUT_MS = 600_000
#: How long a commit waits for the readers before it says so.
_QUIET_WAIT_MS = 1000
_LOCK_POLL_S = 0.1
#: Until a writer's pages outgrow its cache, SQLite lets readers carry on.
_WRITER_CACHE_KIB = 400_000
_ADVISORY_LOCK = int.from_bytes(b"gwcatdb")
#: A server can be set to round the floats that it sends, which would change scores and checksums.
_ALL_DIGITS = "SET LOCAL extra_float_digits = 3"
_WAITING = "Waiting for another writer to finish."
_FIRST_STEP = "`gwcatdb curate` or `gwcatdb ingest` starts one; --db or GWCATDB_DB names another."


class Database:
    """A catalogue in SQLite or PostgreSQL. It holds no connection between transactions."""

    def __init__(self, target: str | os.PathLike[str] | None = None) -> None:
        self.location = locate(target)

    def __str__(self) -> str:
        return self.location.shown

    def exists(self) -> bool:
        """Whether anything has been stored here. A database that we cannot use raises an error."""
        if self._is_missing_file():
            return False
        with self._snapshot() as connection:
            return schema.require_current_or_empty(connection, str(self))

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A read-only transaction that sees one state throughout. It never creates the database."""
        if self._is_missing_file():
            raise DatabaseError(f"There is no database at {self}. {_FIRST_STEP}")
        with self._snapshot() as connection:
            if not schema.require_current_or_empty(connection, str(self)):
                raise DatabaseError(f"The database at {self} holds no catalogue yet. {_FIRST_STEP}")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction under the writer lock, which is stored whole or not at all."""
        with self.locked() as connection:
            if not schema.require_current_or_empty(connection, str(self)):
                schema.migrate(connection)
            yield connection

    @contextmanager
    def locked(self) -> Iterator[sa.Connection]:
        """As `writing`, but whatever the schema is. For migrations."""
        with self._connected(create=True) as connection:
            if self.location.path:
                _lock_sqlite(connection)
            else:
                _lock_postgresql(connection)
            yield connection
            if self.location.path:
                _commit_sqlite(connection)
            connection.commit()

    def _is_missing_file(self) -> bool:
        try:
            return self.location.path is not None and not self.location.path.exists()
        except OSError as error:
            raise DatabaseError(self._unreachable(error)) from None

    @contextmanager
    def _snapshot(self) -> Iterator[sa.Connection]:
        with self._connected(create=False) as connection:
            if self.location.path:
                # The file is not opened read-only, because SQLite must be free to undo a killed writer's work.
                connection.exec_driver_sql("PRAGMA query_only = ON")
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {_ALL_DIGITS}")
            yield connection

    @contextmanager
    def _connected(self, *, create: bool) -> Iterator[sa.Connection]:
        try:
            connection = _engine(self.location, create).connect()
        except (sa.exc.DBAPIError, sa.exc.ArgumentError, OSError) as error:
            raise DatabaseError(self._unreachable(error)) from None
        driver_error = connection.dialect.loaded_dbapi.Error
        try:
            with connection:
                yield connection
        except (sa.exc.DBAPIError, driver_error) as error:
            cause = getattr(error, "orig", error)
            if remedy := _remedy(cause):
                raise DatabaseError(f"The database at {self} failed: {first_line(cause)}. {remedy}") from None
            raise

    def _unreachable(self, error: Exception) -> str:
        remedy = (
            "Check that the path names a file, and that you may use it and its folder."
            if self.location.path
            else "Check that the server is running, that the database exists (`createdb` makes one), "
            "and the user name and password."
        )
        return f"Cannot open the database at {self}: {first_line(getattr(error, 'orig', error))}. {remedy}"


def first_line(error: BaseException) -> str:
    """A driver's message without its hints and its copy of the query."""
    return str(error).strip().partition("\n")[0].rstrip(".")


@lru_cache(maxsize=16)
def _engine(location: Location, create: bool) -> sa.Engine:
    """An engine keeps no connection, but is kept itself for the SQL that it has compiled."""
    url, path = location.url, location.path
    if path:
        return sa.create_engine(url, poolclass=sa.NullPool, creator=lambda: _open_sqlite(path, create))
    defaults = {"connect_timeout": str(_CONNECT_TIMEOUT_S), "client_encoding": "utf8"}
    return sa.create_engine(url.set(query={**defaults, **url.query}), poolclass=sa.NullPool)


def _open_sqlite(path: Path, create: bool) -> sqlite3.Connection:
    # The rollback journal stays: write-ahead logging is unsafe on the network file systems of clusters.
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode={'rwc' if create else 'rw'}",
        uri=True,
        isolation_level=None,
        timeout=_BUSY_TIMEOUT_MS / 1000,
    )
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


def _lock_sqlite(connection: sa.Connection) -> None:
    connection.exec_driver_sql("PRAGMA busy_timeout = 0")
    if not _unless_busy(connection, "BEGIN IMMEDIATE"):
        log.warning(_WAITING)
        while not _unless_busy(connection, "BEGIN IMMEDIATE"):
            time.sleep(_LOCK_POLL_S)
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
    connection.exec_driver_sql(f"PRAGMA cache_size = -{_WRITER_CACHE_KIB}")


def _commit_sqlite(connection: sa.Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_QUIET_WAIT_MS}")
    if not _unless_busy(connection, "COMMIT"):
        log.warning("Waiting for a reader to finish. A program that keeps a query open on the file holds up writers.")
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
        connection.exec_driver_sql("COMMIT")


def _unless_busy(connection: sa.Connection, statement: str) -> bool:
    try:
        connection.exec_driver_sql(statement)
    except sa.exc.OperationalError as error:
        if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            raise
        return False
    return True


def _lock_postgresql(connection: sa.Connection) -> None:
    # A writer must see what the one before it committed, whatever the server's default isolation is.
    connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_ALL_DIGITS}")
    if not connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_ADVISORY_LOCK))):
        log.warning(_WAITING)
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))


_UNCHANGED = "The step that was running stored nothing."
#: By the start of SQLite's error name or of PostgreSQL's SQLSTATE. What is not here is a bug of ours.
_REMEDIES = {
    ("SQLITE_NOTADB",): "It is not a gwcatdb database. Name another file with --db.",
    ("SQLITE_CORRUPT", "XX001", "XX002"): "It is damaged. Restore it from a backup.",
    ("SQLITE_FULL", "SQLITE_IOERR", "53", "58"): f"Check the disk and its free space. {_UNCHANGED}",
    ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM", "25006", "42501", "3F000"): (
        f"It is read-only, or you lack the permission. Ask for access, or use a copy. {_UNCHANGED}"
    ),
    ("SQLITE_BUSY", "55P03", "40"): f"Another program holds it. Close that, and try again. {_UNCHANGED}",
    ("08", "57"): "The connection was lost. Run the command again: a job is stored whole or not at all.",
}


def _remedy(error: BaseException) -> str | None:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    if code is None and type(error).__name__ == "OperationalError":
        # A connection that breaks gives no SQLSTATE, since no server is left to send one.
        code = "08"
    return next((remedy for starts, remedy in _REMEDIES.items() if (code or "").startswith(starts)), None)
