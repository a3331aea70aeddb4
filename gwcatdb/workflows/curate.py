"""Curate: ingest if there are files, train if needed, score and report."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gwcatdb.cores import starting_workers
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.models import add_training_choice
from gwcatdb.db.registry import load_registry, registry_or_empty
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.files import HeldTable
from gwcatdb.ingest.campaigns.job import only_campaign
from gwcatdb.ingest.job import store
from gwcatdb.ingest.mocks.simulated import is_built_in, training_mock
from gwcatdb.ingest.preparation import IngestRequest, prepare
from gwcatdb.ingest.request import ON_FARS, IngestOptions, given_options, ingest_request
from gwcatdb.ingest.summary import IngestSummary
from gwcatdb.models.honest_fars import needs_honest_fars
from gwcatdb.models.recipes import n_members
from gwcatdb.models.refusals import content_refusal, settle, stored_refusal
from gwcatdb.models.score import score
from gwcatdb.models.settings import default_settings
from gwcatdb.models.train import Fitted, Target, Trained
from gwcatdb.output.folder import require_room_for_report
from gwcatdb.publish.job import report
from gwcatdb.simulation.presets import BUILT_IN_MOCKS
from gwcatdb.workflows.curation import Curation

log = logging.getLogger(__name__)


def curate(
    database: Database,
    files: Sequence[Path | HeldTable],
    release: str,
    options: IngestOptions,
    on: str | None,
    out: Path,
    site: bool,
    **choices: Any,
) -> Curation:
    """Ingest if there are files, train if needed, score and report. `choices` are the fields of `Choices`."""
    require_room_for_report(out)
    models = default_settings(**choices)
    if not options.get("add") and (campaign := only_campaign(files)):
        raise RefusedError(
            f"{campaign.name} is a campaign of injections, and has no candidates. Store it, and give it to --on:\n  "
            f"{command('ingest', campaign, '--release', 'CAMPAIGN')}"
        )
    subject = ingest_request(files, release, options) if files or given_options(options) else release
    words = ["curate", *map(_as_typed, files), "--release", release, *_option_words(options), "--out", out]
    words += [*_option_words({"on": on, "no_site": not site}), *next(iter(models.values())).options()]
    revision, ingested, trained = ingest_and_score(database, subject, models, on, words)
    written = report(
        database, [str(revision)], out, site, {"recipe": choices["recipe"]}, has_workers=started_workers(trained)
    )
    return Curation(ingested, trained, written)


def _as_typed(value: object) -> str:
    return "FILE" if isinstance(value, HeldTable) else str(value)


def _option_words(options: Mapping[str, Any]) -> Iterator[str]:
    """The options as they would be typed again, without the declarations on FARs, which a refusal adds."""
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if name in ON_FARS or isinstance(value, HeldTable) or not value:
            continue
        if value is True:
            yield option
        elif not isinstance(value, list | tuple | set):
            yield from (option, str(value))
        elif name == "supersedes":
            yield from (word for each in value for word in (option, each))
        else:
            yield from (option, ",".join(map(_as_typed, value)))


def started_workers(trained: Sequence[Trained]) -> bool:
    """Whether training these models has left worker processes running."""
    return any(model.is_new and n_members(model.version.settings) > 1 for model in trained)


def default_mock(registry: Registry, settings: ModelSettings, on: str | None = None) -> str:
    """The mock given now, or last, or else the model's own. A kind that has a built-in one takes no other of ours."""
    chosen, own = on or registry.training_choice, settings.kind.own_mock
    if own is None:
        return chosen or settings.default_mock
    name = split_reference(chosen or own)[0]
    is_ours = name in BUILT_IN_MOCKS and all(map(is_built_in, registry.revisions_of(name)))
    return chosen if chosen and not is_ours else own


def ingest_and_score(
    database: Database,
    subject: IngestRequest | str,
    models: Mapping[str, ModelSettings],
    on: str | None,
    words: Sequence[object] = (),
) -> tuple[Revision, IngestSummary | None, list[Trained]]:
    """Bring a new revision, or the stored one that `subject` names, to the point of being reported.

    The models are fitted before the revision is stored, so a refusal to train leaves no revision behind,
    unless the release is its own training mock. `words` begin the commands that a refusal of its FARs gives.
    """
    registry = registry_or_empty(database)
    prepared = prepare(database, subject) if isinstance(subject, IngestRequest) else None
    if prepared:
        error = content_refusal(database, prepared.request.release, prepared.content, words)
    else:
        stored = registry.revision(str(subject))
        with database.reading() as connection:
            error = stored_refusal(connection, stored, words)
    if error:
        models = {name: settings for name, settings in models.items() if not needs_honest_fars(settings)}
        settle([error], is_fatal=not models)
    mocks = {name: default_mock(registry, settings, on) for name, settings in models.items()}

    def fit(target: Target) -> Fitted:
        # With no search that the default classifiers read, a release still has its combined figures.
        names = [
            name
            for name, settings in models.items()
            if settings.pipelines != DEFAULT_PIPELINES or settings.inputs(target.coverage)
        ]
        if skipped := [name for name in models if name not in names]:
            log.warning("Not trained, since the release has no search that they read: %s.", listed(skipped))
        new = [name for name in names if mocks[name] in BUILT_IN_MOCKS and not registry.revisions_of(mocks[name])]
        with starting_workers(max((n_members(models[name]) for name in new), default=0), [report.__module__]):
            requests = {name: (models[name], training_mock(database, mocks[name])) for name in names}
        return Fitted(database, requests, target)

    fitted, ingested = None, None
    if prepared:
        if prepared.request.release not in mocks.values():
            for name, settings in models.items():
                is_chosen = not settings.reads_every_search and settings.pipelines != DEFAULT_PIPELINES
                if is_chosen and mocks[name] in BUILT_IN_MOCKS and not registry.revisions_of(mocks[name]):
                    _require_simulated_pipelines(settings, prepared.content.coverage.pipelines)
            content = prepared.content
            fitted = fit(Target(content.coverage, prepared.request.release, lambda: content.candidates["gps_time"]))
        ingested = store(database, prepared)
    revision = ingested.revision if ingested else registry.revision(str(subject))
    if fitted is None or fitted.target.coverage != revision.coverage:
        fitted = fit(Target.of(database, revision))
    fitted.require_stated_rates(revision)
    trained = fitted.store()
    # A campaign suits only the releases of its own runs, so it never becomes the default.
    if on and not (mock := training_mock(database, on)).campaign:
        _remember(database, mock, is_pinned=split_reference(on)[1] is not None)
    score(database, [(revision, model.version) for model in trained])
    return revision, ingested, trained


def _require_simulated_pipelines(settings: ModelSettings, covered: tuple[str, ...]) -> None:
    if not set(settings.pipelines) <= set(DEFAULT_PIPELINES) or set(settings.pipelines).isdisjoint(covered):
        raise RefusedError(
            f"No model can be trained: it may use {', '.join(settings.pipelines)}, the simulator covers "
            f"{', '.join(DEFAULT_PIPELINES)}, and the release covers {', '.join(covered)}. "
            "Give --pipelines that both cover, or --on a mock of your own."
        )


def _remember(database: Database, mock: Revision, *, is_pinned: bool) -> None:
    choice = str(mock) if is_pinned else mock.release
    with database.writing() as connection:
        if choice != load_registry(connection).training_choice:
            change_id = log_change(connection, "curate", f"train on {choice} from now on")
            add_training_choice(connection, mock, is_pinned=is_pinned, change_id=change_id)
