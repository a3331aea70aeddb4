"""Look-ups about single events, as plain records. Nothing here loads pandas."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.batches import records_by_key
from gwcatdb.db.names import holders, load_namings, shown_name
from gwcatdb.db.tables import aliases, candidates, changes, event_names, events, releases, revisions, triggers
from gwcatdb.db.tables.detectors import network_states
from gwcatdb.db.tables.editorial import retractions, reviews
from gwcatdb.db.tables.followups import posteriors, spectrograms
from gwcatdb.db.tables.publications import event_lists, list_entries, list_retractions, listed_figures, listed_names
from gwcatdb.domain.detectors import observing_from
from gwcatdb.domain.naming import meant_event
from gwcatdb.domain.records import Event
from gwcatdb.domain.rows import grouped

_NEIGHBOURS = 200
_STAMP = (changes.c.id.label("change"), changes.c.made_at.label("recorded_at"), changes.c.user_name.label("user"))


def events_named(connection: sa.Connection, name: str, last_change: int) -> list[Event]:
    """The events that this name or alias means: at most one real, and one for each mock."""
    ids: list[int] = []
    for rivals in grouped(holders(connection, [name], last_change), "mock_release_id").values():
        own = [each["event_id"] for each in rivals]
        ids += [meant_event(name, load_namings(connection, own, last_change))] if len(own) > 1 else own
    return _events(connection, events.c.id.in_(ids), last_change) if ids else []


def event_with_id(connection: sa.Connection, event_id: int, last_change: int) -> Event:
    return _events(connection, events.c.id == event_id, last_change)[0]


def events_in_second(connection: sa.Connection, gps_second: int, reach_s: float, last_change: int) -> list[Event]:
    """The real events whose own time, or that of a candidate, lies in this second. The two are within `reach_s`."""

    def is_within(time: sa.Column[float]) -> sa.ColumnElement[bool]:
        return (time >= gps_second) & (time < gps_second + 1)

    held = sa.select(candidates.c.id).join(revisions).where(revisions.c.change_id <= last_change)
    held = held.where(candidates.c.event_id == events.c.id, is_within(candidates.c.gps_time))
    near = events.c.mock_release_id.is_(None) & events.c.gps_time.between(gps_second - reach_s, gps_second + reach_s)
    return _events(connection, near & (is_within(events.c.gps_time) | held.exists()), last_change)


def events_near(
    connection: sa.Connection, gps_time: float, window_s: float, mock_release_id: int | None, last_change: int
) -> list[Event]:
    """The events within a window on one timeline: a mock's, or for None the real sky's."""
    near = events.c.gps_time.between(gps_time - window_s, gps_time + window_s)
    return _events(connection, (events.c.mock_release_id == mock_release_id) & near, last_change)


def mock_release_ids(connection: sa.Connection) -> list[int]:
    return list(connection.scalars(sa.select(releases.c.id).where(releases.c.is_mock).order_by(releases.c.id)))


def names_around(connection: sa.Connection, name: str, last_change: int) -> list[str]:
    """Names and aliases that sort near `name`: the pool for a suggestion."""
    queries = []
    for table in (event_names, aliases):
        founded = sa.select(events.c.change_id).where(events.c.id == table.c.event_id).scalar_subquery()
        is_known = sa.func.coalesce(table.c.change_id, founded) <= last_change
        names = sa.select(table.c.name).where(is_known).limit(_NEIGHBOURS)
        queries += [
            names.where(table.c.name >= name).order_by(table.c.name),
            names.where(table.c.name < name).order_by(table.c.name.desc()),
        ]
    return [found for query in queries for found in connection.scalars(query)]


def lowest_fars_hz(connection: sa.Connection, names: Iterable[str], last_change: int) -> dict[str, float]:
    """The lowest FAR that each of these events was ever given, by name."""
    query = (
        sa.select(event_names.c.name, sa.func.min(triggers.c.far_hz).label("far_hz"))
        .select_from(candidates.join(triggers).join(revisions))
        .join(event_names, event_names.c.event_id == candidates.c.event_id)
        .where(event_names.c.name.in_(list(names)), revisions.c.change_id <= last_change)
        .group_by(event_names.c.name)
    )
    return {row.name: row.far_hz for row in connection.execute(query)}


def view_records(connection: sa.Connection, view: str, ids: Iterable[int], key: str) -> list[dict[str, Any]]:
    """The rows of `event_triggers` or `score_history` with these ids in the column `key`, in no particular order."""
    query = sa.select(sa.text("*")).select_from(sa.table(view))
    return list(records_by_key(connection, query, sa.column(key, sa.BigInteger), ids))


def loudest_triggers(
    connection: sa.Connection, candidate_ids: Iterable[int], quantities: Iterable[str]
) -> dict[int, dict[str, dict[str, Any]]]:
    """These quantities of each pipeline's loudest trigger, with its FAR and p_astro, by candidate id and pipeline."""
    columns = dict.fromkeys(
        ["candidate_id", "pipeline", "far_hz", "far_bound", "p_astro", "p_astro_bound", *quantities]
    )
    query = sa.select(*(triggers.c[name] for name in columns)).where(triggers.c.is_loudest)
    loudest: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
    for record in records_by_key(connection, query, triggers.c.candidate_id, candidate_ids):
        loudest[record["candidate_id"]][record["pipeline"]] = record
    return loudest


