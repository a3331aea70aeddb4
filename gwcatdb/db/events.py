"""The events and aliases of one timeline: the real sky (None), or a mock release (its id)."""

from collections.abc import Iterable

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.bulk import insert_frame, read_frame
from gwcatdb.db.tables import aliases, events, gwosc_listings


def load_events(connection: sa.Connection, timeline: int | None) -> pd.DataFrame:
    """`id`, `name` and `gps_time`, in time order."""
    query = sa.select(*events.c["id", "name", "gps_time"]).where(events.c.mock_release_id == timeline)
    return read_frame(connection, query.order_by(events.c.gps_time, events.c.id))


def load_aliases(connection: sa.Connection, timeline: int | None) -> pd.DataFrame:
    """`name` and `event_id`."""
    query = sa.select(*aliases.c["name", "event_id"]).where(aliases.c.mock_release_id == timeline)
    return read_frame(connection, query)


def add_events(
    connection: sa.Connection, timeline: int | None, new_events: pd.DataFrame, new_aliases: pd.DataFrame, change_id: int
) -> None:
    for table, frame in ((events, new_events), (aliases, new_aliases)):
        insert_frame(connection, table, frame.assign(mock_release_id=timeline, change_id=change_id))


def load_gwosc_listings(
    connection: sa.Connection, event_ids: Iterable[int], last_change: int
) -> dict[int, tuple[str, str, int]]:
    """The name, catalogue and version of each event's highest version at GWOSC, for those that it lists."""
    listings, wanted = gwosc_listings.c, set(event_ids)
    query = sa.select(*listings["event_id", "name", "catalogue", "version"]).where(listings.change_id <= last_change)
    rows = connection.execute(query.order_by(listings.version, listings.catalogue))
    return {row.event_id: (row.name, row.catalogue, row.version) for row in rows if row.event_id in wanted}
