"""Finding each candidate's event. Events never merge, split or change name."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.domain.content import Content
from gwcatdb.domain.errors import InputError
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


@dataclass(frozen=True)
class Matches:
    """Each candidate's event id, and the rows to add."""

    event_ids: pd.Series
    new_events: pd.DataFrame
    new_aliases: pd.DataFrame


def match_events(content: Content, timeline: Timeline) -> Matches:
    """A candidate joins the event that has its name or alias, else the nearest, else it founds one."""
    times = content.candidates["gps_time"].to_numpy()
    stored = timeline.events
    owners: dict[str, int] = dict(zip(stored["name"].tolist(), stored["id"].tolist(), strict=True))
    owners.update(zip(timeline.aliases["name"], timeline.aliases["event_id"], strict=True))
    given_names, all_names = _given_names(content.triggers)

    event_ids = _match_by_name(content, all_names, owners, stored.set_index("id"))
    free = stored[~stored["id"].isin(event_ids)]
    unmatched = np.flatnonzero(event_ids == NO_MATCH)
    nearby = pair_off(times[unmatched], free["gps_time"].to_numpy())
    event_ids[unmatched[nearby != NO_MATCH]] = free["id"].to_numpy()[nearby[nearby != NO_MATCH]]

    founders = np.flatnonzero(event_ids == NO_MATCH)
    event_ids[founders] = timeline.next_event_id + np.arange(len(founders))
    claimed = {name: int(event_ids[candidate]) for candidate, names in all_names.items() for name in names}
    new_names = []
    for candidate, event_id, time in zip(
        *(a.tolist() for a in (founders, event_ids[founders], times[founders])), strict=True
    ):
        given = given_names.get(candidate) if timeline.mock_release is None else None
        name = given or _unclaimed_name(time, timeline.mock_release, event_id, owners, claimed)
        owners[name] = event_id
        for form in name_forms(name)[1:]:
            claimed.setdefault(form, event_id)
        new_names.append(name)

    runs = [None if timeline.mock_release else observing_run(time) for time in times[founders].tolist()]
    new_events = {
        "id": event_ids[founders],
        "name": new_names,
        "gps_time": times[founders],
        "observing_run": runs,
    }
    new_aliases = [(name, event_id) for name, event_id in claimed.items() if name not in owners]
    return Matches(
        pd.Series(event_ids),
        pd.DataFrame(new_events),
        pd.DataFrame(new_aliases, columns=["name", "event_id"]),
    )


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


def _match_by_name(
    content: Content, all_names: dict[int, set[str]], owners: dict[str, int], stored: pd.DataFrame
) -> np.ndarray:
    event_ids = np.full(len(content.candidates), NO_MATCH)
    times = content.candidates["gps_time"].to_numpy()
    stored_times = stored["gps_time"].to_dict()
    claimants: dict[object, int] = {}

    def refusal(candidates: list[int], cause: str) -> InputError:
        return InputError(f"{content.places_of(candidates)}: {cause}")

    for candidate, names in all_names.items():
        found = sorted({owners[name] for name in names if name in owners})
        if len(found) > 1:
            events = listed(stored.loc[found, "name"])
            raise refusal([candidate], f"one candidate has the names of {events}. Events never merge: drop a name.")
        for key in (*sorted(names), *found):
            if claimants.setdefault(key, candidate) != candidate:
                cause = "these are separate candidates, but their names are those of one event. Correct a name."
                raise refusal([claimants[key], candidate], cause)
        if found:
            event_ids[candidate] = found[0]
            if (gap_s := abs(stored_times[found[0]] - times[candidate])) > SHARED_NAME_SPAN_S:
                event = listed(stored.loc[found, "name"])
                cause = f"the name or alias is that of {event}, which is {gap_s:,.1f} s away. Correct it, or the time."
                raise refusal([candidate], cause)
    return event_ids


def _unclaimed_name(
    time: float, mock_release: str | None, event_id: int, owners: dict[str, int], claimed: dict[str, int]
) -> str:
    # An event can hold a neighbouring second's name. As at GWOSC (151012.2), the later one gets a number.
    ordinal = 1
    while (name := name_from_time(time, mock_release, ordinal)) in owners or claimed.get(name, event_id) != event_id:
        ordinal += 1
    return name
