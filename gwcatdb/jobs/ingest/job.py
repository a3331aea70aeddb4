"""Ingest: one delivery becomes one revision, or nothing changes."""

import logging
from dataclasses import dataclass, field
from functools import cache

import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.changes import log_change, next_id
from gwcatdb.db.database import Database
from gwcatdb.db.events import add_events, load_aliases, load_events
from gwcatdb.db.registry import load_registry, registry_or_empty
from gwcatdb.db.revisions import add_release, add_revision, load_candidates
from gwcatdb.domain.content import Content, Declared
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import Delivery
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.prose import counted
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.jobs.ingest.candidates import StoredTime
from gwcatdb.jobs.ingest.content import build_content, carry_forward
from gwcatdb.jobs.ingest.events import Matches, Timeline, match_events
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.simulation.presets import BUILT_IN_MOCKS
from gwcatdb.stats.clustering import WINDOW_S

log = logging.getLogger(__name__)

_LARGEST_QUIET_DROP = 1 / 5
_CHAINS_NAMED = 5


@dataclass(frozen=True)
class IngestRequest:
    release: str
    delivery: Delivery
    declared: Declared = field(default_factory=Declared)
    add: bool = False
    allow_drop: bool = False


@dataclass(frozen=True)
class Prepared:
    """A request that has passed every check that needs no lock. `base` is the revision that it adds to."""

    request: IngestRequest
    content: Content
    base: Revision | None
    n_duplicate_rows: int


def ingest(database: Database, request: IngestRequest) -> IngestSummary:
    return store(database, prepare(database, request))


def prepare(database: Database, request: IngestRequest) -> Prepared:
    """Cluster, label and check the delivery. Nothing is written."""
    check_new_name("release", request.release)
    registry = registry_or_empty(database)
    delivery, declared, base = request.delivery, request.declared, None
    if request.add:
        base = registry.revision(request.release)
        with database.reading() as connection:
            delivery, declared = carry_forward(connection, base, delivery, declared)
    content = build_content(delivery, declared, _stored_times(database, registry, request.release))
    _require_same_kind(registry, request.release, content)
    _report_long_chains(content)
    return Prepared(request, content, base, len(delivery.triggers) - len(content.triggers))


def store(database: Database, prepared: Prepared) -> IngestSummary:
    """Write the revision, unless the release's newest already has this content."""
    request, content = prepared.request, prepared.content
    content.sha256  # noqa: B018 - computed now, so that the lock is not held for it
    with database.writing() as connection:
        registry = load_registry(connection)
        newest = registry.newest_revision(request.release)
        if newest and newest.content_sha256 == content.sha256:
            return _summary(prepared, newest, None, 0)
        if not request.add or newest == prepared.base:
            return _write(connection, registry, prepared)
    # Another writer got in first, so what was carried forward is out of date.
    return ingest(database, request)


def _write(connection: sa.Connection, registry: Registry, prepared: Prepared) -> IngestSummary:
    release, content = prepared.request.release, prepared.content
    _require_same_kind(registry, release, content)
    earlier = registry.revisions_of(release)
    number = len(earlier) + 1
    log.info("Storing %s@%d", release, number)
    change_id = log_change(connection, "ingest", f"{release}@{number}: {counted(len(content.triggers), 'trigger')}")
    release_id = (
        earlier[0].release_id
        if earlier
        else add_release(connection, release, is_mock=content.is_mock, change_id=change_id)
    )
    timeline_id = release_id if content.is_mock else None
    timeline = Timeline(
        events=load_events(connection, timeline_id),
        aliases=load_aliases(connection, timeline_id),
        mock_release=release if content.is_mock else None,
        next_event_id=next_id(connection, tables.events),
    )
    matches = match_events(content, timeline)
    n_dropped = _count_dropped(connection, registry.newest_revision(release), matches, prepared.request)
    add_events(connection, timeline_id, matches.new_events, matches.new_aliases, change_id)
    add_revision(connection, content, matches.event_ids, release_id=release_id, number=number, change_id=change_id)
    return _summary(prepared, load_registry(connection).revisions[-1], matches, n_dropped)


