"""Rename: give an event another name, by a user's choice or because whatever named it is retracted."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.find import find_event
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.lookups import events_named
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.gps import utc_stamp
from gwcatdb.domain.names import check_new_name, gps_time_of_name, is_gw_name, spellings, stated_stamp, tidy_event_name
from gwcatdb.domain.naming import PENDING, Claim, Role
from gwcatdb.domain.records import Event
from gwcatdb.domain.result import Result
from gwcatdb.ingest.candidates import NAME_TOLERANCE_S
from gwcatdb.ingest.event_names import Draft, Timeline, load_timeline, store_matches

_NO_CANDIDATES = pd.Series(dtype="int64")


@dataclass(frozen=True, repr=False)
class Renamed(Result):
    """An event's old name and its new one. `change` is None where the event had that name already."""

    old_name: str
    name: str
    change: int | None

    def __str__(self) -> str:
        if self.change is None:
            return f"{self.name} already has that name."
        return f"{self.old_name} is now {self.name} (change {self.change}). The old name still finds it."


def rename(database: Database, reference: str | float, new_name: str) -> Renamed:
    check_new_name("event", name := tidy_event_name(new_name))
    # Found before the lock too, so that no database is made for a slip.
    with database.reading() as connection:
        find_event(connection, reference)
    with database.writing() as connection:
        registry = load_registry(connection)
        event = find_event(connection, reference)
        if event.name == name:
            return Renamed(name, name, None)
        mock = next((each.release for each in registry.revisions if each.release_id == event.mock_release_id), None)
        timeline = load_timeline(connection, event.mock_release_id, mock)
        draft = Draft(timeline)
        _check_form(event, name, timeline)
        _require_free(event, name, draft, events_named(connection, name, registry.last_change))
        draft.claim(event.id, [Claim(name, Role.CHOICE, PENDING)])
        change_id = log_change(connection, "rename", f"{event.name} to {name}")
        store_matches(connection, event.mock_release_id, draft.matches(_NO_CANDIDATES), change_id, event.id)
    return Renamed(event.name, name, change_id)


def rename_after_retraction(connection: sa.Connection, event_ids: Iterable[int], change_id: int) -> None:
    """Take from these real events each name whose givers are all retracted, where one that stands gives another."""
    draft = Draft(load_timeline(connection))
    for event_id in event_ids:
        draft.claim(event_id, [])
    store_matches(connection, None, draft.matches(_NO_CANDIDATES), change_id)


def _check_form(event: Event, name: str, timeline: Timeline) -> None:
    if name.replace(".", "", 1).isdecimal():
        raise InputError(f"The event name {name} could be taken for a GPS time or a row's number. Choose another name.")
    if event.mock_release_id is not None and (name.startswith("GW") or is_gw_name(name)):
        raise RefusedError(
            f"{event.name} is in a mock, and a name that begins with GW would pass it off as real. Choose another name."
        )
    # An event's own time can be further from one of its names than that of the trigger which brought the name.
    if (stamp := stated_stamp(name)) is None or (name, event.id) in timeline.stored_names():
        return
    own = utc_stamp(event.gps_time)
    try:
        time = gps_time_of_name(stamp)
    except ValueError as error:
        raise InputError(f"The name {name} is not a possible date and time ({error}). Correct it.") from None
    if not own.startswith(stamp) if time is None else abs(event.gps_time - int(time)) > NAME_TOLERANCE_S:
        raise InputError(
            f"The name {name} is more than {NAME_TOLERANCE_S:g} s from the time of {event.name}, GPS "
            f"{event.gps_time:.3f}, which is {own} in UTC. Correct the name."
        )


def _require_free(event: Event, name: str, draft: Draft, namesakes: list[Event]) -> None:
    """`namesakes` has the event that the name means on each timeline."""
    if taken := [form for form in spellings(name) if draft.owner(form) not in (None, event.id)]:
        owner = draft.label(draft.owner(taken[0]) or 0)
        whose = "another event's name" if owner == name else f"a name of {owner}"
        raise RefusedError(f"{name} is {whose}, and events never merge. Choose another name.{draft.how_to_free(taken)}")
    for other in namesakes:
        # The real sky comes first in a look-up, so a mock's event could not be found by a real one's alias.
        if other.mock_release_id != event.mock_release_id and (other.name == name or other.mock_release_id is None):
            where = "the real sky" if other.mock_release_id is None else "a mock"
            raise RefusedError(f"{name} already means {other.name}, in {where}. Choose another name.")