def superevent_statuses(connection: sa.Connection, candidate_ids: Iterable[int]) -> dict[int, str | None]:
    query = sa.select(*candidates.c["id", "superevent_status"])
    records = records_by_key(connection, query, candidates.c.id, candidate_ids)
    return {record["id"]: record["superevent_status"] for record in records}


def loudest_of_candidate(candidate_id: int) -> sa.Select[Any]:
    """The query for all that is stored of one candidate's loudest triggers."""
    return sa.select(*triggers.c).where(triggers.c.candidate_id == candidate_id, triggers.c.is_loudest)


def candidates_of(connection: sa.Connection, event: Event) -> dict[int, int]:
    """The event's candidate ids, by revision id."""
    query = sa.select(*candidates.c["revision_id", "id"]).where(candidates.c.event_id == event.id)
    return {row.revision_id: row.id for row in connection.execute(query)}


def observing_of(connection: sa.Connection, event: Event, last_change: int) -> dict[int | None, str | None]:
    """The detectors that were observing, by the event's candidate ids, and under None at its own time.

    It is `segments.load_observing` for one event, without pandas.
    """
    states = network_states.c
    newest = sa.select(sa.func.max(states.change_id)).where(states.change_id <= last_change).correlate(None)
    begun = sa.select(states.observing).where(states.change_id == newest.scalar_subquery())

    def in_segments(gps_time: float) -> str | None:
        query = begun.where(states.gps_start <= gps_time).order_by(states.gps_start.desc()).limit(1)
        return (connection.scalar(query) or None) if event.mock_release_id is None else None

    own = sa.select(*candidates.c["id", "gps_time", "stated_observing", "triggered"])
    rows = connection.execute(own.where(candidates.c.event_id == event.id)).all()
    found = {row.id: observing_from(in_segments(row.gps_time), row.stated_observing, row.triggered) for row in rows}
    return {None: in_segments(event.gps_time), **found}


def pipelines_with_p_astro(connection: sa.Connection, revision_id: int) -> set[str]:
    """The pipelines that give a p_astro for any of their loudest triggers in a revision."""
    query = sa.select(triggers.c.pipeline).join(candidates).where(candidates.c.revision_id == revision_id)
    return set(connection.scalars(query.where(triggers.c.is_loudest, triggers.c.p_astro.is_not(None)).distinct()))


def stored_reviews(connection: sa.Connection, event_ids: Iterable[int], last_change: int) -> list[dict[str, Any]]:
    query = (
        sa.select(reviews.c.event_id, events.c.name.label("event"), *_STAMP)
        .add_columns(*reviews.c["status", "note", "is_public", "decided_by"])
        .join_from(reviews, events)
        .join(changes, changes.c.id == reviews.c.change_id)
        .where(reviews.c.change_id <= last_change)
    )
    return list(records_by_key(connection, query, reviews.c.event_id, event_ids))


