"""Taking in the names and the headline figures that GWOSC gives to events."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.changes import log_change, resolve_as_of
from gwcatdb.db.database import Database
from gwcatdb.db.event_lists import (
    add_list,
    add_listed_figures,
    load_entries,
    load_lists,
    newest_listed_figures,
)
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS
from gwcatdb.domain.listings import (
    Figure,
    Listing,
    ListingKey,
    figure_columns,
    merged_entries,
    revised_quantities,
    with_figures,
)
from gwcatdb.domain.names import LONGEST_NAME, gps_time_of_name
from gwcatdb.domain.naming import Role
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.result import Result
from gwcatdb.domain.rows import Record
from gwcatdb.ingest.candidates import NAME_TOLERANCE_S
from gwcatdb.ingest.dry_run import DRY_RUN
from gwcatdb.ingest.event_matching import listing_claims, match_listings
from gwcatdb.ingest.event_names import Timeline, load_timeline, store_matches

log = logging.getLogger(__name__)

WHY_UNSCORED = (
    "It cannot be scored: it gives no trigger of any one search, and GWOSC's headline figures mix several analyses. "
    "`gwcatdb fetch CATALOGUE` downloads each search's figures."
)


@dataclass(frozen=True, repr=False)
class NamesSummary(Result):
    """What a GWOSC list with no triggers added: events, aliases and headline figures. It makes no release.

    It is stored under `name`, and `is_public` if `fetch` brought it.
    """

    name: str
    is_public: bool
    n_listed: int
    n_new_events: int
    n_new_aliases: int
    n_with_new_figures: int
    is_dry_run: bool = False

    def __str__(self) -> str:
        lines = [
            f"The list names {counted(self.n_listed, 'event')}. New events: {self.n_new_events:,}. "
            f"New aliases: {self.n_new_aliases:,}. Listings with new figures: {self.n_with_new_figures:,}. "
            "No release was made.",
            WHY_UNSCORED,
        ]
        if not self.is_public:
            lines.append(f"A report shows its names and links only if it names it, as in --history-from {self.name}.")
        if self.is_dry_run:
            lines.append(DRY_RUN)
        return "\n".join(lines)


def ingest_names(database: Database, name: str, delivery: Delivery) -> NamesSummary:
    # Faults in the list itself are found before a database is made for it.
    no_events = pd.DataFrame({"id": [], "name": [], "gps_time": [], "event_id": []})
    match_listings(_gps_times(delivery.listings), Timeline(no_events, no_events, None, 1))
    with database.writing() as connection:
        return store_listings(connection, name, delivery)


def store_listings(
    connection: sa.Connection,
    name: str,
    delivery: Delivery,
    revision_change_id: int | None = None,
    change_id: int | None = None,
) -> NamesSummary:
    """Give each listing its event on the real sky, and store them all as one list.

    `revision_change_id` is that of the revision whose triggers came with it. Unless a `change_id` is storing that
    revision now, the list is stored only if it says anything new.
    """
    times, timeline = _gps_times(delivery.listings), load_timeline(connection)
    matches = match_listings(times, timeline)
    event_ids = dict(zip(times, matches.event_ids.tolist(), strict=True))
    keyed = [
        ((event_ids[listing], listing.catalogue, listing.version), listing)
        for listing in delivery.listings
        if listing.catalogue and listing.version is not None
    ]
    given, is_alias = _given_figures(keyed), _given_names(event_ids)
    entries = {key: {"name": listing.name} | figure_columns(given[key]) for key, listing in keyed}
    figures = _new_figures(given, entries, newest_listed_figures(connection))
    is_news = figures or matches.renamed or not _was_given(connection, name, delivery, timeline, entries, is_alias)
    if change_id is None and is_news:
        files = listed(source.file_name for source in delivery.sources)
        change_id = log_change(connection, "ingest", f"the list {name}: names in {files}")
        if revision_change_id:
            log.warning("The names and listings in %s are new, and go with the revision that has its triggers.", files)
    if change_id is not None:
        store_matches(connection, None, matches, change_id)
        add_list(
            connection,
            name,
            entries,
            is_alias,
            is_fetched=delivery.is_fetched,
            revision_change_id=revision_change_id,
            change_id=change_id,
        )
        add_listed_figures(connection, figures, change_id)
    counts = matches.event_ids.nunique(), len(matches.new_events), len(matches.new_aliases), len(figures)
    return NamesSummary(name, delivery.is_fetched, *counts)


def _was_given(
    connection: sa.Connection,
    name: str,
    delivery: Delivery,
    timeline: Timeline,
    entries: Mapping[ListingKey, Record],
    is_alias: Mapping[tuple[int, str], bool],
) -> bool:
    """Whether standing lists of this name, which are no less public, already hold all of these entries and names."""
    alike = [
        each
        for each in load_lists(connection, resolve_as_of(connection, None)).values()
        if each.name == name
        and each.is_named_by_user
        and not each.is_retracted
        and (each.is_fetched or not delivery.is_fetched)
    ]
    stored = load_entries(connection, alike)
    if merged_entries([*stored, *entries.items()]) != merged_entries(stored):
        return False
    claimed = {
        (event_id, claim.name)
        for event_id, naming in timeline.namings({event_id for event_id, _ in is_alias}).items()
        for claim in naming.claims
        if claim.event_list in alike and not claim.is_withdrawn
    }
    return claimed >= is_alias.keys()


def _given_figures(keyed: Sequence[tuple[ListingKey, Listing]]) -> dict[ListingKey, dict[str, Figure]]:
    """The files are settled among themselves first, so that those which disagree add nothing a second time."""
    given: dict[ListingKey, dict[str, Figure]] = {key: {} for key, _ in keyed}
    disputed: dict[ListingKey, str] = {}
    for key, listing in keyed:
        for quantity, figure in listing.figures.items():
            earlier = given[key].get(quantity, figure)
            given[key][quantity] = figure.after(earlier)
            if not figure.has_value_of(earlier):
                disputed[key] = f"{listing.name} in {listing.catalogue}"
    _note("The files disagree on the figures of %s, and the last to be read counts: %s.", list(disputed.values()))
    return given


def _new_figures(
    given: Mapping[ListingKey, Mapping[str, Figure]],
    entries: Mapping[ListingKey, Record],
    stored: Mapping[ListingKey, Record],
) -> dict[ListingKey, Record]:
    """All the figures of each listing that gains or changes one."""
    merged = {key: with_figures(stored.get(key, {}), figures) for key, figures in given.items() if figures}
    new = {key: each for key, each in merged.items() if not each.items() <= stored.get(key, {}).items()}
    labels = {key: f"{entries[key]['name']} in {key[1]}" for key in new}
    _note(
        "Other figures were stored before for %s, and `history` shows both: %s.",
        [labels[key] for key, each in new.items() if revised_quantities(stored.get(key, {}), each)],
    )
    _note(
        "A FAR or a p_astro may be a bound that has lost its sign in %s, which `history` marks: %s.",
        [labels[key] for key, each in new.items() if each["may_be_clipped"]],
    )
    return new


def _note(sentence: str, labels: Sequence[str]) -> None:
    if labels:
        log.warning(sentence, counted(len(labels), "listing"), listed(labels, most=3))


def _given_names(event_ids: Mapping[Listing, int]) -> dict[tuple[int, str], bool]:
    """By event id and name, whether each is only an alias."""
    is_alias: dict[tuple[int, str], bool] = {}
    for listing, event_id in event_ids.items():
        for claim in listing_claims(listing):
            key = event_id, claim.name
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
