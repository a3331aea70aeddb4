"""Storing a revision's content, and reading it back as frames."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.batches import key_batches
from gwcatdb.db.bulk import insert_frame, read_frame
from gwcatdb.db.changes import add_row, next_id
from gwcatdb.domain.content import Content
from gwcatdb.domain.frames import INJECTION_COLUMNS
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry


def add_release(connection: sa.Connection, name: str, *, is_mock: bool, change_id: int) -> int:
    return add_row(connection, tables.releases, name=name, is_mock=is_mock, change_id=change_id)


def add_revision(
    connection: sa.Connection, content: Content, event_ids: pd.Series, *, release_id: int, number: int, change_id: int
) -> None:
    """Store the content as a revision. `event_ids` gives each of its candidates' events."""
    far_cut_hz = content.coverage.far_cut_hz
    revision_id = add_row(
        connection,
        tables.revisions,
        release_id=release_id,
        number=number,
        is_simulated=content.is_simulated,
        content_sha256=content.sha256,
        far_cut_hz=far_cut_hz if math.isfinite(far_cut_hz) else None,
        far_cut_is_declared=content.declared.far_cut_hz is not None,
        declared_pipelines=content.declared.pipelines,
        far_factors=dict(content.declared.far_factors),
        livetime_s=content.declared.livetime_s,
        n_triggers=len(content.triggers),
        n_candidates=len(content.candidates),
        n_signals=content.n_signals,
        n_injections=len(content.injections),
        change_id=change_id,
    )
    sources = pd.DataFrame([asdict(source) for source in content.sources]).rename_axis("position")
    insert_frame(connection, tables.source_files, sources.reset_index().assign(revision_id=revision_id))
    pairs = pd.DataFrame(sorted(content.coverage.pairs))
    insert_frame(connection, tables.covered_pairs, pairs.assign(revision_id=revision_id))
    for gap in content.coverage.gaps:
        connection.execute(tables.coverage_gaps.insert().values(revision_id=revision_id, **gap._asdict()))

    first_injection = _append(connection, tables.injections, content.injections.assign(revision_id=revision_id))
    candidates = content.candidates.assign(
        revision_id=revision_id, event_id=event_ids, injection_id=content.candidates["injection"] + first_injection
    )
    first_candidate = _append(connection, tables.candidates, candidates)
    triggers = content.triggers.assign(candidate_id=content.triggers["candidate"] + first_candidate)
    _append(connection, tables.triggers, triggers)


def _append(connection: sa.Connection, table: sa.Table, frame: pd.DataFrame) -> int:
    first_id = next_id(connection, table)
    insert_frame(connection, table, frame.assign(id=np.arange(first_id, first_id + len(frame))))
    return first_id


def load_triggers(
    connection: sa.Connection, revision: Revision, columns: Iterable[str], *, loudest_only: bool = False
) -> pd.DataFrame:
    """These columns of a revision's triggers, with `candidate_id`, in no particular order."""
    triggers = tables.triggers
    query = (
        sa.select(*(triggers.c[name] for name in dict.fromkeys(["candidate_id", *columns])))
        .join(tables.candidates)
        .where(tables.candidates.c.revision_id == revision.id)
    )
    return read_frame(connection, query.where(triggers.c.is_loudest) if loudest_only else query)


def triggers_of_events(
    connection: sa.Connection, event_ids: Iterable[int], columns: Iterable[str]
) -> Iterator[pd.DataFrame]:
    """As `load_triggers`, in every revision, for a few events at a time."""
    query = sa.select(*tables.triggers.c["candidate_id", *columns]).join(tables.candidates)
    for batch in key_batches(event_ids, size=100):
        yield read_frame(connection, query.where(tables.candidates.c.event_id.in_(batch)))


def candidates_of_events(connection: sa.Connection, event_ids: Iterable[int]) -> pd.DataFrame:
    """`id`, `event_id` and `revision_id`, in every revision."""
    columns = tables.candidates.c
    query = sa.select(*columns["id", "event_id", "revision_id"])
    batches = key_batches(event_ids) or [[]]
    return pd.concat(
        (read_frame(connection, query.where(columns.event_id.in_(each))) for each in batches), ignore_index=True
    )


def load_candidates(connection: sa.Connection, revision: Revision) -> pd.DataFrame:
    """By id, which is in time order: `event_id`, `gps_time`, `label`, `injection_id` and `superevent_status`."""
    candidates = tables.candidates
    columns = candidates.c["id", "event_id", "gps_time", "label", "injection_id", "superevent_status"]
    query = sa.select(*columns).where(candidates.c.revision_id == revision.id)
    return read_frame(connection, query).set_index("id").sort_index()


def load_named_candidates(connection: sa.Connection, registry: Registry, revision: Revision) -> pd.DataFrame:
    """By its id, each one's `event`, `event_id`, `observing_run`, `gps_time`, `label` and `superevent_status`."""
    candidates, events = tables.candidates, tables.events
    query = (
        sa.select(
            *candidates.c["id", "event_id", "gps_time", "label", "superevent_status"],
            events.c.name.label("event"),
            events.c.observing_run,
        )
        .join(events)
        .where(candidates.c.revision_id == revision.id)
    )
    frame = read_frame(connection, query).set_index("id").sort_index()
    is_renamed = frame["event_id"].isin(list(registry.renamed))
    frame.loc[is_renamed, "event"] = [registry.renamed[event_id] for event_id in frame["event_id"][is_renamed]]
    return frame


def load_injections(connection: sa.Connection, revision: Revision) -> pd.DataFrame:
    """A revision's injections, found or missed, indexed by id."""
    injections = tables.injections
    query = sa.select(*injections.c["id", *INJECTION_COLUMNS]).where(injections.c.revision_id == revision.id)
    return read_frame(connection, query).set_index("id").sort_index()


def load_span_s(connection: sa.Connection, revision: Revision) -> float:
    """The seconds from a revision's first candidate to its last."""
    candidates = tables.candidates
    span = sa.func.max(candidates.c.gps_time) - sa.func.min(candidates.c.gps_time)
    return float(connection.scalar(sa.select(span).where(candidates.c.revision_id == revision.id)) or 0)
