"""The invariants that can be audited without a model. Each function yields a sentence for each fault."""

from collections.abc import Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.guards import guarded_tables
from gwcatdb.db.names import IS_RENAME, shown_name
from gwcatdb.db.segments import load_network_states, load_segment_lists
from gwcatdb.db.tables import (
    candidates,
    changes,
    event_names,
    events,
    injections,
    metadata,
    releases,
    revisions,
    scores,
    triggers,
)
from gwcatdb.db.tables.campaigns import sensitive_volumes, sensitivities
from gwcatdb.db.tables.detectors import network_states, segment_lists, segments
from gwcatdb.db.tables.editorial import freezes, frozen_runs
from gwcatdb.db.tables.followups import posterior_samples, posterior_summaries, posteriors
from gwcatdb.db.tables.studies import studies, study_metrics
from gwcatdb.db.views import view_names
from gwcatdb.domain.prose import counted
from gwcatdb.domain.segments import SegmentList, states_from


def structure_faults(connection: sa.Connection) -> Iterator[str]:
    """Damaged pages, and missing tables or columns. No other audit can be trusted after one of these."""
    if connection.dialect.name == "sqlite":
        for line in connection.exec_driver_sql("PRAGMA integrity_check").scalars().all():
            if line != "ok":
                yield f"SQLite reports: {' '.join(line.split())}."
    found = {name: columns for (_, name), columns in sa.inspect(connection).get_multi_columns().items()}
    for name, table in metadata.tables.items():
        if name not in found:
            yield f"The table {name} is missing."
        else:
            missing = set(table.columns.keys()) - {each["name"] for each in found[name]}
            yield from (f"The column {name}.{column} is missing." for column in sorted(missing))


def guard_faults(connection: sa.Connection) -> Iterator[str]:
    """Missing views, and tables that have lost their guard against changes."""
    views = sa.inspect(connection).get_view_names()
    yield from (f"The view {name} is missing." for name in view_names() if name not in views)
    for name in sorted(metadata.tables.keys() - guarded_tables(connection)):
        yield f"The table {name} has lost its guard against UPDATE and DELETE."


def link_faults(connection: sa.Connection) -> Iterator[str]:
    """Rows that point to nothing. SQLite enforces foreign keys only for programs that ask it to."""
    for table in metadata.sorted_tables:
        for key in sorted(table.foreign_key_constraints, key=lambda key: list(key.column_keys)):
            parent = key.referred_table.alias()
            found = sa.exists().where(*(parent.c[each.column.name] == each.parent for each in key.elements))
            if number := _count(connection, table, *(each.is_not(None) for each in key.columns), ~found):
                yield (
                    f"In {table.name}, the {', '.join(key.column_keys)} of {counted(number, 'row')} "
                    f"is not in {key.referred_table.name}."
                )


def numbering_faults(connection: sa.Connection) -> Iterator[str]:
    """Gaps and disorder in the change log, and in the numbers of revisions and versions."""
    previous = None
    for row in connection.execute(changes.select().order_by(changes.c.id)).all():
        if row.id != (previous.id if previous else 0) + 1:
            yield f"The change log has a gap before change {row.id}."
        if previous and row.made_at < previous.made_at:
            yield f"Change {row.id} is dated before change {previous.id}."
        previous = row
    numbered = (
        sa.select(releases.c.name, revisions.c.number).join_from(revisions, releases).order_by(revisions.c.id),
        sa.select(*tables.model_versions.c["name", "number"]).order_by(tables.model_versions.c.id),
    )
    for query in numbered:
        latest: dict[str, int] = {}
        for name, number in connection.execute(query).all():
            if number != (expected := latest.get(name, 0) + 1):
                yield f"{name}@{number} stands where {name}@{expected} should."
            latest[name] = number


