"""Ingest: one delivery becomes one revision, or nothing changes."""

import logging
from dataclasses import dataclass, field, replace
from functools import cache

import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.changes import log_change, next_id
from gwcatdb.db.database import Database
from gwcatdb.db.publications import add_supersessions
from gwcatdb.db.registry import load_registry, registry_or_empty
from gwcatdb.db.revisions import add_release, add_revision, load_candidates
from gwcatdb.domain.content import Content, Declared
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.frames import Delivery, places
from gwcatdb.domain.names import check_new_name, refuse_twin
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.jobs.ingest.candidates import StoredTime
from gwcatdb.jobs.ingest.content import build_content, carry_forward
from gwcatdb.jobs.ingest.copies import report_twins, with_origin, without_row_numbers
from gwcatdb.jobs.ingest.events import match_events
from gwcatdb.jobs.ingest.labels import makes_a_mock
from gwcatdb.jobs.ingest.listings import WHY_UNSCORED, store_listings
from gwcatdb.jobs.ingest.previous import Previous
from gwcatdb.jobs.ingest.rehearsal import event_changes
from gwcatdb.jobs.ingest.searches import with_one_cwb
from gwcatdb.jobs.ingest.slips import refuse_slips
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.jobs.ingest.supersession import new_supersessions
from gwcatdb.jobs.timeline import Matches, load_timeline, store_matches
from gwcatdb.simulation.presets import BUILT_IN_MOCKS
from gwcatdb.stats.clustering import WINDOW_S

log = logging.getLogger(__name__)

_LARGEST_QUIET_DROP = 1 / 5
_CHAINS_NAMED = 5


@dataclass(frozen=True)
class IngestRequest:
    """`time_offset_s` is what has been added to the times of the delivery's injections."""

    release: str
    delivery: Delivery
    declared: Declared = field(default_factory=Declared)
    add: bool = False
    allow_drop: bool = False
    supersedes: tuple[str, ...] = ()
    time_offset_s: float = 0.0
    is_dry_run: bool = False

    @property
    def has_only_names(self) -> bool:
        return bool(self.delivery.listings) and self.delivery.triggers.empty and not self.add


@dataclass(frozen=True)
class Prepared:
    """A request that has passed every check that needs no lock. `base` is the revision that it follows."""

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
    _refuse_twin_name(registry, request.release)
    base = registry.revision(request.release) if request.add else registry.newest_revision(request.release)
    delivery, declared = _checked_delivery(database, registry, request, base), request.declared
    if base and request.add:
        with database.reading() as connection:
            delivery, declared = carry_forward(connection, base, delivery, declared)
    delivery = _without_test_events(delivery)
    _require_triggers(delivery)
    delivery, declared = with_one_cwb(delivery, declared, base.coverage.pipelines if base else ())
    stored_time = _stored_times(database, registry, request.release)
    previous = Previous(database, base) if base else None
    content = build_content(delivery, declared, stored_time, request.time_offset_s, previous)
    _require_same_kind(registry, request.release, content)
    new_supersessions(registry, request.release, request.supersedes, is_mock=content.is_mock)
    _report_long_chains(content)
    if not base or base.content_sha256 != content.sha256:
        report_twins(registry, request.release, content)
    return Prepared(request, content, base, len(delivery.triggers) - len(content.triggers))


def _refuse_twin_name(registry: Registry, release: str) -> None:
    """A release that is wholly retracted gives up its claim, since it may itself have been the slip."""
    refuse_twin("release", release, [*filter(registry.newest_revision, registry.release_names), *BUILT_IN_MOCKS])


def _checked_delivery(
    database: Database, registry: Registry, request: IngestRequest, base: Revision | None
) -> Delivery:
    """What the files bring must pass by itself: rows that are carried forward would hide its faults."""
    joins_mock = bool(base and base.is_mock)
    delivery = without_row_numbers(request.delivery)
    delivery = with_origin(database, registry, delivery, is_mock=joins_mock or makes_a_mock(delivery))
    refuse_slips(delivery, request.declared.confirmed, is_mock=joins_mock or makes_a_mock(delivery))
    return delivery


