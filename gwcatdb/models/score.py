"""Score: one run for each revision and model version, never two."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry, read_registry
from gwcatdb.db.scores import add_run
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rates import rates_sentence
from gwcatdb.domain.records import ModelVersion, Pairing, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.files import HeldTable
from gwcatdb.models.campaigns.guard import is_of_other_runs, must_bear_out_rates, require_own_runs, require_stated_rates
from gwcatdb.models.honest_fars import needs_honest_fars
from gwcatdb.models.refusals import require_scorable, settle, stored_refusal
from gwcatdb.models.scoring import ComputedRun, compute_scores

log = logging.getLogger(__name__)

_COLUMNS = ("release", "revision", "model", "version", "candidates", "scored", "status")
_MOST_NAMED = 6


def score_releases(
    database: Database, releases: Sequence[str], models: Sequence[str], scores: Path | HeldTable | None = None
) -> Rows:
    """A row for each score run, whether it is added or was stored already."""
    registry = read_registry(database)
    if scores is None:
        pairings = choose_pairings(registry, releases, models)
        if not (is_named := bool(releases and models)):
            pairings = _without_other_runs(database, pairings)
        allowed = _without_refused(database, registry, pairings, is_named=is_named)
        runs = score(database, allowed, are_fars_checked=True)
    else:
        runs = [_score_supplied(database, registry, releases, models, scores)]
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

    What was asked for by name must be possible. What was not is skipped, and summed up for each release.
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
        passed_over = []
        for reference in models or standing:
            try:
                version = _usable_version(registry, reference, revision)
            except RefusedError:
                if releases and models:
                    raise
                version = None
            passed_over += [
                other for other in registry.versions_named(reference) if not version or other.id > version.id
            ]
            if version:
                pairings.append((revision, version))
        scoring = {version.name for paired, version in pairings if paired.id == revision.id}
        _note_skipped(revision, passed_over, scoring)
    # Asking again raises the refusal that explains why a named release or model was left with nothing.
    for revision in revisions if releases or not pairings else []:
        if not any(revision.id == paired.id for paired, _ in pairings):
            _usable_version(registry, (models or standing)[0], revision)
    for reference in models:
        if not any(version.name == split_reference(reference)[0] for _, version in pairings):
            _usable_version(registry, reference, revisions[0])
    return list({(revision.id, version.id): (revision, version) for revision, version in pairings}.values())


def _without_other_runs(database: Database, pairings: list[Pairing]) -> list[Pairing]:
    """Leave out versions that learnt from other observing runs. If nothing else remains, `score` refuses them."""
    with database.reading() as connection:
        kept = [pairing for pairing in pairings if not is_of_other_runs(connection, *pairing)] or pairings
    for revision, version in pairings:
        if (revision, version) not in kept:
            log.warning("Skipped %s for %s: it learnt from injections of other observing runs.", version, revision)
    return kept


def _without_refused(
    database: Database, registry: Registry, pairings: Sequence[Pairing], *, is_named: bool
) -> list[Pairing]:
    """Leave out what a release's FARs forbid, unless it was asked for by name or nothing else remains."""
    kept, errors = list(pairings), []
    for revision in dict.fromkeys(revision for revision, _ in pairings):
        own = [(each, version) for each, version in pairings if each == revision and not registry.run(each, version)]
        if strict := [pairing for pairing in own if needs_honest_fars(pairing[1].settings)]:
            with database.reading() as connection:
                error = stored_refusal(connection, revision)
            if error:
                errors.append(error)
                kept = [pairing for pairing in kept if pairing not in strict]
    settle(errors, is_fatal=is_named or not kept)
    return kept


