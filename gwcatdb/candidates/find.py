"""From what a user types to one event. Nothing here loads pandas."""

import logging
import math
import re
from collections.abc import Callable, Iterable, Mapping

import sqlalchemy as sa

from gwcatdb.db.changes import resolve_as_of
from gwcatdb.db.lookups import (
    candidates_of,
    events_in_second,
    events_named,
    events_near,
    lowest_fars_hz,
    mock_release_ids,
    names_around,
)
from gwcatdb.db.names import load_namings
from gwcatdb.db.sole_holders import sole_holders
from gwcatdb.domain.errors import NotFoundError, unknown_name
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS
from gwcatdb.domain.names import gps_time_of_name, is_gw_name, is_time_name, name_forms, spellings, tidy_event_name
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Event, Revision
from gwcatdb.domain.registry import Registry

log = logging.getLogger(__name__)

#: Triggers this close are one candidate, and a published name can be this far from a release's own times.
_WINDOW_S = 1.0
#: A candidate that joins an event by its name can be some seconds from the event's own time.
REACH_S = 10.0
#: How far to look for a suggestion.
_NEARBY_S = 3600.0
_MOST_LISTED = 10
_GPS_TIME = re.compile(r"[0-9]{9,10}(\.[0-9]*)?")
_DATED = re.compile(r"(?:GW)?([0-9]{6})(_[0-9]*)?")
_FORMS = "Give a name such as GW200311_103121, an alias, a superevent id or a GPS time."


def find_event(connection: sa.Connection, reference: str | float, last_change: int | None = None) -> Event:
    """The event with this name or alias, or within a second of this GPS time, as of a change or now.

    A name may be an old one, or that which the event's time gives. The real sky comes before any mock that replays it.
    """
    return _find(connection, reference, resolve_as_of(connection, None) if last_change is None else last_change, {})


def event_finder(connection: sa.Connection, names: Iterable[str]) -> Callable[[str | float], Event]:
    """`find_event` for many events, as of now. It looks these names up together, and any other when it is asked."""
    last_change = resolve_as_of(connection, None)
    known = sole_holders(connection, map(tidy_event_name, names), last_change)
    return lambda reference: _find(connection, reference, last_change, known)


def _find(connection: sa.Connection, reference: str | float, last_change: int, known: Mapping[str, Event]) -> Event:
    name = tidy_event_name(str(reference))
    found = _by_name(connection, str(reference), last_change, known)
    if not found and _GPS_TIME.fullmatch(name) and EARLIEST_GPS <= float(name) < LATEST_GPS:
        found = _by_time(connection, float(name), last_change)
    if not found:
        raise _not_found(connection, name, last_change)
    found = [event for event in found if event.mock_release_id is None] or found
    if len(found) > 1:
        raise NotFoundError(f"'{name}' could be {_with_times(found)}. Give one of those names.")
    if found[0].name != name and not is_time_name(name):
        _note_if_retracted(connection, found[0], str(reference), last_change)
    return found[0]


def find_candidate(
    connection: sa.Connection, registry: Registry, event: Event, release: str | None
) -> tuple[Revision, int]:
    """The revision that an event means, and the id of its candidate there."""
    if not (candidate_ids := candidates_of(connection, event)):
        raise NotFoundError(f"{only_a_name(event)} To score triggers of your own, give `what-if` a file.")
    revision = registry.event_revision(event, candidate_ids, release)
    return revision, candidate_ids[revision.id]


def only_a_name(event: Event) -> str:
    """What to say of an event that no revision holds."""
    return (
        f"{event.name} (GPS {event.gps_time:.3f}) is known only from a list of names: no release has a trigger of it, "
        "so it has no score. `gwcatdb fetch CATALOGUE` downloads each search's figures."
    )


def _by_name(connection: sa.Connection, text: str, last_change: int, known: Mapping[str, Event]) -> list[Event]:
    """A real event that the name only fits by its time still comes before a mock's that has it as an alias."""
    found: list[Event] = []
    for spelling in spellings(text):
        if found := [known[spelling]] if spelling in known else events_named(connection, spelling, last_change):
            break
    if any(event.mock_release_id is None for event in found) or not is_gw_name(name := tidy_event_name(text)):
        return found
    try:
        time = gps_time_of_name(name)
    except ValueError:
        return found
    if time is None:
        return found
    if len(name_forms(name)) > 1:
        return events_near(connection, time, _WINDOW_S, None, last_change) or found
    return events_in_second(connection, int(time), REACH_S, last_change) or found


def _note_if_retracted(connection: sa.Connection, event: Event, text: str, last_change: int) -> None:
    """Such a name is likely a slip, and the user may have another event in mind."""
    naming = load_namings(connection, [event.id], last_change)[event.id]
    for name in spellings(text):
        if givers := naming.retracted_givers(name):
            log.warning("This is %s. Only %s, now retracted, called it %s.", event.name, listed(givers), name)
            return


def _by_time(connection: sa.Connection, gps_time: float, last_change: int) -> list[Event]:
    timelines = [None, *mock_release_ids(connection)]

    def within(window_s: float) -> list[Event]:
        return [event for each in timelines for event in events_near(connection, gps_time, window_s, each, last_change)]

    if found := within(_WINDOW_S):
        return found
    nearby = sorted(within(_NEARBY_S), key=lambda event: abs(event.gps_time - gps_time))
    nearby = [event for event in nearby if event.mock_release_id is None] or nearby
    nearest = f"The nearest is {_with_times(nearby[:1])}." if nearby else _FORMS
    raise NotFoundError(f"No event lies within {_WINDOW_S:g} s of GPS time {gps_time:.3f}. {nearest}")


def _not_found(connection: sa.Connection, name: str, last_change: int) -> NotFoundError:
    dated = _DATED.fullmatch(name)
    pool = names_around(connection, f"GW{dated[1]}{dated[2] or ''}" if dated else name, last_change)
    same_day = sorted({each for each in pool if dated and each.startswith(f"GW{dated[1]}")})
    if not dated or not same_day:
        return unknown_name("event", name, pool, _FORMS)
    # A short name is never taken for a prefix: GW190521 and GW190521_074359 are two events.
    if dated[2]:
        order = "nearest"
        same_day.sort(key=lambda each: abs(_time_of_day(each) - _time_of_day(name)))
    else:
        order, far_hz = "most significant", lowest_fars_hz(connection, same_day, last_change)
        same_day.sort(key=lambda each: far_hz.get(each, math.inf))
    others = ""
    if len(same_day) > 1:
        others = f" That date also has {listed(same_day[1:], most=_MOST_LISTED)}, the {order} first."
    return NotFoundError(f"There is no event named '{name}'. Did you mean {same_day[0]}?{others} Give the whole name.")


def _time_of_day(name: str) -> int:
    """In seconds, from as many of the digits hhmmss as there are."""
    digits = name.partition("_")[2][:6].ljust(6, "0")
    return int(digits[:2]) * 3600 + int(digits[2:4]) * 60 + int(digits[4:]) if digits.isdecimal() else 0


def _with_times(events: list[Event]) -> str:
    return listed((f"{event.name} (GPS {event.gps_time:.3f})" for event in events), most=_MOST_LISTED)
