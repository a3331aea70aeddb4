"""Finding the event of each candidate, and of each name that GWOSC lists. Events never merge or split.

Either joins the event that one of its names binds to, else the nearest within a window, else it founds one.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats, Integers
from gwcatdb.domain.content import Content
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.listings import Listing
from gwcatdb.domain.naming import PENDING, Claim, Role
from gwcatdb.ingest.candidates import SHARED_NAME_SPAN_S, by_significance
from gwcatdb.ingest.clustering import NO_MATCH, pair_off
from gwcatdb.ingest.event_names import Draft, Matches, Timeline


def match_events(content: Content, timeline: Timeline) -> Matches:
    """Give each candidate a stored event or a new one. No two candidates of a release get the same event."""
    times, draft = content.candidates["gps_time"].to_numpy(), Draft(timeline)
    claims = _given_names(content.triggers, is_mock=timeline.mock_release is not None)

    event_ids = np.full(len(times), NO_MATCH)
    claimants: dict[object, int] = {}
    for candidate, own in claims.items():
        names = [form for claim in own for form in claim.forms]
        event_id = draft.event_named(names, times[candidate], partial(content.places_of, [candidate]))
        event_ids[candidate] = event_id
        for key in (*names, *({event_id} - {NO_MATCH})):
            if claimants.setdefault(key, candidate) != candidate:
                raise InputError(
                    f"{content.places_of([claimants[key], candidate])}: these are separate candidates, but their "
                    f"names are those of one event. Correct a name.{draft.how_to_free(names)}"
                )

    free = timeline.events[~timeline.events["id"].isin(event_ids)]
    unmatched = np.flatnonzero(event_ids == NO_MATCH)
    nearby = pair_off(times[unmatched], free["gps_time"].to_numpy())
    event_ids[unmatched[nearby != NO_MATCH]] = free["id"].to_numpy()[nearby[nearby != NO_MATCH]]

    if timeline.unsettled:
        _rejoin_retracted(event_ids, times, claims, timeline)

    founders = np.flatnonzero(event_ids == NO_MATCH)
    event_ids[founders] = draft.found(times[founders].tolist()) + np.arange(len(founders))
    for candidate, own in claims.items():
        draft.claim(event_ids.item(candidate), own)
    for candidate in np.flatnonzero(np.isin(event_ids, list(timeline.unsettled))).tolist():
        draft.hold(event_ids.item(candidate), times.item(candidate))
    return draft.matches(pd.Series(event_ids))


def _rejoin_retracted(
    event_ids: Integers, times: Floats, claims: Mapping[int, list[Claim]], timeline: Timeline
) -> None:
    """Give unmatched candidates the events that once had their names.

    A name that no longer binds still finds its event nearby, so that a corrected time keeps the event's reviews.
    """
    free = timeline.events[timeline.events["id"].isin(set(timeline.unsettled) - set(event_ids.tolist()))]
    free_times = dict(zip(free["id"].tolist(), free["gps_time"].tolist(), strict=True))
    holders: dict[str, list[int]] = {}
    for name, event_id in timeline.stored_names():
        if event_id in free_times:
            holders.setdefault(name, []).append(event_id)
    for candidate, own in claims.items():
        for event_id in (each for claim in own for form in claim.forms for each in holders.get(form, ())):
            is_near = abs(free_times.get(event_id, np.inf) - times[candidate]) <= SHARED_NAME_SPAN_S
            if is_near and event_ids[candidate] == NO_MATCH:
                event_ids[candidate] = event_id
                del free_times[event_id]


def match_listings(gps_times: Mapping[Listing, float], timeline: Timeline) -> Matches:
    """Give each listing a stored event or a new one.

    Listings are taken in turn, since several may be of one event: its versions, in any catalogue.
    """
    draft, event_ids = Draft(timeline), []
    ids, times = timeline.events["id"].tolist(), timeline.events["gps_time"].to_numpy()
    for listing, time in gps_times.items():
        claims = listing_claims(listing)
        names = [form for claim in claims for form in claim.forms]
        event_id = draft.event_named(names, time, partial(str, listing.where))
        if event_id == NO_MATCH and (nearby := pair_off(np.array([time]), times)[0]) != NO_MATCH:
            event_id = ids[nearby]
        elif event_id == NO_MATCH:
            event_id, place = draft.found([time]), np.searchsorted(times, time)
            ids.insert(place, event_id)
            times = np.insert(times, place, time)
        draft.claim(event_id, claims)
        event_ids.append(event_id)
    return draft.matches(pd.Series(event_ids))


def listing_claims(listing: Listing) -> list[Claim]:
    return [Claim(listing.name, Role.NAME, PENDING), *(Claim(alias, Role.ALIAS, PENDING) for alias in listing.aliases)]


def _given_names(triggers: pd.DataFrame, *, is_mock: bool) -> dict[int, list[Claim]]:
    """By candidate: its names from the lowest FAR up, and then its aliases. In a mock, all are aliases."""
    named = by_significance(triggers[triggers["name"].notna() | triggers["alias"].notna()])
    claims: dict[int, list[Claim]] = {}
    for column, role in (("name", Role.ALIAS if is_mock else Role.NAME), ("alias", Role.ALIAS)):
        rows = named[["candidate", column]].dropna().drop_duplicates()
        for candidate, name in zip(rows["candidate"].tolist(), rows[column].tolist(), strict=True):
            claims.setdefault(candidate, []).append(Claim(name, role, PENDING))
    return {candidate: claims[candidate] for candidate in sorted(claims)}
