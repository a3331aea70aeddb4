"""Look-ups as plain rows. The command line prints them, and `Catalogue` makes frames of them."""

import logging
from dataclasses import astuple
from datetime import datetime

from gwcatdb.db.changes import load_changes, resolve_as_of
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.user_sql import run_query
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.jobs.find import find_event, only_a_name
from gwcatdb.jobs.history import HISTORY_COLUMNS, history_records

#: A change's number, or a time, which is UTC unless it has a zone. None is now.
AsOf = str | int | datetime | None

_LOG_COLUMNS = ("change", "recorded_at", "user", "verb", "summary")
_RELEASE_COLUMNS = (
    "release", "revision", "status", "kind", "triggers", "candidates", "signals", "injections", "pipelines", "far_cut",
    "scored_by", "superseded_by", "files", "ingested_at",
)  # fmt: skip
_MODEL_COLUMNS = (
    "model", "version", "status", "classifier", "recipe", "trained_on", "training_data", "pipelines", "features",
    "inputs", "far_cut", "lowest_confidence", "seed", "calibration_signals", "calibration_noise", "test_auc",
    "trained_at",
)  # fmt: skip


def history(database: Database, event: str | float, as_of: AsOf = None) -> Rows:
    with database.reading() as connection:
        registry = load_registry(connection, as_of)
        found = find_event(connection, event, registry.last_change)
        records = history_records(connection, registry, found)
    if not any(record["kind"] == "trigger" for record in records):
        logging.getLogger(__name__).warning(only_a_name(found))
    run_ids = {record.get("score_run_id") for record in records}
    warn_of_simulation(run.version for run in registry.runs if run.id in run_ids)
    return Rows.from_records(HISTORY_COLUMNS, records)


def log(database: Database, as_of: AsOf = None) -> Rows:
    with database.reading() as connection:
        changes = load_changes(connection, resolve_as_of(connection, as_of))
    return Rows(_LOG_COLUMNS, [astuple(change) for change in changes])


def releases(database: Database, as_of: AsOf = None) -> Rows:
    with database.reading() as connection:
        registry = load_registry(connection, as_of)
    values = [
        (
            revision.release,
            revision.number,
            _status(registry, revision),
            revision.kind,
            revision.n_triggers,
            revision.n_candidates,
            revision.n_signals,
            revision.n_injections if revision.is_mock else None,
            ",".join(revision.coverage.pipelines),
            describe_far_cut(revision.coverage.far_cut_hz),
            _scored_by(registry, revision),
            ", ".join(each.release for each in registry.supersessions if each.superseded == name) or None,
            "; ".join(source.file_name for source in revision.sources),
            revision.change.made_at,
        )
        for name in registry.release_names
        for revision in registry.revisions_of(name)
    ]
    return Rows(_RELEASE_COLUMNS, values)


def _status(registry: Registry, revision: Revision) -> str:
    if revision.is_retracted:
        return "retracted"
    return "newest" if revision == registry.newest_revision(revision.release) else "earlier"


def _scored_by(registry: Registry, revision: Revision) -> str | None:
    versions = (run.version for run in registry.runs if run.revision.id == revision.id)
    return ", ".join(f"{version}{' (retracted)' * version.is_retracted}" for version in versions) or None


def models(database: Database, as_of: AsOf = None) -> Rows:
    with database.reading() as connection:
        registry = load_registry(connection, as_of)
    values = [
        (
            version.name,
            version.number,
            "retracted" if version.is_retracted else "standing",
            version.settings.classifier,
            version.settings.recipe,
            str(version.training),
            version.training.kind,
            ",".join(version.pipelines),
            version.settings.features,
            len(version.inputs),
            None if version.far_cut_hz is None else describe_far_cut(version.far_cut_hz),
            version.lowest_confidence if version.settings.gives_confidence else None,
            version.settings.seed,
            version.n_calibration_signals,
            version.n_calibration_noise,
            version.test_auc,
            version.change.made_at,
        )
        for name in registry.model_names
        for version in registry.versions_of(name)
    ]
    return Rows(_MODEL_COLUMNS, values)


def sql(database: Database, query: str) -> Rows:
    with database.reading() as connection:
        registry = load_registry(connection)
        rows = run_query(connection, query)
    if "score" in query.lower():
        warn_of_simulation(run.version for run in registry.runs)
    return rows
