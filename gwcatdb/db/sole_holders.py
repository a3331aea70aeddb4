"""Looking up many names at once. Nothing here loads pandas."""

from collections.abc import Iterable

import sqlalchemy as sa

from gwcatdb.db.batches import records_by_key
from gwcatdb.db.names import holders, shown_name
from gwcatdb.db.tables import events
from gwcatdb.domain.records import Event
from gwcatdb.domain.rows import grouped


def sole_holders(connection: sa.Connection, names: Iterable[str], last_change: int) -> dict[str, Event]:
    """For each of these names that only one event has ever had, that event, which is all that `events_named` gives."""
    held = grouped(holders(connection, names, last_change), "name")
    ids = {name: own[0]["event_id"] for name, own in held.items() if len(own) == 1}
    query = sa.select(events.c.id, shown_name(last_change).label("name"), *events.c["gps_time", "mock_release_id"])
    records = records_by_key(connection, query.where(events.c.change_id <= last_change), events.c.id, ids.values())
    found = {record["id"]: Event(**record) for record in records}
    return {name: found[event_id] for name, event_id in ids.items() if event_id in found}