def store(database: Database, prepared: Prepared) -> IngestSummary:
    """Write the revision, unless the release's newest already has this content."""
    request, content = prepared.request, prepared.content
    content.sha256  # noqa: B018 - computed now, so that the lock is not held for it
    with database.writing() as connection:
        registry = load_registry(connection)
        newest = registry.newest_revision(request.release)
        if newest and newest.content_sha256 == content.sha256:
            _write_publications(connection, registry, prepared, newest.release_id, None)
            return _summary(prepared, newest, None, 0)
        if newest == prepared.base:
            summary = _write(connection, registry, prepared)
            if request.is_dry_run:
                summary = replace(summary, events=event_changes(connection, newest, summary.revision))
            return summary
    # Another writer got in first, so the coverage that was kept and the rows that were carried are out of date.
    return ingest(database, request)


def _write(connection: sa.Connection, registry: Registry, prepared: Prepared) -> IngestSummary:
    release, content = prepared.request.release, prepared.content
    _refuse_twin_name(registry, release)
    _require_same_kind(registry, release, content)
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
    _write_publications(connection, registry, prepared, release_id, change_id)
    timeline_id = release_id if content.is_mock else None
    matches = match_events(content, load_timeline(connection, timeline_id, release if content.is_mock else None))
    n_dropped = _count_dropped(connection, registry.newest_revision(release), matches, prepared.request)
    store_matches(connection, timeline_id, matches, change_id)
    add_revision(connection, content, matches.event_ids, release_id=release_id, number=number, change_id=change_id)
    n_new_events = int((matches.event_ids >= first_new_event_id).sum())
    return _summary(prepared, load_registry(connection).revisions[-1], n_new_events, n_dropped)


def _write_publications(
    connection: sa.Connection, registry: Registry, prepared: Prepared, release_id: int, change_id: int | None
) -> None:
    """Supersessions and GWOSC's names are no part of the content, so they may be new where that is not."""
    request, is_mock = prepared.request, prepared.content.is_mock
    if request.delivery.listings and not is_mock:
        summary = f"GWOSC's names for {request.release}"
        store_listings(
            connection, request.delivery.listings, lambda: change_id or log_change(connection, "ingest", summary)
        )
    if superseded := new_supersessions(registry, request.release, request.supersedes, is_mock=is_mock):
        summary = f"{request.release} supersedes {listed(superseded)}"
        add_supersessions(connection, release_id, superseded.values(), log_change(connection, "supersede", summary))


def _without_test_events(delivery: Delivery) -> Delivery:
    """A mock keeps GraceDB's test and MDC events, since that is what it is made of. A real release takes none."""
    triggers = delivery.triggers
    if "is_test" not in triggers or makes_a_mock(delivery):
        return delivery
    is_test = triggers["is_test"].eq(True)
    is_carried = triggers.reindex(columns=["is_carried"])["is_carried"].eq(True)
    if is_test.any() and (is_test | is_carried).all():
        raise RefusedError(
            f"{places(triggers[is_test].head(1))}: these are test or MDC events, which never enter a real release. "
            "To load them as a mock, give --injections."
        )
    if is_test.any():
        log.warning(
            "Test and MDC events never enter a real release, so %s left out: %s.",
            f"{is_test.sum():,} were" if is_test.sum() > 1 else "1 was", places(triggers[is_test].head(5)),
        )  # fmt: skip
    return replace(delivery, triggers=triggers[~is_test].reset_index(drop=True))


def _require_triggers(delivery: Delivery) -> None:
    if len(delivery.triggers):
        return
    files = listed((source.file_name for source in delivery.sources if source.role == "triggers"), most=5)
    if delivery.listings:
        raise RefusedError(f"{files} is a list of names. {WHY_UNSCORED} `gwcatdb ingest` takes in the names alone.")
    if delivery.injections is not None:
        raise InputError(f"There are injections in {files}, but no triggers. Give it as --injections, beside triggers.")
    raise InputError(f"No trigger was read from {files}. Check the export, and the notes on what was left out.")


def _stored_times(database: Database, registry: Registry, release: str) -> StoredTime:
    """Looks a name up on the release's timeline, which is read only if a trigger has no time."""

    @cache
    def times() -> dict[str, float]:
        if not database.exists():
            return {}
        mock_id = next((each.release_id for each in registry.revisions_of(release) if each.is_mock), None)
        with database.reading() as connection:
            return load_timeline(connection, mock_id).times_by_name()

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
        is_dry_run=prepared.request.is_dry_run,
    )
