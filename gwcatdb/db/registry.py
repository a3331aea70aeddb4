"""Reading the registry: all that the database holds, but for its bulk rows."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa

from gwcatdb.db import tables
from gwcatdb.db.database import Database
from gwcatdb.domain.coverage import Coverage, Pair
from gwcatdb.domain.records import Change, ModelVersion, Revision, ScoreRun, Source
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.units import NO_FAR_CUT


def registry_or_empty(database: Database) -> Registry:
    """The registry for a job that may be the first to write."""
    if not database.exists():
        return Registry()
    with database.reading() as connection:
        return load_registry(connection)


def load_registry(connection: sa.Connection) -> Registry:
    changes = {row.id: Change(**row._asdict()) for row in _all(connection, tables.changes)}
    retractions = _all(connection, tables.retractions)
    revisions = _revisions(connection, changes, {row.revision_id for row in retractions})
    retracted_versions = {row.model_version_id for row in retractions}
    versions = {
        row.id: _version(row, revisions, changes, row.id in retracted_versions)
        for row in _all(connection, tables.model_versions)
    }
    runs = tuple(
        ScoreRun(
            id=row.id,
            revision=revisions[row.revision_id],
            version=versions[row.model_version_id],
            fits=row.fits,
            n_scored=row.n_scored,
            change=changes[row.change_id],
        )
        for row in _all(connection, tables.score_runs)
    )
    training_choice = _training_choice(connection, revisions)
    return Registry(tuple(revisions.values()), tuple(versions.values()), runs, training_choice)


def _all(connection: sa.Connection, table: sa.Table) -> list[sa.Row[Any]]:
    return list(connection.execute(table.select().order_by(*table.primary_key)))


def _revisions(connection: sa.Connection, changes: dict[int, Change], retracted: set[int]) -> dict[int, Revision]:
    releases = {row.id: row for row in _all(connection, tables.releases)}
    pairs, sources = defaultdict(set), defaultdict(list)
    for row in _all(connection, tables.covered_pairs):
        pairs[row.revision_id].add(Pair(row.pipeline, row.quantity))
    for row in _all(connection, tables.source_files):
        sources[row.revision_id].append(Source(row.file_name, row.sha256, row.role, row.format))
    return {
        row.id: Revision(
            id=row.id,
            release_id=row.release_id,
            release=releases[row.release_id].name,
            number=row.number,
            is_mock=releases[row.release_id].is_mock,
            is_simulated=row.is_simulated,
            content_sha256=row.content_sha256,
            coverage=Coverage(frozenset(pairs[row.id]), row.far_cut_hz or NO_FAR_CUT),
            declared_pipelines=tuple(row.declared_pipelines),
            far_cut_is_declared=row.far_cut_is_declared,
            n_triggers=row.n_triggers,
            n_candidates=row.n_candidates,
            n_signals=row.n_signals,
            n_injections=row.n_injections,
            sources=tuple(sources[row.id]),
            change=changes[row.change_id],
            is_retracted=row.id in retracted,
        )
        for row in _all(connection, tables.revisions)
    }


def _version(
    row: sa.Row[Any], revisions: dict[int, Revision], changes: dict[int, Change], is_retracted: bool
) -> ModelVersion:
    return ModelVersion(
        id=row.id,
        name=row.name,
        number=row.number,
        settings=ModelSettings(
            classifier=row.classifier,
            recipe=row.recipe,
            features=row.features,
            pipelines=tuple(row.pipelines),
            seed=row.seed,
            hyperparameters=row.hyperparameters,
        ),
        inputs=tuple(Pair(*pair) for pair in row.inputs),
        training=revisions[row.training_revision_id],
        n_training=row.n_training,
        n_calibration_signals=row.n_calibration_signals,
        n_calibration_noise=row.n_calibration_noise,
        test_auc=row.test_auc,
        library_versions=row.library_versions,
        change=changes[row.change_id],
        is_retracted=is_retracted,
    )


def _training_choice(connection: sa.Connection, revisions: dict[int, Revision]) -> str | None:
    choices = _all(connection, tables.training_choices)
    if not choices:
        return None
    if choices[-1].revision_id is not None:
        return str(revisions[choices[-1].revision_id])
    return next(each.release for each in revisions.values() if each.release_id == choices[-1].release_id)
