"""One timeline's events and the names that bind to them, and what new claims and retractions make of those."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.changes import next_id, resolve_as_of
from gwcatdb.db.events import add_events, add_renames, load_events, load_other_names, unsettled_events
from gwcatdb.db.names import load_namings
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import LONGEST_NAME, is_superevent_id, name_forms, name_from_time, with_free_ordinal
from gwcatdb.domain.naming import PENDING, Claim, Naming, Role
from gwcatdb.domain.prose import command, counted, listed
from gwcatdb.domain.runs import observing_run
from gwcatdb.ingest.candidates import SHARED_NAME_SPAN_S
from gwcatdb.ingest.clustering import NO_MATCH

log = logging.getLogger(__name__)

_MOST_NOTED = 10


@dataclass(frozen=True)
class Timeline:
    """The events that a candidate can join: the real sky's, or one mock's.

    `events` has the stored ones (id, current name, gps_time), in time order, and `aliases` all their other names (name,
    event_id). Only an `unsettled` event, one that was renamed or that a retracted revision or list holds, can have a
    name that no longer binds. `namings` reads how events got their names, in the timeline's own transaction.
    """

    events: pd.DataFrame
    aliases: pd.DataFrame
    mock_release: str | None
    next_event_id: int
    unsettled: Collection[int] = ()
    namings: Callable[[Iterable[int]], dict[int, Naming]] = lambda _: {}

    def stored_names(self) -> Iterable[tuple[str, int]]:
        yield from _pairs(self.events, "name", "id")
        yield from _pairs(self.aliases, "name", "event_id")

    def ids_by_name(self) -> dict[str, int]:
        """The id of the event that each name binds to."""
        namings = self.namings(self.unsettled)
        return {name: each for name, each in self.stored_names() if each not in namings or namings[each].binding(name)}

    def times_by_name(self) -> dict[str, float]:
        times = dict(_pairs(self.events, "id", "gps_time"))
        return {name: times[event_id] for name, event_id in self.ids_by_name().items()}


def load_timeline(connection: sa.Connection, mock_id: int | None = None, mock_release: str | None = None) -> Timeline:
    """The real sky, or the timeline of the mock release with this id and name."""
    return Timeline(
        load_events(connection, mock_id),
        load_other_names(connection, mock_id),
        mock_release,
        next_id(connection, tables.events),
        unsettled_events(connection, mock_id),
        partial(load_namings, connection, last_change=resolve_as_of(connection, None)),
    )


@dataclass(frozen=True)
class Matches:
    """The event id of each candidate or listing, and the rows to add.

    `new_names` is by the id of each stored event that gets one, and `renamed` has the same by its old name.
    """

    event_ids: pd.Series
    new_events: pd.DataFrame
    new_aliases: pd.DataFrame
    new_names: dict[int, str]
    renamed: dict[str, str]


def store_matches(
    connection: sa.Connection, timeline_id: int | None, matches: Matches, change_id: int, chosen_for: int | None = None
) -> None:
    """Store the new events, aliases and renames.

    `chosen_for` is the event that a user has renamed. Any other rename gets a note.
    """
    add_events(connection, timeline_id, matches.new_events, matches.new_aliases, change_id)
    add_renames(connection, matches.new_names, change_id, chosen_for)
    others = {name for event_id, name in matches.new_names.items() if event_id != chosen_for}
    if moves := [f"{old} to {new}" for old, new in matches.renamed.items() if new in others]:
        log.warning("This renames %s: %s.", counted(len(moves), "event"), listed(moves, most=_MOST_NOTED))


class Draft:
    """A timeline, with the events that have been founded and the names that have been claimed since."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._stored_owners = timeline, timeline.ids_by_name()
        self._owners = dict(self._stored_owners)
        self._shown, self._times = (dict(_pairs(timeline.events, "id", column)) for column in ("name", "gps_time"))
        self._founded_times: list[float] = []
        self._claims: dict[int, list[Claim]] = {}

    def owner(self, name: str) -> int | None:
        return self._owners.get(name)

    def event_named(self, names: Sequence[str], gps_time: float, where: Callable[[], str]) -> int:
        """The one event that any of these names binds to, or NO_MATCH. It must lie near the time."""
        for name in names:
            if len(name) > LONGEST_NAME and name not in self._owners:
                raise InputError(
                    f"{where()}: the name or alias that begins {name[:30]!r} has {len(name):,} characters, and at most "
                    f"{LONGEST_NAME} are allowed. Shorten it, or check that the column holds names."
                )
        found = sorted({self._owners[name] for name in names if name in self._owners})
        if len(found) > 1:
            raise InputError(
                f"{where()}: the names are those of {listed(map(self.label, found))}. Events never merge: drop a name."
                + self.how_to_free(names)
            )
        if found and (gap_s := abs(self._time(found[0]) - gps_time)) > SHARED_NAME_SPAN_S:
            raise InputError(
                f"{where()}: the name or alias is that of {self.label(found[0])}, which is {gap_s:,.1f} s away. "
                f"Correct it, or the time.{self.how_to_free(names)}"
            )
        return found[0] if found else NO_MATCH

    def how_to_free(self, names: Iterable[str]) -> str:
        """For the end of a refusal: where each stored one of these names came from, and the lines that free it."""
        # A name's short and long forms are freed together.
        distinct = dict.fromkeys(min(name_forms(name)) for name in names)
        owners = {name: self._stored_owners[name] for name in distinct if name in self._stored_owners}
        namings = self._timeline.namings(owners.values())
        return "".join(_how_to_free(name, namings[event_id]) for name, event_id in owners.items())

    def found(self, gps_times: Sequence[float]) -> int:
        """Found an event at each time. Returns the id of the first, which the others' follow."""
        first_id = self._timeline.next_event_id + len(self._founded_times)
        self._founded_times += gps_times
        return first_id

    def _time(self, event_id: int) -> float:
        position = event_id - self._timeline.next_event_id
        return self._times[event_id] if position < 0 else self._founded_times[position]

    def claim(self, event_id: int, claims: Sequence[Claim]) -> None:
        self._claims.setdefault(event_id, []).extend(claims)
        for claim in claims:
            for form in claim.forms:
                self._owners[form] = event_id

    def hold(self, event_id: int, gps_time: float) -> None:
        """Record a candidate of a stored event, after any claims of its own."""
        claims = self._claims.setdefault(event_id, [])
        if self._timeline.mock_release is None and all(claim.role is not Role.NAME for claim in claims):
            claims.append(Claim(name_from_time(gps_time, None), Role.TIME, PENDING))

    def matches(self, event_ids: pd.Series) -> Matches:
        """Give its due name to each event that is new, has new claims, or shows a name that another has taken."""
        mock, first_new_id = self._timeline.mock_release, self._timeline.next_event_id
        due = self._due_names(each for each in self._claims if each < first_new_id and self._may_change(each))
        names, times = [], self._founded_times
        for event_id, time in enumerate(times, start=first_new_id):
            claims = self._claims.get(event_id) if mock is None else None
            name = claims and Naming("", (), tuple(claims)).due_name()
            names.append(self._take(name or name_from_time(time, mock), event_id))
        while displaced := self._displaced(due):
            due |= self._due_names(displaced)
        new_names = {event_id: name for event_id, name in sorted(due.items()) if name != self._shown[event_id]}

        runs = None if mock else list(map(observing_run, times))
        aliases = [
            (name, event_id)
            for name, event_id in self._owners.items()
            if name != (new_names.get(event_id) if event_id < first_new_id else names[event_id - first_new_id])
            and name not in self._stored_owners
        ]
        stored = set(self._timeline.stored_names()) if aliases else set()
        # pandas is slow to find the type of a long list, and the database would only turn its text back into these.
        new_events = {
            "id": first_new_id + np.arange(len(times)),
            "name": pd.Series(names, dtype=object),
            "gps_time": np.array(times),
        }
        return Matches(
            event_ids,
            pd.DataFrame({**new_events, "observing_run": runs}),
            pd.DataFrame([pair for pair in aliases if pair not in stored], columns=["name", "event_id"]),
            new_names,
            {self._shown[event_id]: name for event_id, name in new_names.items()},
        )

    def _due_names(self, event_ids: Iterable[int]) -> dict[int, str]:
        """The name that each of these events should show.

        An event that nothing names keeps its name until another takes that, and then has the one of its time.
        """
        due = {}
        for event_id, naming in sorted(self._timeline.namings(event_ids).items()):
            if name := naming.with_claims(self._claims.get(event_id, ())).due_name():
                due[event_id] = self._take(name, event_id)
            elif self._owners.get(naming.name, event_id) != event_id:
                due[event_id] = self._take(name_from_time(self._time(event_id), self._timeline.mock_release), event_id)
        return due

    def _displaced(self, due: dict[int, str]) -> list[int]:
        """The events that would show a name which binds to another."""
        shown = {each: due.get(each) or self._shown[each] for each in self._timeline.unsettled}
        return [each for each, name in shown.items() if self.owner(name) not in (None, each)]

    def _may_change(self, event_id: int) -> bool:
        """Whether new claims can rename this event.

        That spares reading the claims of the many that they leave alone. No file names a mock's event.
        """
        if any(claim.role is Role.CHOICE for claim in self._claims[event_id]):
            return True
        is_open = event_id in self._timeline.unsettled or is_superevent_id(self._shown[event_id])
        return is_open and self._timeline.mock_release is None

    def _take(self, name: str, event_id: int) -> str:
        if self._owners.setdefault(name, event_id) != event_id:
            name = with_free_ordinal(
                self._time(event_id), self._timeline.mock_release, lambda each: self.owner(each) in (None, event_id)
            )
        for form in name_forms(name):
            self._owners.setdefault(form, event_id)
        return name

    def label(self, event_id: int) -> str:
        return self._shown.get(event_id) or self._claims[event_id][0].name


def _how_to_free(name: str, naming: Naming) -> str:
    claims = naming.binding(name)
    givers = {claim.revision: None for claim in claims if claim.revision and claim.role is not Role.TIME}
    lines = [command("retract", revision, "--reason", f"It misnames {name}") for revision in givers]
    if any(claim.revision is None or claim.role is Role.TIME for claim in claims):
        is_shown = naming.name in name_forms(name)
        steps = [(name, "NEW_NAME")] if is_shown else [(naming.name, name), (name, naming.name)]
        lines += [command("rename", *step) for step in steps]
    sources = listed(dict.fromkeys(map(_source, claims)), most=_MOST_NOTED)
    return f"\n{name} came from {sources}. If that was the slip, free the name:" + "".join(f"\n  {x}" for x in lines)


def _source(claim: Claim) -> str:
    if claim.role is Role.TIME:
        return f"its time in {claim.revision}" if claim.revision else "its time"
    return claim.revision or f"{'`rename`' if claim.role is Role.CHOICE else 'a GWOSC list'} (change {claim.change_id})"


def _pairs(frame: pd.DataFrame, key: str, value: str) -> Iterable[tuple[Any, Any]]:
    return zip(frame[key].tolist(), frame[value].tolist(), strict=True)
