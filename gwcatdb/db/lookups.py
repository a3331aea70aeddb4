"""Look-ups about single events, as plain records. Nothing here loads pandas."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.tables import aliases, events
from gwcatdb.domain.records import Event

_NEIGHBOURS = 20
#: Keeps a query within the databases' limits on parameters.
_IDS_PER_QUERY = 500


def events_named(connection: sa.Connection, name: str) -> list[Event]:
    """The events with this name or alias: at most one real, and one for each mock."""
    by_name = sa.select(events.c.id).where(events.c.name == name)
    by_alias = sa.select(aliases.c.event_id).where(aliases.c.name == name)
    return _events(connection, events.c.id.in_(by_name.union(by_alias)))


def real_events_near(connection: sa.Connection, gps_time: float, window_s: float) -> list[Event]:
    near = events.c.gps_time.between(gps_time - window_s, gps_time + window_s)
    return _events(connection, events.c.mock_release_id.is_(None) & near)


def names_around(connection: sa.Connection, name: str) -> list[str]:
    """Names and aliases that sort near `name`, and all the real ones: the pool for a suggestion."""
    queries = []
    for table in (events, aliases):
        names = sa.select(table.c.name)
        queries += [
            names.where(table.c.mock_release_id.is_(None)),
            names.where(table.c.name >= name).order_by(table.c.name).limit(_NEIGHBOURS),
            names.where(table.c.name < name).order_by(table.c.name.desc()).limit(_NEIGHBOURS),
        ]
    return [found for query in queries for found in connection.scalars(query)]


def view_records(connection: sa.Connection, view: str, event_ids: Iterable[int]) -> list[dict[str, Any]]:
    """These events' rows in `event_triggers` or `score_history`, in no particular order."""
    ids, event_id = list(event_ids), sa.column("event_id", sa.BigInteger)
    query = sa.select(sa.text("*")).select_from(sa.table(view))
    return [
        dict(row)
        for start in range(0, len(ids), _IDS_PER_QUERY)
        for row in connection.execute(query.where(event_id.in_(ids[start : start + _IDS_PER_QUERY]))).mappings()
    ]


def _events(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[Event]:
    rows = connection.execute(events.select().where(condition).order_by(events.c.id))
    return [Event(row.id, row.name, row.gps_time, row.mock_release_id) for row in rows]
