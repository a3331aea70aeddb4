"""What lists in GWOSC's format have said of one event, as records of its history."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import sqlalchemy as sa

from gwcatdb.db.lookups import stored_list_retractions, stored_listed_figures, stored_listings
from gwcatdb.domain.listings import revised_quantities
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Event
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record

_listing_of = itemgetter("catalogue", "version")


def listing_records(connection: sa.Connection, registry: Registry, event: Event) -> Iterator[Record]:
    """A record for each listing, with the figures that came with it, and one for each later change of those."""
    states = stored_listed_figures(connection, event, registry.last_change)
    retracted = {each.id for each in registry.lists if each.is_retracted}
    for listing, entries in groupby(stored_listings(connection, event, registry.last_change), _listing_of):
        yield from _steps(list(entries), [each for each in states if _listing_of(each) == listing], retracted)


def list_retraction_records(connection: sa.Connection, registry: Registry, event: Event) -> Iterator[Record]:
    for each in stored_list_retractions(connection, event, registry.last_change):
        yield each | {"kind": "retraction", "note": f"the list {each['list_name']}"}


def _steps(entries: Sequence[Record], states: Sequence[Record], retracted: Container[int]) -> Iterator[Record]:
    """One listing's records. A list that only repeats one which still stands has none."""
    entry_at, state_at = ({each["change"]: each for each in records} for records in (entries, states))
    figures: Record = {}
    standing, is_first = None, True
    for change in sorted(entry_at.keys() | state_at.keys()):
        before, figures = figures, state_at.get(change, figures)
        # Figures change with no entry where a retraction takes them back.
        entry = entry_at.get(change, standing)
        if entry is None or (standing and change not in state_at):
            continue
        record = entry | figures | state_at.get(change, entry) | _described(entry)
        if not is_first and change in state_at:
            revised = revised_quantities(before, figures)
            record["cause"] = f"{listed(revised)} revised" if revised else "figures added"
        if entry["list_id"] in retracted:
            record["is_retracted"] = True
        else:
            standing = entry
        is_first = False
        yield record


def _described(entry: Record) -> Record:
    catalogue, version, name = entry["catalogue"], entry["version"], entry["name"]
    note = f"GWOSC lists it in {catalogue} as {name}, version {version}"
    # In a history, `version` is a model's.
    return {"kind": "listing", "version": None, "catalogue_version": version, "listed_name": name, "note": note}
