"""The change log, and the numbering of new rows. A caller that adds a row holds the writer lock."""

import getpass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.tables import changes
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.records import AsOf, Change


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
    # Colleagues' clocks differ, and each change must still have a time of its own, in the order of the sequence.
    made_at = max(now, previous + timedelta(microseconds=1)) if previous else now
    return add_row(connection, changes, made_at=made_at, user_name=user_name(), verb=verb, summary=summary)


def resolve_as_of(connection: sa.Connection, as_of: AsOf) -> int:
    """The last change at a time, which is UTC unless it has a zone; or the change with this number; or the newest."""
    if as_of is None:
        return next_id(connection, changes) - 1
    # Listings print whole seconds, and a time copied from one must include the change that it stood beside.
    if found := _last_change(connection, as_of, "--as-of", takes_whole_second=True):
        return found
    raise InputError(f"Nothing had been stored by {as_of}. `gwcatdb log` lists the changes, with their times in UTC.")


def resolve_since(connection: sa.Connection, since: AsOf) -> int:
    """The last change that is not after a time or a change's number, or zero if every change is."""
    return (
        0
        if since is None or str(since).strip() == "0"
        else _last_change(connection, since, "--since", takes_whole_second=False)
    )


def _last_change(connection: sa.Connection, moment: AsOf, option: str, *, takes_whole_second: bool) -> int:
    text, newest = str(moment).strip(), next_id(connection, changes) - 1
    if text.isdecimal():
        if not 1 <= int(text) <= newest:
            raise InputError(f"There is no change {text}: the log runs from 1 to {newest}. `gwcatdb log` lists it.")
        return int(text)
    try:
        time = datetime.fromisoformat(text.upper().removesuffix("UTC").strip())
        time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
        end = time + (
            timedelta(seconds=1) if takes_whole_second and not time.microsecond else timedelta(microseconds=1)
        )
    except (ValueError, OverflowError):
        raise InputError(
            f"{option} takes a change's number or a time such as 2026-03-01T12:00, and '{text}' is neither."
        ) from None
    return connection.scalar(sa.select(sa.func.max(changes.c.id)).where(changes.c.made_at < end)) or 0


def load_change(connection: sa.Connection, change_id: int) -> Change:
    return Change(**connection.execute(sa.select(changes).where(changes.c.id == change_id)).one()._asdict())


def load_changes(connection: sa.Connection, last_change: int) -> list[Change]:
    """The log up to a change, oldest first."""
    query = changes.select().where(changes.c.id <= last_change).order_by(changes.c.id)
    return [Change(*row) for row in connection.execute(query)]


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run under an id that has no name.
        return "unknown"
