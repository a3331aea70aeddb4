"""The events and aliases of one timeline: the real sky (None), or a mock release (its id)."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.bulk import CHUNK_ROWS, insert_frame, read_frame
from gwcatdb.db.names import IS_RENAME, shown_name
from gwcatdb.db.tables import aliases, candidates, event_names, events, releases, retractions, revisions
from gwcatdb.db.tables.publications import list_retractions, listed_names


def load_events(connection: sa.Connection, timeline: int | None) -> pd.DataFrame:
    """Each event's `id`, current `name` and `gps_time`, in time order."""
    query = sa.select(*events.c["id", "gps_time"], shown_name().label("name"))
    query = query.where(events.c.mock_release_id == timeline)
    return read_frame(connection, query.order_by(events.c.gps_time, events.c.id))[["id", "name", "gps_time"]]


def load_other_names(connection: sa.Connection, timeline: int | None) -> pd.DataFrame:
    """The `name` and `event_id` of each alias, and of each name of an event that has shown several."""
    given = sa.select(*aliases.c["name", "event_id"]).where(aliases.c.mock_release_id == timeline)
    shown = sa.select(*event_names.c["name", "event_id"]).where(event_names.c.event_id.in_(_renamed(timeline)))
    return pd.concat([read_frame(connection, given), read_frame(connection, shown)], ignore_index=True)


def unsettled_events(connection: sa.Connection, timeline: int | None) -> set[int]:
    """The ids of events that may have a name which no longer binds: the renamed, and those of whatever is retracted."""
    retracted = sa.select(revisions.c.id).join(retractions).join(releases)
    retracted = retracted.where(~releases.c.is_mock if timeline is None else releases.c.id == timeline)
    held = sa.select(candidates.c.event_id).where(candidates.c.revision_id.in_(retracted))
    if timeline is not None:
        # A revision gives a mock's events their aliases alone.
        held = held.where(sa.exists().where(aliases.c.event_id == candidates.c.event_id))
    unsettled = {*connection.scalars(held), *connection.scalars(_renamed(timeline))}
    if timeline is None:
        is_retracted = listed_names.c.list_id.in_(sa.select(list_retractions.c.list_id))
        unsettled.update(connection.scalars(sa.select(listed_names.c.event_id).where(is_retracted)))
    return unsettled


def _renamed(timeline: int | None) -> sa.Select[Any]:
    own_timeline = sa.select(events.c.mock_release_id).where(events.c.id == event_names.c.event_id).scalar_subquery()
    return sa.select(event_names.c.event_id).where(IS_RENAME, own_timeline == timeline).correlate(None)


def add_events(
    connection: sa.Connection, timeline: int | None, new_events: pd.DataFrame, new_aliases: pd.DataFrame, change_id: int
) -> None:
    for table, frame in ((events, new_events), (aliases, new_aliases)):
        insert_frame(connection, table, frame.assign(mock_release_id=timeline, change_id=change_id))
    if len(new_events):
        # The new events have the highest ids, and the database copies their names sooner than it would be sent them.
        first_names = sa.select(*events.c["id", "name"], sa.literal(1), sa.false())
        first_names = first_names.where(events.c.id >= int(new_events["id"].min()))
        insert = event_names.insert().prefix_with("OR FAIL", dialect="sqlite")
        connection.execute(insert.from_select(["event_id", "name", "number", "is_chosen"], first_names))
    if connection.dialect.name == "postgresql" and len(new_events) >= CHUNK_ROWS:
        # Until it has statistics, the planner expects hundreds of names for each event, and look-ups are slow.
        connection.exec_driver_sql(f"ANALYZE {event_names.name}")


def add_renames(connection: sa.Connection, names: Mapping[int, str], change_id: int, chosen_for: int | None) -> None:
    """Store events' new names. `names` is by event id, and `chosen_for` is the event whose name a user chose."""
    if not names:
        return
    counts = Counter(connection.scalars(sa.select(event_names.c.event_id).where(IS_RENAME)))
    rows = [
        {"event_id": each, "number": counts[each] + 2, "name": name, "is_chosen": each == chosen_for}
        for each, name in names.items()
    ]
    connection.execute(event_names.insert().values(change_id=change_id), rows)
