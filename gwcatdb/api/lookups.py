"""Look-ups as plain rows. The command line prints them, and `Catalogue` makes frames of them."""

from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.user_sql import run_query
from gwcatdb.domain.caveats import warn_of_simulation
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.jobs.history import HISTORY_COLUMNS, find_event, history_records

_RELEASE_COLUMNS = (
    "release", "revision", "kind", "triggers", "candidates", "signals", "injections", "pipelines", "far_cut",
    "scored_by", "files", "ingested_at",
)  # fmt: skip
_MODEL_COLUMNS = (
    "model", "version", "classifier", "recipe", "trained_on", "training_data", "pipelines", "features", "inputs",
    "seed", "calibration_signals", "calibration_noise", "test_auc", "trained_at",
)  # fmt: skip


def history(database: Database, event: str) -> Rows:
    with database.reading() as connection:
        registry = load_registry(connection)
        records = history_records(connection, registry, find_event(connection, event))
    run_ids = {record.get("score_run_id") for record in records}
    warn_of_simulation(run.version for run in registry.runs if run.id in run_ids)
    return Rows.from_records(HISTORY_COLUMNS, records)


def releases(database: Database) -> Rows:
    with database.reading() as connection:
        registry = load_registry(connection)
    values = [
        (
            revision.release,
            revision.number,
            revision.kind,
            revision.n_triggers,
            revision.n_candidates,
            revision.n_signals,
            revision.n_injections if revision.is_mock else None,
            ",".join(revision.coverage.pipelines),
            describe_far_cut(revision.coverage.far_cut_hz),
            ", ".join(str(run.version) for run in registry.runs if run.revision.id == revision.id) or None,
            "; ".join(source.file_name for source in revision.sources),
            revision.change.made_at,
        )
        for name in registry.release_names
        for revision in registry.revisions_of(name)
    ]
    return Rows(_RELEASE_COLUMNS, values)


def models(database: Database) -> Rows:
    with database.reading() as connection:
        registry = load_registry(connection)
    values = [
        (
            version.name,
            version.number,
            version.settings.classifier,
            version.settings.recipe,
            str(version.training),
            version.training.kind,
            ",".join(version.pipelines),
            version.settings.features,
            len(version.inputs),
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
