"""What may leave the database in a report or a freeze: the revisions and lists, the events' names and the reviews."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from gwcatdb.candidates.reviews import review_records
from gwcatdb.db.event_lists import load_entries
from gwcatdb.db.names import holders, load_namings
from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.listings import EventList
from gwcatdb.domain.names import is_superevent_id, is_time_name, name_forms, name_from_time, with_free_ordinal
from gwcatdb.domain.naming import Claim, Naming, meant_event
from gwcatdb.domain.records import Event, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record, grouped


def published_registry(
    connection: sa.Connection, registry: Registry, reported: Sequence[Revision], history_from: Sequence[str]
) -> Registry:
    """The registry as it may be published: without other releases and lists, or the names that only they gave."""
    public = registry.narrowed(registry.history_of(reported, history_from))
    public = replace(public, lists=_published_lists(public, reported, history_from))
    withheld = (each for each in registry.revisions if each.change.id in public.withheld_changes)
    # A mock names no real event.
    if public.lists == registry.lists and all(each.is_mock for each in withheld):
        return public
    times: dict[int, float] = {}
    for revision in (each for each in reported if not each.is_mock):
        candidates = load_candidates(connection, revision)
        times |= zip(candidates["event_id"].tolist(), candidates["gps_time"].tolist(), strict=True)
    namings = load_namings(connection, times, registry.last_change)
    due = {event_id: _own_name(_without_withheld(public, naming)) for event_id, naming in namings.items()}
    names = {event_id: name for event_id, name in sorted(due.items()) if name != namings[event_id].name}
    taken = {name for event_id, name in due.items() if event_id not in names}
    for event_id, name in names.items():
        names[event_id] = with_free_ordinal(times[event_id], None, lambda x: x not in taken) if name in taken else name
        taken.add(names[event_id])
    return replace(public, renamed={**registry.renamed, **names})


def _published_lists(
    public: Registry, reported: Sequence[Revision], history_from: Sequence[str]
) -> tuple[EventList, ...]:
    """A file in GWOSC's format may be a draft, so it is public only if `fetch` brought it or the user names it."""
    shown_changes, releases = {each.change.id for each in public.revisions}, {each.release for each in reported}

    def is_named(each: EventList) -> bool:
        if each.name in history_from:
            return True
        if each.revision_change_id:
            return each.revision_change_id in shown_changes
        return each.is_named_by_user and each.name in releases

    return tuple(each for each in public.lists if not each.is_retracted and (each.is_fetched or is_named(each)))


def published_listings(
    connection: sa.Connection, registry: Registry, event_ids: Container[int]
) -> dict[int, tuple[str, str, int]]:
    """The name, catalogue and version of each event's highest version in the registry's lists."""
    entries = [entry for _, entry in load_entries(connection, registry.lists) if entry["event_id"] in event_ids]
    entries.sort(key=lambda entry: (entry["version"], entry["catalogue"]))
    return {entry["event_id"]: (entry["name"], entry["catalogue"], entry["version"]) for entry in entries}


def with_published_names(connection: sa.Connection, registry: Registry, shown: Sequence[Revision]) -> Registry:
    """The whole registry, but with the events named as a report of these revisions names them.

    It is for any other files that go into a paper.
    """
    return replace(registry, renamed=published_registry(connection, registry, shown, ()).renamed)


def published_reviews(connection: sa.Connection, registry: Registry, event_ids: Iterable[int]) -> list[Record]:
    """As `review_records`, without who decided, and with only the public notes.

    A note that is given again as a private one stops being public, so that a slip can be undone.
    """
    records = review_records(connection, registry, event_ids)
    is_still_public = {(record["event_id"], record["note"]): record["is_public"] for record in records}
    for record in records:
        del record["user"], record["decided_by"]
        if not (record["is_public"] and is_still_public[record["event_id"], record["note"]]):
            record["note"] = None
    return records


def telling_reviews(published: Iterable[Record]) -> list[Record]:
    """Those that change a status or bring a public note. A private note is stored as a review too, and is neither."""
    kept: list[Record] = []
    last: dict[int, Record] = {}
    for review in published:
        before = last.get(review["event_id"])
        if not before or review["status"] != before["status"] or review["note"] not in (None, before["note"]):
            kept.append(review)
            last[review["event_id"]] = review
    return kept


def other_names(connection: sa.Connection, registry: Registry, rows: Sequence[Record]) -> dict[int, list[str]]:
    """By event id: the old names, aliases and names from a time that may be published, and that still mean it."""
    namings = load_namings(connection, (row["event_id"] for row in rows), registry.last_change)
    timelines = {
        row["event_id"]: row["table"].revision.release_id if row["table"].revision.is_mock else None for row in rows
    }
    wanted: dict[tuple[str, int], None] = {}
    for row in rows:
        naming = namings[row["event_id"]]
        names = [claim.name for claim in _without_withheld(registry, naming).claims if not claim.is_retracted]
        cited = (name for name in naming.former if is_time_name(name) or is_superevent_id(name))
        names += [name for name in cited if not naming.retracted_givers(name)]
        names += [] if row["table"].revision.is_mock else [name_from_time(row["gps_time"], None)]
        wanted |= {(form, row["event_id"]): None for name in (row["event"], *names) for form in name_forms(name)}
    shown = {row["event"] for row in rows}
    pairs = [(name, event_id) for name, event_id in wanted if name not in shown]
    held = grouped(holders(connection, (name for name, _ in pairs), registry.last_change), "name")

    def means(name: str, event_id: int) -> bool:
        ids = {each["event_id"] for each in held.get(name, ()) if each["mock_release_id"] == timelines[event_id]}
        return ids <= {event_id} or meant_event(name, load_namings(connection, ids, registry.last_change)) == event_id

    pairs = [pair for pair in pairs if means(*pair)]
    counts, found = Counter(name for name, _ in pairs), dict[int, list[str]]()
    for name, event_id in sorted(pairs):
        if counts[name] == 1:
            found.setdefault(event_id, []).append(name)
    return found


def is_withheld_name(connection: sa.Connection, registry: Registry, event: Event) -> bool:
    """Whether `event.name`, which may be an old one, was given by other releases or lists alone."""
    naming = load_namings(connection, [event.id], registry.last_change)[event.id]
    return _own_name(replace(_without_withheld(registry, naming), name=event.name)) != event.name


def _without_withheld(registry: Registry, naming: Naming) -> Naming:
    def is_shown(claim: Claim) -> bool:
        if claim.event_list:
            return any(each.id == claim.event_list.id for each in registry.lists)
        return claim.change_id not in registry.withheld_changes

    return replace(naming, claims=tuple(filter(is_shown, naming.claims)))


def _own_name(naming: Naming) -> str:
    """Its name if one of these claims gives it, and else the one that they would.

    Releases whose times differ by a second still share a name, so that one event has one name in every paper.
    """
    if any(claim.gives(naming.name) for claim in naming.claims):
        return naming.name
    own = naming.due_name() or naming.name
    return naming.name if is_time_name(own) and is_time_name(naming.name) else own
