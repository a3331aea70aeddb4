"""Finding the event of each candidate, and of each name that GWOSC lists. Events never merge, split or change name.

Either joins the event that has one of its names, else the nearest within a window, else it founds one.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.changes import next_id
from gwcatdb.db.events import load_aliases, load_events
from gwcatdb.domain.content import Content
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Listing
from gwcatdb.domain.names import name_forms, name_from_time
from gwcatdb.domain.prose import listed
from gwcatdb.domain.runs import observing_run
from gwcatdb.jobs.ingest.candidates import SHARED_NAME_SPAN_S, by_significance
from gwcatdb.stats.clustering import NO_MATCH, pair_off


@dataclass(frozen=True)
class Timeline:
    """The stored `events` (id, name, gps_time, in time order) and `aliases` (name, event_id)."""

    events: pd.DataFrame
    aliases: pd.DataFrame
    mock_release: str | None
    next_event_id: int

    def ids_by_name(self) -> dict[str, int]:
        return _lookup(self.events, "name", "id") | _lookup(self.aliases, "name", "event_id")

    def times_by_name(self) -> dict[str, float]:
        times = _lookup(self.events, "id", "gps_time")
        return {name: times[event_id] for name, event_id in self.ids_by_name().items()}


def load_timeline(connection: sa.Connection, mock_id: int | None = None, mock_release: str | None = None) -> Timeline:
    """The real sky, or the timeline of the mock release with this id and name."""
    events, aliases = load_events(connection, mock_id), load_aliases(connection, mock_id)
    return Timeline(events, aliases, mock_release, next_id(connection, tables.events))


@dataclass(frozen=True)
class Matches:
    """The event id of each candidate or listing, and the rows to add."""

    event_ids: pd.Series
    new_events: pd.DataFrame
    new_aliases: pd.DataFrame


class _Matcher:
    """A timeline's events, with those that have been founded and the names that have been given since."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self.owners = timeline, timeline.ids_by_name()
        self._names, self._times = (_lookup(timeline.events, "id", column) for column in ("name", "gps_time"))
        self._stored_names = set(self.owners)

    def event_named(self, names: Iterable[str], gps_time: float, where: Callable[[], str]) -> int:
        """The one event that has any of these names, or NO_MATCH. It must lie near the time."""
        found = sorted({self.owners[name] for name in names if name in self.owners})
        if len(found) > 1:
            events = listed(self._names[event_id] for event_id in found)
            raise InputError(f"{where()}: the names are those of {events}. Events never merge: drop a name.")
        if found and (gap_s := abs(self._times[found[0]] - gps_time)) > SHARED_NAME_SPAN_S:
            raise InputError(
                f"{where()}: the name or alias is that of {self._names[found[0]]}, which is {gap_s:,.1f} s away. "
                "Correct it, or the time."
            )
        return found[0] if found else NO_MATCH

    def add_names(self, event_id: int, names: Iterable[str]) -> None:
        for name in names:
            self.owners.setdefault(name, event_id)

    def add_event(self, event_id: int, name: str, gps_time: float) -> None:
        self._names[event_id], self._times[event_id] = name, gps_time
        self.add_names(event_id, name_forms(name))

    def matches(self, event_ids: pd.Series) -> Matches:
        ids = list(self._names)[len(self._timeline.events) :]
        names, times = ([known[event_id] for event_id in ids] for known in (self._names, self._times))
        runs = [None if self._timeline.mock_release else observing_run(time) for time in times]
        new_events = pd.DataFrame({"id": ids, "name": names, "gps_time": times, "observing_run": runs})
        aliases = [
            (name, event_id)
            for name, event_id in self.owners.items()
            if name not in self._stored_names and name != self._names[event_id]
        ]
        return Matches(event_ids, new_events, pd.DataFrame(aliases, columns=["name", "event_id"]))