def score(database: Database, pairings: Sequence[Pairing], *, are_fars_checked: bool = False) -> list[ScoreRun]:
    """Score what is not scored yet, and store it all in one transaction."""
    registry = read_registry(database)
    pending: dict[Revision, list[ModelVersion]] = {}
    for revision, version in pairings:
        if registry.run(revision, version) is None:
            pending.setdefault(revision, []).append(version)
            if version.settings.campaign:
                with database.reading() as connection:
                    require_own_runs(connection, revision, version, version.settings.campaign)
    computed = [
        (revision, version, scored)
        for revision, versions in pending.items()
        for version, scored in zip(
            versions, compute_scores(database, revision, versions, are_fars_checked=are_fars_checked), strict=True
        )
    ]
    for revision, version, scored in computed:
        if must_bear_out_rates(revision, version):
            with database.reading() as connection:
                require_stated_rates(connection, revision, version, scored.scores)
    registry = _store(database, computed) if computed else registry
    return [run for pairing in pairings if (run := registry.run(*pairing))]


def _score_supplied(
    database: Database, registry: Registry, releases: Sequence[str], models: Sequence[str], scores: Path | HeldTable
) -> ScoreRun:
    # The readers take a while to load, and no other kind of scoring needs them.
    from gwcatdb.models.supplied.run import require_same_scores, supplied_run
    from gwcatdb.readers import read_event_rows

    if len(releases) != 1 or len(models) != 1:
        raise InputError("--scores holds one model's log-odds for one release. Name one RELEASE and one --model.")
    revision = registry.revision(releases[0])
    version = registry.scoring_version(models[0], revision)
    if version.can_run:
        raise InputError(
            f"gwcatdb runs {version} itself. Leave out --scores, or name a model that `train --scores` made."
        )
    table = read_event_rows(scores, "scores")
    with database.reading() as connection:
        if not registry.run(revision, version):
            require_scorable(connection, revision, [version.settings])
        computed = supplied_run(connection, revision, version, table)
    if not registry.run(revision, version):
        registry = _store(database, [(revision, version, computed)])
    run = registry.run(revision, version)
    assert run is not None
    # A colleague may have stored another file for the pair while this one was being read.
    if run.scores_sha256 != table.sha256:
        with database.reading() as connection:
            require_same_scores(connection, run, computed)
    return run


def _store(database: Database, computed: Sequence[tuple[Revision, ModelVersion, ComputedRun]]) -> Registry:
    """Store the runs that no other writer has stored meanwhile."""
    with database.writing() as connection:
        registry = load_registry(connection)
        if not (computed := [pending for pending in computed if registry.run(*pending[:2]) is None]):
            return registry
        for revision, version, _ in computed:
            # This refuses either half of a pairing that a colleague retracted while it was being scored.
            registry.scoring_version(str(version), registry.revision(str(revision)))
        summary = listed(f"{revision} with {version}" for revision, version, _ in computed)
        change_id = log_change(connection, "score", summary)
        for revision, version, scored in computed:
            add_run(connection, revision, version, *scored, change_id)
        return load_registry(connection)


def _usable_version(registry: Registry, reference: str, revision: Revision) -> ModelVersion:
    version = registry.scoring_version(reference, revision)
    if not registry.run(revision, version):
        version.require_model(revision)
    return version


def _note_skipped(revision: Revision, versions: Sequence[ModelVersion], scoring: set[str]) -> None:
    """It is only a detail where each is of a model that is `scoring` the revision, in another version."""
    by_reason: dict[str, list[ModelVersion]] = {}
    for version in sorted(versions, key=lambda version: version.id):
        if version.is_for_another(revision.release):
            reason = "trained for another release"
        elif not version.can_score(revision.coverage):
            reason = "needing more than it covers"
        else:
            reason = (
                "needing --scores" if version.fits(revision.coverage, revision.release) else "narrower than it allows"
            )
        by_reason.setdefault(reason, []).append(version)
    if by_reason:
        groups = (f"{listed(group, most=_MOST_NAMED)}, as {reason}" for reason, group in by_reason.items())
        level = logging.DEBUG if {version.name for version in versions} <= scoring else logging.WARNING
        log.log(level, "Skipped for %s: %s.", revision, "; ".join(groups))
