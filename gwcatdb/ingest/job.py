"""Ingest: one delivery becomes one revision, unless the release's newest has the same content."""

import logging
from dataclasses import replace

import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.changes import log_change, next_id
from gwcatdb.db.database import Database
from gwcatdb.db.publications import add_supersessions
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import add_release, add_revision, load_candidates
from gwcatdb.domain.content import Content
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.ingest.coverage.gaps import unrecorded_gaps
from gwcatdb.ingest.dry_run import event_changes
from gwcatdb.ingest.event_matching import match_events
from gwcatdb.ingest.event_names import Matches, load_timeline, store_matches
from gwcatdb.ingest.gwosc_listings import store_listings
from gwcatdb.ingest.preparation import IngestRequest, Prepared, prepare, refuse_twin_name, require_same_kind
from gwcatdb.ingest.summary import IngestSummary
from gwcatdb.ingest.supersession import new_supersessions

log = logging.getLogger(__name__)

_LARGEST_QUIET_DROP = 1 / 5


def ingest(database: Database, request: IngestRequest) -> IngestSummary:
    return store(database, prepare(database, request))


def store(database: Database, prepared: Prepared) -> IngestSummary:
    """Write the revision, unless the release's newest already has this content."""
    request, content = prepared.request, prepared.content
    content.sha256  # noqa: B018 - computed now, so that the lock is not held for it
    with database.writing() as connection:
        registry = load_registry(connection)
        newest = registry.newest_revision(request.release)
        if newest and _is_unchanged(newest, content):
            _write_publications(connection, registry, prepared, newest.release_id, newest.change.id, None)
            return _summary(prepared, newest, None, 0)
        if newest == prepared.base:
            summary = _write(connection, registry, prepared)
            if request.is_dry_run:
                summary = replace(summary, events=event_changes(connection, newest, summary.revision))
            return summary
    # Another writer got in first, so the coverage that was kept and the rows that were carried are out of date.
    return ingest(database, request)


def _is_unchanged(newest: Revision, content: Content) -> bool:
    """The checksum leaves out `--searched`, which makes a new revision only where it explains a silence."""
    if newest.content_sha256 != content.sha256:
        return False
    return content.declared.pipelines == newest.declared_pipelines or not unrecorded_gaps(content.triggers, newest)


def _write(connection: sa.Connection, registry: Registry, prepared: Prepared) -> IngestSummary:
    release, content = prepared.request.release, prepared.content
    refuse_twin_name(registry, release)
    require_same_kind(registry, release, content)
    earlier = registry.revisions_of(release)
    number = len(earlier) + 1
    log.info("%s %s@%d", "Trying" if prepared.request.is_dry_run else "Storing", release, number)
    change_id = log_change(connection, "ingest", f"{release}@{number}: {counted(len(content.triggers), 'trigger')}")
    release_id = (
        earlier[0].release_id
        if earlier
        else add_release(connection, release, is_mock=content.is_mock, change_id=change_id)
    )
    first_new_event_id = next_id(connection, tables.events)
    # Names come first, so that a candidate founds no event under another name than the published one.
    _write_publications(connection, registry, prepared, release_id, change_id, change_id)
    timeline_id = release_id if content.is_mock else None
    matches = match_events(content, load_timeline(connection, timeline_id, release if content.is_mock else None))
    n_dropped = _count_dropped(connection, registry.newest_revision(release), matches, prepared.request)
    store_matches(connection, timeline_id, matches, change_id)
    add_revision(connection, content, matches.event_ids, release_id=release_id, number=number, change_id=change_id)
    n_new_events = int((matches.event_ids >= first_new_event_id).sum())
    return _summary(prepared, load_registry(connection).revisions[-1], n_new_events, n_dropped)


def _write_publications(
    connection: sa.Connection,
    registry: Registry,
    prepared: Prepared,
    release_id: int,
    revision_change_id: int,
    change_id: int | None,
) -> None:
    """Store the supersessions and GWOSC's names.

    They are no part of the content, so they may be new where that is not, and there is no `change_id`.
    """
    request, is_mock = prepared.request, prepared.content.is_mock
    if request.delivery.listings and not is_mock:
        store_listings(connection, request.release, request.delivery, revision_change_id, change_id)
    if superseded := new_supersessions(registry, request.release, request.supersedes, is_mock=is_mock):
        summary = f"{request.release} supersedes {listed(superseded)}"
        add_supersessions(connection, release_id, superseded.values(), log_change(connection, "supersede", summary))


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


def _summary(prepared: Prepared, revision: Revision, n_new_events: int | None, n_dropped: int) -> IngestSummary:
    """`n_new_events` is None where no revision was stored."""
    content = prepared.content
    counts = content.triggers["pipeline"].value_counts().sort_index()
    return IngestSummary(
        revision=revision,
        is_new=n_new_events is not None,
        triggers_by_pipeline={str(pipeline): int(count) for pipeline, count in counts.items()},
        n_new_events=n_new_events or 0,
        n_dropped_events=n_dropped,
        n_duplicate_rows=prepared.n_duplicate_rows,
        n_found_injections=content.candidates["injection"].nunique(),
        supersedes=prepared.request.supersedes,
        previous=prepared.base,
        n_retracted=int(content.candidates["superevent_status"].count()),
        is_dry_run=prepared.request.is_dry_run,
    )
