"""A user's own query, which can read and nothing else."""

import re
import sqlite3
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from threading import Event
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.database import first_line
from gwcatdb.db.sql_parameters import Bound, bind, missing_remedy
from gwcatdb.db.sqlite import Driver
from gwcatdb.db.views import view_names
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rows import Rows

BATCH_ROWS = 5000

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_READING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}
_READ_ONLY = f"`sql` runs one read-only query. The views are {listed(view_names())}."


def run_query(
    connection: sa.Connection, query: str, cancelled: Event, parameters: Mapping[str, object] | None = None
) -> Generator[Rows, None, None]:
    """Run the text in the caller's read-only transaction: as typed, if there are no parameters.

    Gives batches of rows. The last, and no other, has fewer than BATCH_ROWS.
    On SQLite, another thread can stop the query by setting `cancelled`.
    """
    driver: Any = connection.connection.driver_connection
    is_sqlite = connection.dialect.name == "sqlite"
    bound = bind(query, parameters, is_sqlite=is_sqlite)
    running = _run_on_sqlite(driver, bound, cancelled) if is_sqlite else _run_on_postgresql(driver, bound)
    try:
        with running as cursor:
            if cursor.description is None:
                raise InputError(f"The query is empty. {_READ_ONLY}")
            columns = tuple(column[0] for column in cursor.description)
            while len(values := cursor.fetchmany(BATCH_ROWS)) == BATCH_ROWS:
                yield Rows(columns, values)
            yield Rows(columns, values)
    except connection.dialect.loaded_dbapi.Error as error:
        if not is_sqlite and driver.broken:
            raise
        remedy = missing_remedy(query, parameters or {}, is_sqlite=is_sqlite) or _READ_ONLY
        raise InputError(f"The query failed: {first_line(error)}. {remedy}") from None


@contextmanager
def _run_on_sqlite(driver: Driver, query: Bound, cancelled: Event) -> Iterator[Any]:
    driver.cancelled = cancelled
    # A read-only transaction alone would still allow ATTACH, and a PRAGMA that lifts it.
    driver.set_authorizer(_authorize)
    try:
        with closing(driver.cursor()) as cursor:
            yield cursor.execute(query.text, query.values or ())
    finally:
        driver.set_authorizer(None)


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    # SQLite asks to update its own schema table when it sets up a table-valued function such as json_each.
    is_set_up = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    is_listing = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _READING_PRAGMAS
    return sqlite3.SQLITE_OK if action in _READS or is_set_up or is_listing else sqlite3.SQLITE_DENY


@contextmanager
def _run_on_postgresql(driver: Any, query: Bound) -> Iterator[Any]:
    # The planner overrates the views' many subqueries, and would spend seconds compiling a query of a few rows.
    driver.execute("SET LOCAL jit = off")
    # Both ways take a single statement, so no COMMIT can end the read-only transaction. A named cursor
    # also takes nothing but a query, which shuts out COPY and DO, and leaves the rows on the server until asked.
    if re.match(r"\s*(explain|show)\b", query.text, re.IGNORECASE):
        with driver.pipeline():
            cursor = driver.execute(*query)
        yield cursor
    else:
        with driver.cursor(name="user_query") as cursor:
            yield cursor.execute(*query)