def partial_job_faults(connection: sa.Connection) -> Iterator[str]:
    """Jobs that were stored only in part. A job logs a change only when it stores something."""
    stored = sa.union(
        *(sa.select(table.c.change_id) for table in metadata.sorted_tables if "change_id" in table.c)
    ).subquery()
    idle = changes.select().where(changes.c.id.not_in(stored.select().where(stored.c.change_id.is_not(None))))
    for row in connection.execute(idle).all():
        yield f"Change {row.id} ({row.verb} {row.summary}) is in the log, but nothing that it stored is."
    for label, child in (
        (releases.c.name, revisions.c.release_id),
        (freezes.c.name, frozen_runs.c.freeze_id),
        (posteriors.c.file_name, posterior_summaries.c.posterior_id),
        (posteriors.c.file_name, posterior_samples.c.posterior_id),
        (segment_lists.c.file_name, segments.c.segment_list_id),
        (studies.c.id, study_metrics.c.study_id),
        (sensitivities.c.id, sensitive_volumes.c.sensitivity_id),
    ):
        for name in connection.scalars(sa.select(label).where(label.table.c.id.not_in(sa.select(child)))).all():
            yield f"{name} is in {label.table.name}, but has no row in {child.table.name}."


def relation_faults(connection: sa.Connection) -> Iterator[str]:
    """Rows that point to something, but to the wrong thing."""
    timeline = sa.case((releases.c.is_mock, releases.c.id))
    times = sa.select(triggers.c.gps_time).where(
        triggers.c.candidate_id == candidates.c.id, triggers.c.gps_time.is_not(None)
    )
    audits: dict[str, tuple[Any, ...]] = {
        "Candidates whose event is on another timeline, real or mock": (
            candidates.join(events).join(revisions).join(releases, releases.c.id == revisions.c.release_id),
            events.c.mock_release_id.is_distinct_from(timeline),
        ),
        "Candidates whose time is that of none of their triggers": (
            candidates,
            times.exists(),
            ~times.where(triggers.c.gps_time == candidates.c.gps_time).exists(),
        ),
        "Candidates with an injection of another revision": (
            candidates.join(injections),
            injections.c.revision_id != candidates.c.revision_id,
        ),
        "Scores of a candidate that is not in their run's revision": (
            scores.join(tables.score_runs).join(candidates, candidates.c.id == scores.c.candidate_id),
            candidates.c.revision_id != tables.score_runs.c.revision_id,
        ),
        "Segments outside the span of their list": (
            segments.join(segment_lists),
            (segments.c.gps_start < segment_lists.c.gps_start) | (segments.c.gps_end > segment_lists.c.gps_end),
        ),
        "Network states of a change that stored no list of segments": (
            network_states,
            network_states.c.change_id.not_in(sa.select(segment_lists.c.change_id)),
        ),
    }
    yield from _counted_faults(connection, audits)
    yield from _network_faults(connection)


def _network_faults(connection: sa.Connection) -> Iterator[str]:
    """Stored network states that do not follow from the lists of segments.

    The states of every change count, since --as-of reads the older ones.
    """
    lists: list[SegmentList] = []
    for change_id, added in load_segment_lists(connection).items():
        lists += added
        if not load_network_states(connection, change_id).equals(states_from(lists)):
            yield f"The network states of change {change_id} do not follow from the lists of segments."


def name_faults(connection: sa.Connection) -> Iterator[str]:
    """Faults in the events' names. No constraint can say these, since a name may pass from one event to another."""
    own, older = event_names.c.event_id == events.c.id, event_names.alias()
    follows = (older.c.event_id == event_names.c.event_id) & (older.c.number == event_names.c.number - 1)
    shown = sa.select(events.c.mock_release_id, shown_name().label("name")).subquery()
    audits: dict[str, tuple[Any, ...]] = {
        "Events whose first name is not in event_names": (
            events,
            ~sa.exists().where(own, event_names.c.number == 1, event_names.c.name == events.c.name),
        ),
        "Rows of event_names that belong to no event": (event_names, ~sa.exists().where(own)),
        "Renames that follow no earlier name": (event_names, IS_RENAME, ~sa.exists().where(follows)),
        "Names that several events of one timeline show": (
            shown.select().group_by(*shown.c).having(sa.func.count() > 1).subquery(),
        ),
    }
    yield from _counted_faults(connection, audits)


def _counted_faults(connection: sa.Connection, audits: Mapping[str, tuple[Any, ...]]) -> Iterator[str]:
    for wording, query in audits.items():
        if number := _count(connection, *query):
            yield f"{wording}: {number:,}."


def _count(connection: sa.Connection, source: sa.FromClause, *conditions: Any) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(source).where(*conditions)) or 0
