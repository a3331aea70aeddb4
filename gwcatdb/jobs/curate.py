"""Curate: ingest if there are files, train if needed, and score."""

from collections.abc import Mapping
from dataclasses import dataclass

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.models import add_training_choice
from gwcatdb.db.registry import load_registry, registry_or_empty
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.records import Revision
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.jobs.ingest.job import IngestRequest, prepare, store
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.jobs.score import Scored, score
from gwcatdb.jobs.simulate import DEFAULT_MOCKS, training_mock
from gwcatdb.jobs.train import Trained, fit_missing, store_models, train
from gwcatdb.simulation.presets import BUILT_IN_MOCKS


@dataclass(frozen=True)
class Curated:
    """What each step did. `ingested` is None where no file was given."""

    revision: Revision
    ingested: IngestSummary | None
    trained: list[Trained]
    scored: list[Scored]


def curate(
    database: Database, subject: IngestRequest | str, models: Mapping[str, ModelSettings], on: str | None
) -> Curated:
    """Bring a new revision, or the stored one that `subject` names, to the point of being reported.

    The models are fitted before the revision is stored, so a refusal to train leaves no revision behind.
    """
    registry = registry_or_empty(database)
    mock_reference = on or registry.training_choice or DEFAULT_MOCKS[next(iter(models.values())).recipe]
    if isinstance(subject, str):
        revision, ingested = registry.revision(subject), None
        mock = training_mock(database, mock_reference)
        trained = train(database, models, mock, revision.coverage)
    elif subject.release == mock_reference:
        ingested = store(database, prepare(database, subject))
        revision = mock = ingested.revision
        trained = train(database, models, mock)
    else:
        prepared = prepare(database, subject)
        coverage = prepared.content.coverage
        if mock_reference in BUILT_IN_MOCKS and not registry.revisions_of(mock_reference):
            _require_simulated_pipelines(models, coverage.pipelines)
        mock = training_mock(database, mock_reference)
        fitted = fit_missing(database, registry, models, mock, coverage)
        ingested = store(database, prepared)
        revision = ingested.revision
        trained = (
            store_models(database, models, fitted, mock, coverage)
            if revision.coverage == coverage
            else train(database, models, mock, revision.coverage)
        )
    if on:
        _remember(database, mock, is_pinned=split_reference(on)[1] is not None)
    scored = score(database, [(revision, each.version) for each in trained])
    return Curated(revision, ingested, trained, scored)


def _require_simulated_pipelines(models: Mapping[str, ModelSettings], covered: tuple[str, ...]) -> None:
    for settings in models.values():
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
