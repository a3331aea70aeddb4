"""Reading the table of candidates from the database."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.beside import OtherRelease
from gwcatdb.candidates.searched_time import searched_time
from gwcatdb.candidates.table import TRIGGER_COLUMNS, CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.db.decisions import load_review_statuses
from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.db.scores import load_scores
from gwcatdb.db.segments import load_detectors
from gwcatdb.domain.columns import SEARCH_COLUMNS
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS, Thresholds
from gwcatdb.models.scoring import compute_scores


def load_table(
    connection: sa.Connection,
    registry: Registry,
    revision: Revision,
    runs: Sequence[ScoreRun] = (),
    thresholds: Thresholds = USUAL_THRESHOLDS,
    *,
    voters: Sequence[ModelVersion] | None = None,
    beside: Sequence[OtherRelease] = (),
    for_export: bool = False,
) -> CandidateTable:
    """A revision under some of its stored runs. By default, all of those that give a confidence make the lists.

    Only `for_export` reads every one of the `SEARCH_COLUMNS`, most of which nothing else shows.
    """
    versions = [run.version for run in runs]
    run_by_version = {run.version.id: run for run in runs}
    facts = load_named_candidates(connection, registry, revision)
    stored = [name for name in SEARCH_COLUMNS if name != "far_per_year"] if for_export else []
    return CandidateTable(
        revision=revision,
        facts=facts.join(load_detectors(connection, registry, revision)),
        triggers=load_triggers(connection, revision, [*TRIGGER_COLUMNS, *stored], loudest_only=True),
        scores={version_id: load_scores(connection, run) for version_id, run in run_by_version.items()},
        runs=tuple(runs),
        voters=[version for version in versions if version.gives("confidence")] if voters is None else voters,
        combining=next((version for version in versions if version.gives("combined_p_astro")), None),
        thresholds=thresholds,
        reviews=load_review_statuses(connection, registry.last_change),
        beside=beside,
    )


def load_table_under(
    database: Database,
    registry: Registry,
    revision: Revision,
    versions: Sequence[ModelVersion],
    combining: ModelVersion | None,
) -> CandidateTable:
    """A revision under versions that need not have scored it. Scores that are not stored are computed."""
    wanted = [*versions, combining] if combining else versions
    with database.reading() as connection:
        table = load_table(connection, registry, revision)
    return replace(
        table,
        scores=stored_or_computed_scores(database, registry, revision, wanted),
        runs=[run for version in wanted if (run := registry.run(revision, version))],
        voters=[version for version in versions if version.gives("confidence")],
        combining=combining,
    )


def stored_or_computed_scores(
    database: Database, registry: Registry, revision: Revision, versions: Sequence[ModelVersion]
) -> dict[int, pd.DataFrame]:
    """Each version's scores of a revision, by its id."""
    by_id = {version.id: version for version in versions}
    runs = filter(None, (registry.run(revision, version) for version in by_id.values()))
    with database.reading() as connection:
        scores = {run.version.id: load_scores(connection, run) for run in runs}
    if unscored := [version for key, version in by_id.items() if key not in scores]:
        computed = compute_scores(database, revision, unscored)
        scores |= {version.id: run.scores for version, run in zip(unscored, computed, strict=True)}
    return scores


def load_other_releases(
    connection: sa.Connection, registry: Registry, revisions: Sequence[Revision], shown: Sequence[Revision] = ()
) -> list[OtherRelease]:
    """Each of these revisions, to stand beside others.

    Each is labelled by its release, unless that could also mean another of these, or one `shown` or its search.
    """
    releases, found = [revision.release for revision in (*revisions, *shown)], []
    searches = {pipeline for revision in shown for pipeline in revision.coverage.pipelines}
    for revision in revisions:
        table = load_table(connection, registry, revision)
        is_plain = releases.count(revision.release) == 1 and revision.release not in searches
        label = revision.release if is_plain else str(revision)
        searched = searched_time(table.facts, revision.coverage.spans)
        found.append(OtherRelease(revision, label, table.frame.set_index("event_id"), searched))
    return found