def match_events(content: Content, timeline: Timeline) -> Matches:
    """No two candidates of a release get the same event."""
    times, matcher = content.candidates["gps_time"].to_numpy(), _Matcher(timeline)
    given_names, all_names = _given_names(content.triggers)

    event_ids = np.full(len(times), NO_MATCH)
    claimants: dict[object, int] = {}
    for candidate, names in all_names.items():
        event_id = matcher.event_named(names, times[candidate], partial(content.places_of, [candidate]))
        event_ids[candidate] = event_id
        for key in (*names, *({event_id} - {NO_MATCH})):
            if claimants.setdefault(key, candidate) != candidate:
                raise InputError(
                    f"{content.places_of([claimants[key], candidate])}: these are separate candidates, but their "
                    "names are those of one event. Correct a name."
                )

    free = timeline.events[~timeline.events["id"].isin(event_ids)]
    unmatched = np.flatnonzero(event_ids == NO_MATCH)
    nearby = pair_off(times[unmatched], free["gps_time"].to_numpy())
    event_ids[unmatched[nearby != NO_MATCH]] = free["id"].to_numpy()[nearby[nearby != NO_MATCH]]

    founders = np.flatnonzero(event_ids == NO_MATCH)
    event_ids[founders] = timeline.next_event_id + np.arange(len(founders))
    for candidate, names in all_names.items():
        matcher.add_names(int(event_ids[candidate]), names)
    for candidate in founders.tolist():
        event_id, time = event_ids.item(candidate), times.item(candidate)
        name = given_names.get(candidate) if timeline.mock_release is None else None
        name = name or _unclaimed_name(time, timeline.mock_release, event_id, matcher.owners)
        matcher.add_event(event_id, name, time)
    return matcher.matches(pd.Series(event_ids))


def match_listings(gps_times: Mapping[Listing, float], timeline: Timeline) -> Matches:
    """Listings are taken in turn, since several may be of one event: its versions, in any catalogue."""
    matcher, event_ids, new_ids = _Matcher(timeline), [], count(timeline.next_event_id)
    ids, times = timeline.events["id"].tolist(), timeline.events["gps_time"].to_numpy()
    for listing, time in gps_times.items():
        names = [form for name in (listing.name, *listing.aliases) for form in name_forms(name)]
        event_id = matcher.event_named(names, time, partial(str, listing.where))
        if event_id == NO_MATCH and (nearby := pair_off(np.array([time]), times)[0]) != NO_MATCH:
            event_id = ids[nearby]
        elif event_id == NO_MATCH:
            event_id, place = next(new_ids), np.searchsorted(times, time)
            matcher.add_event(event_id, listing.name, time)
            ids.insert(place, event_id)
            times = np.insert(times, place, time)
        matcher.add_names(event_id, names)
        event_ids.append(event_id)
    return matcher.matches(pd.Series(event_ids))


def _lookup(frame: pd.DataFrame, key: str, value: str) -> dict[Any, Any]:
    return dict(zip(frame[key].tolist(), frame[value].tolist(), strict=True))


def _given_names(triggers: pd.DataFrame) -> tuple[dict[int, str], dict[int, set[str]]]:
    """By candidate: the name that its lowest-FAR named trigger gives, and every form of every name."""
    named = by_significance(triggers[triggers["name"].notna() | triggers["alias"].notna()])
    first: dict[int, str] = {}
    every: dict[int, set[str]] = {}
    for column in ("name", "alias"):
        rows = named[["candidate", column]].dropna().drop_duplicates()
        for candidate, name in rows.itertuples(index=False):
            every.setdefault(candidate, set()).update(name_forms(name))
            if column == "name":
                first.setdefault(candidate, name)
    return first, {candidate: every[candidate] for candidate in sorted(every)}


def _unclaimed_name(time: float, mock_release: str | None, event_id: int, owners: dict[str, int]) -> str:
    # An event can hold a neighbouring second's name. As at GWOSC (151012.2), the later one gets a number.
    ordinal = 1
    while owners.get(name := name_from_time(time, mock_release, ordinal), event_id) != event_id:
        ordinal += 1
    return name
