"""Connections to a PostgreSQL server, and the writer lock there.

Nothing outlasts a transaction, so a pooler such as PgBouncer may give each one to another session. On Ctrl-C the driver
itself cancels the statement that is running or waiting.
"""

import logging

import sqlalchemy as sa

from gwcatdb.domain.errors import DatabaseError
from gwcatdb.progress import AT_ONCE

log = logging.getLogger(__name__)

#: Earlier versions cannot run the migrations.
_LOWEST_VERSION = 11
_CONNECT_TIMEOUT_S = 10
_ADVISORY_LOCK = int.from_bytes(b"gwcatdb")
#: A server can be set to round the floats that it sends, which would change scores and checksums.
_ALL_DIGITS = "SET LOCAL extra_float_digits = 3"


def engine(url: sa.URL) -> sa.Engine:
    # In UTF-8 any text reaches the server, which says so if its own encoding cannot hold it.
    query = {"connect_timeout": str(_CONNECT_TIMEOUT_S), **url.query, "client_encoding": "utf8"}
    # A prepared statement would stay in a pooler's session, and clash with the next client's.
    return sa.create_engine(url.set(query=query), poolclass=sa.NullPool, connect_args={"prepare_threshold": None})


def require_version(connection: sa.Connection) -> None:
    version = connection.dialect.server_version_info or ()
    if version < (_LOWEST_VERSION,):
        raise DatabaseError(
            f"gwcatdb needs PostgreSQL {_LOWEST_VERSION} or later, and this server has "
            f"{'.'.join(map(str, version))}: use a newer server, or use SQLite."
        )


def begin_reading(connection: sa.Connection) -> None:
    connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {_ALL_DIGITS}")


def begin_writing(connection: sa.Connection, waiting: str) -> None:
    # A writer must see what the one before it committed, whatever the server's default isolation is.
    connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_ALL_DIGITS}")
    if not connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_ADVISORY_LOCK))):
        log.warning(waiting, extra=AT_ONCE)
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
