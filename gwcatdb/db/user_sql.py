"""A user's own query, which can read and nothing else."""

import re
import sqlite3
from contextlib import closing
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.database import first_line
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.rows import Rows

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_READING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}
_LOCKED_TABLES = "SELECT relname FROM pg_locks JOIN pg_class ON pg_class.oid = relation WHERE pid = pg_backend_pid()"
_READ_ONLY = (
    "`sql` runs one read-only query. The views are catalogue, event_triggers, score_history and current_scores."
)


def run_query(connection: sa.Connection, query: str) -> tuple[Rows, set[str]]:
    """Run the text as typed, in the caller's read-only transaction. Also gives the tables that it read."""
    driver: Any = connection.connection.driver_connection
    try:
        if connection.dialect.name == "sqlite":
            return _run_on_sqlite(driver, query)
        # A transaction holds a lock on each table that it has read, through a view or not.
        rows = _run_on_postgresql(driver, query)
        return rows, {name for (name,) in driver.execute(_LOCKED_TABLES)}
    except connection.dialect.loaded_dbapi.Error as error:
        raise InputError(f"The query failed: {first_line(error)}. {_READ_ONLY}") from None


def _run_on_sqlite(driver: sqlite3.Connection, query: str) -> tuple[Rows, set[str]]:
    tables = set()

    def authorize(action: int, subject: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ:
            tables.add(str(subject).lower())
        return _authorize(action, subject)

    # A read-only transaction alone would still allow ATTACH, and a PRAGMA that lifts it.
    driver.set_authorizer(authorize)
    try:
        with closing(driver.execute(query)) as cursor:
            return _fetch(cursor), tables
    finally:
        driver.set_authorizer(None)


def _authorize(action: int, subject: str | None) -> int:
    # SQLite asks to update its own schema table when it sets up a table-valued function such as json_each.
    is_set_up = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    is_listing = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _READING_PRAGMAS
    return sqlite3.SQLITE_OK if action in _READS or is_set_up or is_listing else sqlite3.SQLITE_DENY


def _run_on_postgresql(driver: Any, query: str) -> Rows:
    # Both ways take a single statement, so no COMMIT can end the read-only transaction. A named cursor
    # also takes nothing but a query, which shuts out COPY and DO.
    if re.match(r"\s*(explain|show)\b", query, re.IGNORECASE):
        return _fetch(driver.execute(query, prepare=True))
    with driver.cursor(name="user_query") as cursor:
        return _fetch(cursor.execute(query))


def _fetch(cursor: Any) -> Rows:
    if cursor.description is None:
        raise InputError(f"The query is empty. {_READ_ONLY}")
    return Rows(tuple(column[0] for column in cursor.description), cursor.fetchall())
