"""The listings of what is stored. Nothing here loads pandas."""

import logging

from gwcatdb.db.changes import load_change, load_changes, resolve_as_of, resolve_since
from gwcatdb.db.database import Database
from gwcatdb.db.freezes import listed_revisions, load_freezes, reported_run_ids
from gwcatdb.db.registry import read_registry, snapshot
from gwcatdb.db.studies import load_metrics, load_studies
from gwcatdb.domain.caveats import further_fits
from gwcatdb.domain.coverage import describe_gaps
from gwcatdb.domain.errors import NotFoundError
from gwcatdb.domain.records import AsOf, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.studies import METRIC_COLUMNS, study_caveat
from gwcatdb.domain.units import describe_far_cut

_log = logging.getLogger(__name__)

_LOG_COLUMNS = ("change", "recorded_at", "user", "verb", "summary")
_RELEASE_COLUMNS = (
    "release", "revision", "status", "kind", "triggers", "candidates", "signals", "injections", "pipelines", "far_cut",
    "scored_by", "superseded_by", "files", "ingested_at", "gaps",
)  # fmt: skip
_MODEL_COLUMNS = (
    "model", "version", "status", "classifier", "recipe", "trained_on", "training_data", "pipelines", "features",
    "inputs", "far_cut", "lowest_confidence", "seed", "calibration_signals", "calibration_noise", "test_auc",
    "trained_at", "further_fits",
)  # fmt: skip
_STUDY_COLUMNS = (
    "study", "recipe", "trained_on", "training_data", "tested_on", "test_data", "for_release", "features", "pipelines",
    "splits", "seed", "signal_fraction", "evaluated_at",
)  # fmt: skip
_FREEZE_COLUMNS = ("freeze", "change", "frozen_at", "user", "as_of", "revisions", "models", "trained_on", "sha256")


def log(database: Database, as_of: AsOf, since: AsOf = None) -> Rows:
    with database.reading() as connection:
        changes = load_changes(connection, resolve_as_of(connection, as_of))
        last_before = resolve_since(connection, since)
    return Rows(_LOG_COLUMNS, [tuple(vars(change).values()) for change in changes if change.id > last_before])


def releases(database: Database, as_of: AsOf) -> Rows:
    registry = read_registry(database, as_of)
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
            ", ".join(link.release for link in registry.supersessions if link.superseded == name) or None,
            "; ".join(source.file_name for source in revision.sources),
            revision.change.made_at,
            describe_gaps(revision.coverage.gaps) or None,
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
    names = (f"{version} (retracted)" if version.is_retracted else str(version) for version in versions)
    return ", ".join(names) or None


def models(database: Database, as_of: AsOf) -> Rows:
    registry = read_registry(database, as_of)
    values = [
        (
            version.name,
            version.number,
            "retracted" if version.is_retracted else "standing",
            version.settings.classifier,
            version.settings.recipe,
            str(version.training),
            version.training.training_kind,
            ",".join(version.pipelines),
            version.settings.features,
            len(version.inputs),
            None if version.far_cut_hz is None else version.far_cut_in_words,
            version.lowest_confidence if version.gives("confidence") else None,
            version.settings.seed,
            version.n_calibration_signals,
            version.n_calibration_noise,
            version.test_auc,
            version.change.made_at,
            further_fits(version) or None,
        )
        for name in registry.model_names
        for version in registry.versions_of(name)
    ]
    return Rows(_MODEL_COLUMNS, values)


def studies(database: Database, number: int | None, as_of: AsOf) -> Rows:
    """A row for each study, or the metrics of one."""
    with snapshot(database, as_of) as (connection, registry):
        revisions = {revision.id: revision for revision in registry.revisions}
        stored = [study for study in load_studies(connection, registry.last_change) if number in (None, study["id"])]
        if number is not None and not stored:
            raise NotFoundError(f"There is no study {number}. `gwcatdb studies` lists them.")
        metrics = [] if number is None else load_metrics(connection, number)
    records, mocks = [], []
    for study in stored:
        mock, target = revisions[study["mock_revision_id"]], revisions.get(study["target_revision_id"])
        test = revisions.get(study["test_revision_id"], mock)
        mocks += [mock, test]
        records.append(
            study
            | {
                "study": study["id"],
                "trained_on": str(mock),
                "training_data": mock.kind,
                "tested_on": str(test),
                "test_data": test.kind,
                "for_release": target and str(target),
                "pipelines": ",".join(study["pipelines"]),
                "splits": study["n_splits"],
                "evaluated_at": study["made_at"],
            }
        )
    if number is None:
        return Rows.from_records(_STUDY_COLUMNS, records, study_caveat(mocks))
    columns = (*METRIC_COLUMNS, "recipe", "training_data", "test_data")
    return Rows.from_records(columns, (records[0] | metric for metric in metrics), study_caveat(mocks))


def freezes(database: Database, as_of: AsOf) -> Rows:
    """A row for each freeze, with the revisions and model versions that its tables report."""
    values = []
    with snapshot(database, as_of) as (connection, registry):
        for freeze in load_freezes(connection).values():
            if freeze.change_id <= registry.last_change:
                change, ids = load_change(connection, freeze.change_id), reported_run_ids(connection, freeze)
                versions = [run.version for run in registry.runs if run.id in ids]
                if (revisions := listed_revisions(connection, freeze)) is None:
                    _log.warning("The freeze %s is damaged. Run `gwcatdb check`, and restore a backup.", freeze.name)
                names = revisions or (), map(str, versions), (version.trained_on for version in versions)
                joined = ("; ".join(dict.fromkeys(column)) for column in names)
                stamp = change.id, change.made_at, change.user_name
                values.append((freeze.name, *stamp, freeze.as_of_change_id, *joined, freeze.sha256))
    return Rows(_FREEZE_COLUMNS, values)