def _timeline_id(registry: Registry, release: str) -> int | None:
    return next((each.release_id for each in registry.revisions_of(release) if each.is_mock), None)


def _stored_times(database: Database, registry: Registry, release: str) -> StoredTime:
    """Looks a name up on the release's timeline, which is read only if a trigger has no time."""

    @cache
    def times() -> dict[str, float]:
        if not database.exists():
            return {}
        timeline_id = _timeline_id(registry, release)
        with database.reading() as connection:
            events, aliases = load_events(connection, timeline_id), load_aliases(connection, timeline_id)
        aliased = aliases.merge(events[["id", "gps_time"]], left_on="event_id", right_on="id")
        return {
            name: time for rows in (events, aliased) for name, time in zip(rows["name"], rows["gps_time"], strict=True)
        }

    return lambda name: times().get(name)


def _require_same_kind(registry: Registry, release: str, content: Content) -> None:
    if release in BUILT_IN_MOCKS and not (content.is_simulated and content.n_signals is not None):
        raise RefusedError(f"{release} is the name of a built-in simulated mock. Give another release name.")
    earlier = registry.revisions_of(release)
    if earlier and content.is_mock and not earlier[0].is_mock:
        raise RefusedError(
            f"{release} is a real release, and these data are {'simulated' if content.is_simulated else 'labelled'}, "
            "which makes them a mock. Give them another release name."
        )
    if (
        earlier
        and earlier[0].is_mock
        and content.n_signals is None
        and (earlier[-1].is_labelled or not content.is_mock)
    ):
        raise RefusedError(
            f"{release} is a mock release, and these triggers have no labels. Give --injections or a label "
            "column or, if they are real, another release name."
        )


def _count_dropped(connection: sa.Connection, newest: Revision | None, matches: Matches, request: IngestRequest) -> int:
    if newest is None:
        return 0
    n_dropped = int((~load_candidates(connection, newest)["event_id"].isin(matches.event_ids)).sum())
    if n_dropped > _LARGEST_QUIET_DROP * newest.n_candidates and not request.allow_drop:
        raise RefusedError(
            f"These data lack {n_dropped:,} of the {newest.n_candidates:,} candidates of {newest}, and a revision "
            "replaces the whole release. If they are another catalogue, give another release name. To extend "
            "this one use --add; to replace it all the same, --allow-drop."
        )
    return n_dropped


def _report_long_chains(content: Content) -> None:
    chains = content.candidates[content.candidates["span_s"] > WINDOW_S]
    if len(chains):
        named = [
            f"\n  {span_s:.2f} s at GPS {gps_time:.2f}: {content.places_of([position])}"
            for position, gps_time, span_s in chains[["gps_time", "span_s"]].head(_CHAINS_NAMED).itertuples()
        ]
        first = f", the first {_CHAINS_NAMED} here" if len(chains) > _CHAINS_NAMED else ""
        log.warning(
            "Chains of triggers that span more than %g s, each kept as one candidate: %d%s.%s",
            WINDOW_S, len(chains), first, "".join(named),
        )  # fmt: skip


def _summary(prepared: Prepared, revision: Revision, matches: Matches | None, n_dropped: int) -> IngestSummary:
    content = prepared.content
    counts = content.triggers["pipeline"].value_counts().sort_index()
    return IngestSummary(
        revision=revision,
        is_new=matches is not None,
        triggers_by_pipeline={str(pipeline): int(count) for pipeline, count in counts.items()},
        n_new_events=len(matches.new_events) if matches else 0,
        n_dropped_events=n_dropped,
        n_duplicate_rows=prepared.n_duplicate_rows,
        n_found_injections=content.candidates["injection"].nunique(),
    )
