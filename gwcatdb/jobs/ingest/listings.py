"""Taking in the names and the headline figures that GWOSC gives to events."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.publications import (
    ListingKey,
    add_gwosc_listings,
    add_listed_figures,
    add_listed_names,
    newest_listed_figures,
    stored_gwosc_listings,
)
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS
from gwcatdb.domain.listings import Figure, Listing, revised_quantities, with_figures
from gwcatdb.domain.names import LONGEST_NAME, gps_time_of_name
from gwcatdb.domain.naming import Role
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Record
from gwcatdb.jobs.ingest.candidates import NAME_TOLERANCE_S
from gwcatdb.jobs.ingest.events import listing_claims, match_listings
from gwcatdb.jobs.ingest.rehearsal import DRY_RUN
from gwcatdb.jobs.timeline import Timeline, load_timeline, store_matches

log = logging.getLogger(__name__)

WHY_UNSCORED = (
    "It cannot be scored: it gives no trigger of any one search, and GWOSC's headline figures mix several analyses. "
    "`gwcatdb fetch CATALOGUE` downloads each search's figures."
)


@dataclass(frozen=True, repr=False)
class NamesSummary(Result):
    """What a GWOSC list with no triggers added: events, aliases and headline figures. It makes no release."""

    n_listed: int
    n_new_events: int
    n_new_aliases: int
    n_with_new_figures: int
    is_dry_run: bool = False

    def __str__(self) -> str:
        return (
            f"The list names {counted(self.n_listed, 'event')}. New events: {self.n_new_events:,}. "
            f"New aliases: {self.n_new_aliases:,}. Listings with new figures: {self.n_with_new_figures:,}. "
            f"No release was made.\n{WHY_UNSCORED}"
        ) + f"\n{DRY_RUN}" * self.is_dry_run


def ingest_names(database: Database, delivery: Delivery) -> NamesSummary:
    # Faults in the list itself are found before a database is made for it.
    no_events = pd.DataFrame({"id": [], "name": [], "gps_time": [], "event_id": []})
    match_listings(_gps_times(delivery.listings), Timeline(no_events, no_events, None, 1))
    files = listed(source.file_name for source in delivery.sources)
    with database.writing() as connection:
        return store_listings(
            connection, delivery.listings, lambda: log_change(connection, "ingest", f"names in {files}")
        )


def store_listings(connection: sa.Connection, listings: Sequence[Listing], change: Callable[[], int]) -> NamesSummary:
    """Give each listing its event on the real sky. `change` is called, once, only if there is something to write."""
    times, timeline = _gps_times(listings), load_timeline(connection)
    matches = match_listings(times, timeline)
    event_ids = dict(zip(times, matches.event_ids.tolist(), strict=True))
    stored, change = stored_gwosc_listings(connection), cache(change)
    keyed = [
        ((event_ids[listing], listing.catalogue, listing.version), listing)
        for listing in listings
        if listing.catalogue and listing.version is not None
    ]
    rows = {key: listing.name for key, listing in keyed if key not in stored}
    figures = _new_figures(keyed, newest_listed_figures(connection))
    unlisted = _unlisted_names(event_ids, timeline)
    if len(matches.new_events) or len(matches.new_aliases) or matches.renamed:
        store_matches(connection, None, matches, change())
    if unlisted:
        add_listed_names(connection, unlisted, change())
    if rows:
        add_gwosc_listings(connection, rows, change())
    if figures:
        add_listed_figures(connection, figures, change())
    return NamesSummary(matches.event_ids.nunique(), len(matches.new_events), len(matches.new_aliases), len(figures))


def _new_figures(
    keyed: Sequence[tuple[ListingKey, Listing]], stored: Mapping[ListingKey, Record]
) -> dict[ListingKey, Record]:
    """All the figures of each listing that gains or changes one. The last to be read counts."""
    given: dict[ListingKey, dict[str, Figure]] = {}
    labels = {key: f"{listing.name} in {listing.catalogue}" for key, listing in keyed}
    disputed: dict[ListingKey, None] = {}
    # The files are settled among themselves first, so that those which disagree add nothing a second time.
    for key, listing in keyed:
        for quantity, figure in listing.figures.items():
            earlier = given.setdefault(key, {}).get(quantity, figure)
            given[key][quantity] = figure.after(earlier)
            if not figure.has_value_of(earlier):
                disputed[key] = None
    merged = {key: with_figures(stored.get(key, {}), figures) for key, figures in given.items()}
    new = {key: each for key, each in merged.items() if not each.items() <= stored.get(key, {}).items()}
    for keys, sentence in (
        (disputed, "The files disagree on the figures of %s, and the last to be read counts: %s."),
        (
            [key for key, each in new.items() if revised_quantities(stored.get(key, {}), each)],
            "Other figures were stored before for %s, and `history` shows both: %s.",
        ),
        (
            [key for key, each in new.items() if each["may_be_clipped"]],
            "A FAR or a p_astro may be a bound that has lost its sign in %s, which `history` marks: %s.",
        ),
    ):
        if keys:
            log.warning(sentence, counted(len(keys), "listing"), listed(map(labels.get, keys), most=3))
    return new


def _unlisted_names(event_ids: Mapping[Listing, int], timeline: Timeline) -> dict[tuple[int, str], bool]:
    """By event id and name, whether each is an alias. A list's word outlasts the revisions that gave the same name."""
    known = {
        (event_id, claim.name)
        for event_id, naming in timeline.namings(event_ids.values()).items()
        for claim in naming.claims
        if claim.revision is None and claim.role in (Role.NAME, Role.ALIAS) and not claim.is_withdrawn
    }
    is_alias: dict[tuple[int, str], bool] = {}
    for listing, event_id in event_ids.items():
        for claim in listing_claims(listing):
            if (key := (event_id, claim.name)) not in known:
                is_alias[key] = is_alias.get(key, True) and claim.role is Role.ALIAS
    return is_alias


def _gps_times(listings: Sequence[Listing]) -> dict[Listing, float]:
    """Each listing's GPS time. The highest version comes first, so that a new event gets its latest name and time."""
    return {each: _time_of(each) for each in sorted(listings, key=lambda each: (-(each.version or 0), each.name))}


def _time_of(listing: Listing) -> float:
    if len(listing.catalogue or "") > LONGEST_NAME:
        raise InputError(f"{listing.where}: the catalogue's name is longer than {LONGEST_NAME} characters. Correct it.")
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
