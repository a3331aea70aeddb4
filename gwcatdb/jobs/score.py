"""Score: one run for each revision and model version, never two."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry, read_registry
from gwcatdb.db.scores import add_run
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rates import rates_sentence
from gwcatdb.domain.records import ModelVersion, Pairing, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.files import HeldTable
from gwcatdb.results.scores import compute_scores

log = logging.getLogger(__name__)

_COLUMNS = ("release", "revision", "model", "version", "candidates", "scored", "status")


def score_releases(
    database: Database, releases: Sequence[str], models: Sequence[str], scores: Path | HeldTable | None = None
) -> Rows:
    """A row for each score run, whether it is added or was stored already."""
    registry = read_registry(database)
    runs = score(database, choose_pairings(registry, releases, models))
    values = []
    for run in runs:
        if any(rate.shipped_for for rate in run.rates):
            log.warning("%s: %s", run.revision, rates_sentence(run.rates))
        revision, version = run.revision, run.version
        status = "already stored" if registry.run(revision, version) else "added"
        names = revision.release, revision.number, version.name, version.number
        values.append((*names, revision.n_candidates, run.n_scored, status))
    return Rows(_COLUMNS, values, simulation_caveat(run.version for run in runs))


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
    revisions = [registry.revision(reference) for reference in releases] or registry.unlabelled_revisions()
    if not revisions:
        raise RefusedError("There is no real release to score. Ingest one, or name a mock: `gwcatdb score MOCK`.")
    pairings = []
    for revision in revisions:
        for reference in models or standing:
            try:
                version = registry.scoring_version(reference, revision)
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
            registry.scoring_version((models or standing)[0], revision)
    for reference in models:
        if not any(version.name == split_reference(reference)[0] for _, version in pairings):
            registry.scoring_version(reference, revisions[0])
    return list({(revision.id, version.id): (revision, version) for revision, version in pairings}.values())


def score(database: Database, pairings: Sequence[Pairing]) -> list[ScoreRun]:
    """Score what is not scored yet, and store it all in one transaction."""
    registry = read_registry(database)
    pending: dict[Revision, list[ModelVersion]] = {}
    for revision, version in pairings:
        if registry.run(revision, version) is None:
            pending.setdefault(revision, []).append(version)
    computed = [
        (revision, version, scored)
        for revision, versions in pending.items()
        for version, scored in zip(versions, compute_scores(database, revision, versions), strict=True)
    ]
    if computed:
        with database.writing() as connection:
            registry = load_registry(connection)
            computed = [each for each in computed if registry.run(*each[:2]) is None]
            for revision, version, _ in computed:
                # This refuses either half of a pairing that a colleague retracted while it was being scored.
                registry.scoring_version(str(version), registry.revision(str(revision)))
            if computed:
                summary = listed(f"{revision} with {version}" for revision, version, _ in computed)
                change_id = log_change(connection, "score", summary)
                for revision, version, scored in computed:
                    add_run(connection, revision, version, *scored, change_id)
                registry = load_registry(connection)
    return [run for pairing in pairings if (run := registry.run(*pairing))]


def _report_skipped(registry: Registry, reference: str, revision: Revision, chosen: ModelVersion | None) -> None:
    for version in registry.versions_named(reference):
        if chosen and version.number <= chosen.number:
            break
        log.warning("Skipped for %s: %s %s.", revision, version, version.why_unfit(revision))