def stored_retractions(connection: sa.Connection, last_change: int) -> list[dict[str, Any]]:
    query = (
        sa.select(*_STAMP, *retractions.c["revision_id", "model_version_id", "reason"])
        .join_from(retractions, changes)
        .where(retractions.c.change_id <= last_change)
        .order_by(retractions.c.change_id)
    )
    return [dict(row) for row in connection.execute(query).mappings()]


def stored_list_retractions(connection: sa.Connection, event: Event, last_change: int) -> list[dict[str, Any]]:
    """The retractions of the lists that named the event: each with the `list_name` and the `reason`."""
    named = sa.select(listed_names.c.list_id).where(listed_names.c.event_id == event.id)
    query = (
        sa.select(*_STAMP, event_lists.c.name.label("list_name"), list_retractions.c.reason)
        .join_from(list_retractions, changes)
        .join(event_lists, event_lists.c.id == list_retractions.c.list_id)
        .where(event_lists.c.id.in_(named), changes.c.id <= last_change)
    )
    return [dict(row) for row in connection.execute(query.distinct()).mappings()]


def stored_listings(connection: sa.Connection, event: Event, last_change: int) -> list[dict[str, Any]]:
    """Where each list has the event: `list_id`, `catalogue`, `version`, and its `name` there."""
    query = (
        sa.select(*_STAMP, *list_entries.c["list_id", "catalogue", "version", "name"])
        .select_from(list_entries.join(event_lists).join(changes, changes.c.id == event_lists.c.change_id))
        .where(list_entries.c.event_id == event.id, changes.c.id <= last_change)
    )
    records = [dict(row) for row in connection.execute(query).mappings()]
    return sorted(records, key=lambda record: (record["version"], record["catalogue"], record["change"]))


def stored_listed_figures(connection: sa.Connection, event: Event, last_change: int) -> list[dict[str, Any]]:
    """Each state of the figures of the event's listings, oldest first."""
    query = (
        sa.select(*_STAMP, *listed_figures.c)
        .join_from(listed_figures, changes)
        .where(listed_figures.c.event_id == event.id, changes.c.id <= last_change)
    )
    return [dict(row) for row in connection.execute(query.order_by(changes.c.id)).mappings()]


def stored_renames(connection: sa.Connection, event: Event, last_change: int) -> list[dict[str, Any]]:
    """Each `name` that the event took after its first, with its `old_name` and the `verb` of the change."""
    old = event_names.alias("old")
    query = (
        sa.select(*_STAMP, changes.c.verb, event_names.c.name, old.c.name.label("old_name"))
        .join_from(event_names, changes)
        .join(old, (old.c.event_id == event_names.c.event_id) & (old.c.number == event_names.c.number - 1))
        .where(event_names.c.event_id == event.id, changes.c.id <= last_change)
    )
    return [dict(row) for row in connection.execute(query.order_by(event_names.c.number)).mappings()]


def stored_followups(
    connection: sa.Connection, event: Event, last_change: int
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The event's posteriors, with `file_name` and `is_preview`, and its spectrograms, with their `detector`."""

    def records(table: sa.Table, *columns: str) -> list[dict[str, Any]]:
        query = sa.select(*_STAMP, *table.c[columns]).join_from(table, changes).order_by(table.c.id)
        rows = connection.execute(query.where(table.c.event_id == event.id, changes.c.id <= last_change))
        return [dict(row) for row in rows.mappings()]

    return records(posteriors, "file_name", "is_preview"), records(spectrograms, "detector")


def _select_events(last_change: int) -> sa.Select[Any]:
    columns = [events.c.id, shown_name(last_change).label("name"), *events.c["gps_time", "mock_release_id"]]
    return sa.select(*columns).select_from(events)


def _events(connection: sa.Connection, condition: sa.ColumnElement[bool], last_change: int) -> list[Event]:
    rows = connection.execute(_select_events(last_change).where(condition, events.c.change_id <= last_change))
    # ORDER BY would tempt the planner to walk the whole table in the order of its key.
    return sorted((Event(**row._asdict()) for row in rows), key=lambda event: event.id)
