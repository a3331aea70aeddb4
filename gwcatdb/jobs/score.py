"""Score: one run for each revision and model version, never two."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import add_run
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry, require_standing
from gwcatdb.jobs.arrays import load_loudest, load_predictor
from gwcatdb.stats.features import Features, build_features
from gwcatdb.stats.predictor import Predictor

log = logging.getLogger(__name__)

Pairing = tuple[Revision, ModelVersion]


@dataclass(frozen=True)
class Scored:
    """`is_new` is false where the run was already stored."""

    run: ScoreRun
    is_new: bool


def choose_pairings(registry: Registry, releases: Sequence[str], models: Sequence[str]) -> list[Pairing]:
    """Pair each release with each model: by default every real release, and every model that fits.

    What was asked for by name must be possible. What was not is skipped, with the reason.
    """
    standing = [name for name in registry.model_names if registry.standing_versions(name)]
    if not registry.versions or not (standing or models):
        raise RefusedError(
            f"There is no model to score with{': every version is retracted' if registry.versions else ''}. "
            "`gwcatdb curate` or `gwcatdb train` makes one."
        )
    revisions = [registry.revision(reference) for reference in releases] or _unlabelled_releases(registry)
    pairings = []
    for revision in revisions:
        for reference in models or standing:
            try:
                version = registry.version_for(reference, revision)
            except RefusedError:
                if releases and models:
                    raise
                version = None
            _report_skipped(registry, reference, revision, version)
            if version:
                pairings.append((revision, version))
    # Asking again raises the refusal that explains why a named release or model was left with nothing.
    for revision in revisions if releases or not pairings else []:
        if not any(revision.id == paired.id for paired, _ in pairings):
            registry.version_for((models or standing)[0], revision)
    for reference in models:
        if not any(version.name == split_reference(reference)[0] for _, version in pairings):
            registry.version_for(reference, revisions[0])
    return list({(revision.id, version.id): (revision, version) for revision, version in pairings}.values())


def score(database: Database, pairings: Sequence[Pairing]) -> list[Scored]:
    """Score what is not scored yet, and store it all in one transaction."""
    with database.reading() as connection:
        registry = load_registry(connection)
    pending: dict[Revision, list[ModelVersion]] = {}
    for revision, version in pairings:
        if registry.run(revision, version) is None:
            pending.setdefault(revision, []).append(version)
    computed = [
        (revision, version, frame)
        for revision, versions in pending.items()
        for version, frame in zip(versions, compute_scores(database, revision, versions), strict=True)
    ]
    change_id = None
    if computed:
        with database.writing() as connection:
            registry = load_registry(connection)
            computed = [each for each in computed if registry.run(*each[:2]) is None]
            _require_still_standing(registry, [each[:2] for each in computed])
            if computed:
                summary = listed(f"{revision} with {version}" for revision, version, _ in computed)
                change_id = log_change(connection, "score", summary)
                for revision, version, frame in computed:
                    add_run(connection, revision, version, frame, change_id)
                registry = load_registry(connection)
    runs = (registry.run(*pairing) for pairing in pairings)
    return [Scored(run, run.change.id == change_id) for run in runs if run]


def compute_scores(database: Database, revision: Revision, versions: Sequence[ModelVersion]) -> list[pd.DataFrame]:
    """Each version's scores of the revision, indexed by candidate id. Nothing is written."""
    log.info("Scoring %s with %s", revision, listed(versions))
    with database.reading() as connection:
        loudest = load_loudest(connection, revision, (pair for version in versions for pair in version.inputs))
        # A mock's events are its own, so no other release can hold a training candidate.
        is_training_mock = any(version.training.release_id == revision.release_id for version in versions)
        event_ids = load_candidates(connection, revision)["event_id"] if is_training_mock else None
        predictors = [load_predictor(connection, version) for version in versions]
    features = {inputs: build_features(loudest, inputs) for inputs in {version.inputs for version in versions}}
    return [score_features(predictor, features[predictor.inputs], event_ids) for predictor in predictors]


def score_features(predictor: Predictor, features: Features, event_ids: pd.Series | None) -> pd.DataFrame:
    """The rows of a score run, indexed by candidate id as `event_ids` is. None says that none was trained on."""
    index = pd.Index(features.candidate_ids)
    scores = predictor.scores(features.matrix, None if event_ids is None else event_ids.loc[index].to_numpy())
    return scores.assign(
        max_p_astro=features.max_p_astro, min_far_hz=features.min_far_hz, n_pipelines=features.n_pipelines
    ).set_axis(index)


def _require_still_standing(registry: Registry, pairings: Sequence[Pairing]) -> None:
    """A colleague can retract either half of a pairing while its scores are being computed."""
    for revision, version in pairings:
        require_standing(registry.revisions_of(revision.release)[revision.number - 1])
        require_standing(registry.versions_of(version.name)[version.number - 1])


def _unlabelled_releases(registry: Registry) -> list[Revision]:
    newest = (registry.newest_revision(name) for name in registry.release_names)
    revisions = [revision for revision in newest if revision and not revision.is_labelled]
    if not revisions:
        raise RefusedError("There is no real release to score. Ingest one, or name a mock: `gwcatdb score MOCK`.")
    return revisions


def _report_skipped(registry: Registry, reference: str, revision: Revision, chosen: ModelVersion | None) -> None:
    for version in registry.versions_named(reference):
        if chosen and version.number <= chosen.number:
            break
        log.warning("Skipped for %s: %s %s.", revision, version, version.why_unfit(revision))
