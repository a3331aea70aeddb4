"""Reading the registry: all that the database holds, but for its bulk rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, TypeVar

import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.changes import load_changes, resolve_as_of
from gwcatdb.db.database import Database
from gwcatdb.db.event_lists import load_lists
from gwcatdb.db.names import load_renamed
from gwcatdb.db.tables.campaigns import campaigns, search_reaches
from gwcatdb.domain.campaigns import Campaign, SearchReach
from gwcatdb.domain.coverage import Coverage, Gap, Pair
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import AsOf, Change, ModelVersion, Revision, ScoreRun, Source, Supersession
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.units import NO_FAR_CUT

_Record = TypeVar("_Record", Source, Revision, ModelVersion, ScoreRun, SignalRate, Campaign, SearchReach)
_RowsOf = Callable[[sa.Table], list[sa.Row[Any]]]


@contextmanager
def snapshot(database: Database, as_of: AsOf = None) -> Iterator[tuple[sa.Connection, Registry]]:
    """A read-only transaction, and the registry that goes with it."""
    with database.reading() as connection:
        yield connection, load_registry(connection, as_of)


def read_registry(database: Database, as_of: AsOf = None) -> Registry:
    with snapshot(database, as_of) as (_, registry):
        return registry


def registry_or_empty(database: Database) -> Registry:
    """The registry for a job that may be the first to write."""
    return read_registry(database) if database.exists() else Registry()


def load_registry(connection: sa.Connection, as_of: AsOf = None) -> Registry:
    """The registry now, or as it stood at a time or just after a change."""
    last_change = resolve_as_of(connection, as_of)

    def rows(table: sa.Table) -> list[sa.Row[Any]]:
        query = table.select().order_by(*table.primary_key)
        sequence = table.c.get("change_id")
        return list(connection.execute(query if sequence is None else query.where(sequence <= last_change)))

    changes = {change.id: change for change in load_changes(connection, last_change)}
    retractions = rows(tables.retractions)
    revisions = _revisions(rows, changes, {row.revision_id for row in retractions})
    versions = {
        row.id: _record(
            ModelVersion,
            row,
            settings=ModelSettings.from_record(row._asdict()),
            inputs=tuple(Pair(*pair) for pair in row.inputs),
            span_searches=tuple(map(tuple, row.span_searches)),
            span_floors=tuple(row.span_floors),
            far_cut_hz=(row.far_cut_hz or NO_FAR_CUT) if row.heeds_far_cut else None,
            training=revisions[row.training_revision_id],
            change=changes[row.change_id],
            is_retracted=any(each.model_version_id == row.id for each in retractions),
        )
        for row in rows(tables.model_versions)
    }
    runs, rates = [], defaultdict(list)
    for row in rows(tables.signal_rates):
        rates[row.score_run_id].append(_record(SignalRate, row))
    for row in rows(tables.score_runs):
        revision, version = revisions[row.revision_id], versions[row.model_version_id]
        change, own = changes[row.change_id], tuple(rates[row.id])
        runs.append(_record(ScoreRun, row, revision=revision, version=version, change=change, rates=own))
    training_choice = _training_choice(rows, revisions)
    names = {revision.release_id: revision.release for revision in revisions.values()}
    latest = {
        (row.release_id, row.superseded_release_id): row
        for row in (*rows(tables.supersessions), *rows(tables.supersession_changes))
    }
    supersessions = tuple(
        Supersession(names[row.release_id], names[row.superseded_release_id], changes[row.change_id])
        for row in latest.values()
        if getattr(row, "stands", True)
    )
    stored = tuple(revisions.values()), tuple(versions.values()), tuple(runs)
    renamed, lists = load_renamed(connection, last_change), tuple(load_lists(connection, last_change).values())
    return Registry(*stored, training_choice, supersessions, last_change, renamed, lists)


def _record(kind: type[_Record], row: sa.Row[Any], **others: Any) -> _Record:
    """Each field comes from the column of its name, unless it is among `others`."""
    names = (each.name for each in fields(kind) if each.name not in others)
    return kind(**{name: getattr(row, name) for name in names}, **others)


def _revisions(rows: _RowsOf, changes: dict[int, Change], retracted: set[int]) -> dict[int, Revision]:
    releases = {row.id: row for row in rows(tables.releases)}
    pairs, gaps, sources = defaultdict(set), defaultdict(list), defaultdict(list)
    for row in rows(tables.covered_pairs):
        pairs[row.revision_id].add(Pair(row.pipeline, row.quantity))
    for row in rows(tables.coverage_gaps):
        gaps[row.revision_id].append(Gap(row.pipeline, row.gps_start, row.gps_end))
    for row in rows(tables.source_files):
        sources[row.revision_id].append(_record(Source, row))
    campaign_of = _campaigns(rows, gaps)
    return {
        row.id: _record(
            Revision,
            row,
            release=releases[row.release_id].name,
            is_mock=releases[row.release_id].is_mock,
            coverage=Coverage(frozenset(pairs[row.id]), row.far_cut_hz or NO_FAR_CUT, tuple(sorted(gaps[row.id]))),
            far_factors=tuple(sorted(row.far_factors.items())),
            declared_pipelines=tuple(row.declared_pipelines),
            sources=tuple(sources[row.id]),
            change=changes[row.change_id],
            is_retracted=row.id in retracted,
            campaign=campaign_of.get(row.id),
        )
        for row in rows(tables.revisions)
    }


def _campaigns(rows: _RowsOf, gaps: dict[int, list[Gap]]) -> dict[int, Campaign]:
    reaches, found = defaultdict(list), {}
    for row in rows(search_reaches):
        reaches[row.revision_id].append(_record(SearchReach, row))
    for row in rows(campaigns):
        key = row.revision_id
        found[key] = _record(Campaign, row, reaches=tuple(reaches[key]), gaps=tuple(sorted(gaps.get(key, ()))))
    return found


def _training_choice(rows: _RowsOf, revisions: dict[int, Revision]) -> str | None:
    choices = rows(tables.training_choices)
    if not choices:
        return None
    if choices[-1].revision_id is not None:
        return str(revisions[choices[-1].revision_id])
    return next(each.release for each in revisions.values() if each.release_id == choices[-1].release_id)
