"""All of an ingest that needs no lock: a delivery is checked, and becomes the content of a revision."""

import logging
from dataclasses import dataclass, field, replace
from functools import cache

from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.content import Content, Declared
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.frames import Delivery, is_carried, places
from gwcatdb.domain.names import check_new_name, refuse_twin
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.ingest.candidates import StoredTime
from gwcatdb.ingest.checks.copied_data import report_twins, with_origin, with_stored_names, without_row_numbers
from gwcatdb.ingest.checks.known_times import known_in_mock, known_sky
from gwcatdb.ingest.checks.slips import refuse_slips
from gwcatdb.ingest.clustering import WINDOW_S
from gwcatdb.ingest.content import build_content, carry_forward
from gwcatdb.ingest.coverage.searches import with_one_cwb
from gwcatdb.ingest.declared_fars import with_far_factors, with_livetime
from gwcatdb.ingest.event_names import load_timeline
from gwcatdb.ingest.gwosc_listings import WHY_UNSCORED
from gwcatdb.ingest.mocks.labels import makes_a_mock
from gwcatdb.ingest.previous_revision import Previous
from gwcatdb.ingest.supersession import new_supersessions
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

log = logging.getLogger(__name__)

_CHAINS_NAMED = 5


@dataclass(frozen=True)
class IngestRequest:
    """A delivery, the release that it is for, and the user's options.

    `time_offset_s` is what has been added to the times of the delivery's injections.
    """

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


def prepare(database: Database, request: IngestRequest) -> Prepared:
    """Cluster, label and check the delivery. Nothing is written."""
    check_new_name("release", request.release)
    registry = registry_or_empty(database)
    refuse_twin_name(registry, request.release)
    _refuse_campaign_name(registry, request.release)
    base = registry.revision(request.release) if request.add else registry.newest_revision(request.release)
    previous = Previous(database, base) if base else None
    joins_mock = bool(base and base.is_mock)
    delivery = without_row_numbers(request.delivery)
    delivery = with_origin(database, registry, delivery, is_mock=joins_mock or makes_a_mock(delivery))
    if base and "is_exported" in delivery.triggers:
        with database.reading() as connection:
            delivery = with_stored_names(connection, registry, base, delivery)
    if base and request.add:
        with database.reading() as connection:
            delivery = carry_forward(connection, base, delivery)
    delivery = _without_test_events(delivery)
    _require_triggers(delivery)
    stored = () if base is None else base.coverage.pipelines if request.add else base.declared_pipelines
    delivery, declared = with_one_cwb(delivery, request.declared, stored)
    delivery, declared = with_far_factors(delivery, declared, previous)
    _check_new_rows(database, registry, request, base, delivery)
    has_another_cut = base and base.far_cut_is_declared and base.coverage.far_cut_hz != delivery.far_cut_hz
    if not (declared.far_cut_hz or has_another_cut):
        declared = replace(declared, far_cut_hz=delivery.far_cut_hz)
    stored_time = _stored_times(database, registry, request.release)
    content = with_livetime(build_content(delivery, declared, stored_time, request.time_offset_s, previous), base)
    require_same_kind(registry, request.release, content)
    new_supersessions(registry, request.release, request.supersedes, is_mock=content.is_mock)
    _report_long_chains(content)
    if not base or base.content_sha256 != content.sha256:
        report_twins(registry, request.release, content)
    return Prepared(request, content, base, len(delivery.triggers) - len(content.triggers))


def refuse_twin_name(registry: Registry, release: str) -> None:
    """Refuse a release's name that differs from another's only in letter case or punctuation.

    A release that is wholly retracted gives up its claim, since it may itself have been the slip.
    """
    refuse_twin("release", release, [*filter(registry.newest_revision, registry.release_names), *BUILT_IN_MOCKS])


def _check_new_rows(
    database: Database, registry: Registry, request: IngestRequest, base: Revision | None, delivery: Delivery
) -> None:
    """What the files bring must pass by itself: rows that are carried forward would hide its faults."""
    if request.add:
        new = delivery.triggers[~is_carried(delivery.triggers)].reset_index(drop=True)
        delivery = replace(delivery, triggers=new, injections=request.delivery.injections)
    is_mock = bool(base and base.is_mock) or makes_a_mock(delivery)
    known = known_in_mock(database, base if request.add else None) if is_mock else known_sky(database, registry)
    refuse_slips(delivery, request.declared.confirmed, replace(known, is_extended=request.add), is_mock=is_mock)


def _without_test_events(delivery: Delivery) -> Delivery:
    """The delivery without GraceDB's test and MDC events, unless it is a mock.

    A mock keeps them, since that is what it is made of. A real release takes none.
    """
    triggers = delivery.triggers
    if "is_test" not in triggers or makes_a_mock(delivery):
        return delivery
    is_test = triggers["is_test"].eq(True)
    if is_test.any() and (is_test | is_carried(triggers)).all():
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


def require_same_kind(registry: Registry, release: str, content: Content) -> None:
    """Refuse content that would turn a real release into a mock, or a mock into a real one or an unlabelled one."""
    if release in BUILT_IN_MOCKS and not (content.is_simulated and content.n_signals is not None):
        raise RefusedError(f"{release} is the name of a built-in simulated mock. Give another release name.")
    _refuse_campaign_name(registry, release)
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


def _refuse_campaign_name(registry: Registry, release: str) -> None:
    if any(revision.campaign for revision in registry.revisions_of(release)):
        raise RefusedError(f"{release} is a campaign of injections, which has no triggers. Give another release name.")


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
