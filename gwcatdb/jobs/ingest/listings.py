"""Taking in the names that GWOSC gives to events."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.changes import log_change, next_id
from gwcatdb.db.database import Database
from gwcatdb.db.events import add_events, load_aliases, load_events
from gwcatdb.db.publications import add_gwosc_listings, stored_gwosc_listings
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery, Listing
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS
from gwcatdb.domain.names import gps_time_of_name, name_forms
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.runs import observing_run
from gwcatdb.jobs.ingest.candidates import NAME_TOLERANCE_S, SHARED_NAME_SPAN_S
from gwcatdb.stats.clustering import WINDOW_S

WHY_UNSCORED = (
    "It cannot be scored: it has no search's own FAR and SNR, and GWOSC's headline figures mix several analyses. "
    "`gwcatdb fetch CATALOGUE` downloads each search's figures."
)


@dataclass(frozen=True)
class NamesSummary:
    """What a list with no triggers added. It makes no release."""

    n_listed: int
    n_new_events: int
    n_new_aliases: int

    def __str__(self) -> str:
        return (
            f"The list names {counted(self.n_listed, 'event')}. New events: {self.n_new_events:,}. "
            f"New aliases: {self.n_new_aliases:,}. No release was made.\n{WHY_UNSCORED}"
        )


def ingest_names(database: Database, delivery: Delivery) -> NamesSummary:
    # Faults in the list itself are found before a database is made for it.
    _Sky({}, {}, 1).take(delivery.listings)
    files = listed(source.file_name for source in delivery.sources)
    with database.writing() as connection:
        return store_listings(
            connection, delivery.listings, lambda: log_change(connection, "ingest", f"names in {files}")
        )


def store_listings(connection: sa.Connection, listings: Sequence[Listing], change: Callable[[], int]) -> NamesSummary:
    """Give each listing its event on the real sky. `change` is called, once, only if there is something to write."""
    events, aliases = load_events(connection, None), load_aliases(connection, None)
    owners = dict(zip(events["name"], events["id"], strict=True))
    owners.update(zip(aliases["name"], aliases["event_id"], strict=True))
    sky = _Sky(owners, dict(zip(events["id"], events["gps_time"], strict=True)), next_id(connection, tables.events))
    event_ids = sky.take(listings)
    stored, change = stored_gwosc_listings(connection), cache(change)
    rows = {
        key: listing.name
        for event_id, listing in zip(event_ids, listings, strict=True)
        if listing.catalogue and listing.version is not None
        if (key := (event_id, listing.catalogue, listing.version)) not in stored
    }
    if sky.new_events or sky.new_aliases:
        new_events = pd.DataFrame(sky.new_events, columns=["id", "name", "gps_time", "observing_run"])
        add_events(connection, None, new_events, pd.DataFrame(sky.new_aliases, columns=["name", "event_id"]), change())
    if rows:
        add_gwosc_listings(connection, rows, change())
    return NamesSummary(len(set(event_ids)), len(sky.new_events), len(sky.new_aliases))


class _Sky:
    """A listing joins the event that has one of its names, else the nearest within a window, else it founds one."""

    def __init__(self, owners: dict[str, int], times: dict[int, float], next_event_id: int) -> None:
        self._owners, self._times, self._next_id = owners, times, next_event_id
        self._in_order = sorted((time, event_id) for event_id, time in times.items())
        self.new_events: list[tuple[int, str, float, str | None]] = []
        self.new_aliases: list[tuple[str, int]] = []

    def take(self, listings: Sequence[Listing]) -> list[int]:
        # The highest version comes first, so that a new event gets its latest name and time.
        ordered = sorted(dict.fromkeys(listings), key=lambda listing: (-(listing.version or 0), listing.name))
        event_ids = {listing: self._take(listing) for listing in ordered}
        return [event_ids[listing] for listing in listings]

    def _take(self, listing: Listing) -> int:
        names = list(dict.fromkeys(form for name in (listing.name, *listing.aliases) for form in name_forms(name)))
        found = {self._owners[name] for name in names if name in self._owners}
        if len(found) > 1:
            raise InputError(f"{listing.where}: {listed(names)} are names of separate events. Events never merge.")
        time = _time_of(listing)
        if found:
            event_id = found.pop()
            if (gap_s := abs(self._times[event_id] - time)) > SHARED_NAME_SPAN_S:
                raise InputError(f"{listing.where}: {listing.name} names an event {gap_s:,.1f} s away. Correct it.")
        else:
            event_id = self._nearest(time) or self._found(listing.name, time)
        for name in names:
            if name not in self._owners:
                self._owners[name] = event_id
                self.new_aliases.append((name, event_id))
        return event_id

    def _nearest(self, time: float) -> int | None:
        position = bisect.bisect(self._in_order, (time, 0))
        near = [
            (abs(other - time), event_id) for other, event_id in self._in_order[max(position - 1, 0) : position + 1]
        ]
        return min(near)[1] if near and min(near)[0] <= WINDOW_S else None

    def _found(self, name: str, time: float) -> int:
        event_id = self._next_id + len(self.new_events)
        self._owners[name], self._times[event_id] = event_id, time
        bisect.insort(self._in_order, (time, event_id))
        self.new_events.append((event_id, name, time, observing_run(time)))
        return event_id


def _time_of(listing: Listing) -> float:
    try:
        stated = gps_time_of_name(listing.name)
    except ValueError as error:
        raise InputError(f"{listing.where}: {listing.name} is no possible time ({error}). Correct it.") from None
    time = stated if listing.gps_time is None else listing.gps_time
    if time is None or not EARLIEST_GPS <= time < LATEST_GPS:
        raise InputError(f"{listing.where}: {listing.name} needs a GPS time between the years 2000 and 2099.")
    if stated is not None and abs(time - int(stated)) > NAME_TOLERANCE_S:
        raise InputError(
            f"{listing.where}: the name {listing.name} is more than {NAME_TOLERANCE_S:g} s from its time, "
            f"GPS {time}. Correct one of them."
        )
    return time
