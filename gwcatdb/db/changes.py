"""The change log, and the numbering of new rows. The caller holds the writer lock."""

import getpass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.tables import changes


def next_id(connection: sa.Connection, table: sa.Table) -> int:
    return (connection.scalar(sa.select(sa.func.max(table.c.id))) or 0) + 1


def add_row(connection: sa.Connection, table: sa.Table, **values: Any) -> int:
    """Insert one row under the next id, and return that."""
    row_id = next_id(connection, table)
    connection.execute(table.insert().values(id=row_id, **values))
    return row_id


def log_change(connection: sa.Connection, verb: str, summary: str) -> int:
    """Append to the log, and return the change's place in the sequence."""
    now = datetime.now(UTC).replace(tzinfo=None)
    previous = connection.scalar(sa.select(changes.c.made_at).order_by(changes.c.id.desc()).limit(1))
    # Colleagues' clocks differ, and a time must still pick out one point in the sequence.
    made_at = max(now, previous or now)
    return add_row(connection, changes, made_at=made_at, user_name=_user_name(), verb=verb, summary=summary)


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run under an id that has no name.
        return "unknown"
