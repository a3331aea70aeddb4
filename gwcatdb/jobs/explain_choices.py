"""Which revision and which versions `explain` means, where the user does not say."""

import logging
from collections.abc import Sequence

import sqlalchemy as sa

from gwcatdb.db.lookups import candidates_of
from gwcatdb.domain.errors import NotFoundError, RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import command, listed
from gwcatdb.domain.records import Event, ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.jobs.explain import Explanations, explain_revision

log = logging.getLogger(__name__)


def choose_candidate(
    connection: sa.Connection, registry: Registry, event: Event, release: str | None
) -> tuple[Revision, int]:
    """The event's candidate in a release: by default the last stored that is scored, current and not superseded."""
    candidate_ids = candidates_of(connection, event)
    holding = [revision for revision in registry.revisions if revision.id in candidate_ids]
    if release:
        revision = registry.revision(release)
        if revision.id not in candidate_ids:
            raise NotFoundError(f"{event.name} is not in {revision}. Give --release one of {listed(holding)}.")
        return revision, candidate_ids[revision.id]
    standing = [revision for revision in holding if not revision.is_retracted]
    if not standing:
        raise RefusedError(f"{event.name} is only in retracted revisions. Give --release one of {listed(holding)}.")

    def preference(revision: Revision) -> tuple[bool, bool, bool, int]:
        is_scored = any(run.revision.id == revision.id for run in registry.runs)
        is_newest = revision == registry.newest_revision(revision.release)
        return is_scored, is_newest, not registry.successors(revision.release), revision.id

    revision = max(standing, key=preference)
    if others := sorted({each.release for each in standing} - {revision.release}):
        log.warning("Explaining %s as %s has it. --release chooses %s.", event.name, revision, " or ".join(others))
    return revision, candidate_ids[revision.id]


def choose_versions(registry: Registry, revision: Revision, models: Sequence[str]) -> list[ModelVersion]:
    """The named versions, or else each model's that gave the current scores, or would."""
    if models:
        return list({each.id: each for each in (registry.version_for(name, revision) for name in models)}.values())
    runs = {name: registry.current_run(revision, name) for name in registry.model_names}
    found = (run.version if run else registry.highest_fitting(name, revision.coverage) for name, run in runs.items())
    if versions := [version for version in found if version and version.settings.gives_confidence]:
        return versions
    raise RefusedError(
        f"No LR, MLP or XGBoost model fits {revision}. Make some with "
        f"`{command('curate', '--release', revision.release, '--out', 'report')}`."
    )


def explain_with_each(
    connection: sa.Connection,
    revision: Revision,
    versions: Sequence[ModelVersion],
    candidate: tuple[Event, int] | None,
    background: Revision | None,
) -> list[Explanations]:
    """One candidate or all, by each version that scores any."""
    explained, unscored = [], []
    for version in versions:
        log.info("Explaining %s", version)
        each = explain_revision(connection, revision, version, candidate and [candidate[1]], background=background)
        if len(each.candidate_ids):
            explained.append(each)
        else:
            unscored.append(version)
    if unscored:
        pipelines = sorted({printed_pipeline(name) for version in unscored for name in version.pipelines})
        subject = f"{candidate[0].name} in {revision}" if candidate else revision
        cause = f"{subject} has no score from {listed(unscored)}: it has no trigger from {' or '.join(pipelines)}."
        if not explained:
            raise RefusedError(f"{cause} `gwcatdb train --pipelines` makes a model of other pipelines.")
        log.warning(cause)
    return explained
