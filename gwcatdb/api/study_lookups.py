"""Stored studies as plain rows. Nothing here loads pandas."""

import logging

from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.studies import load_metrics, load_studies
from gwcatdb.domain.errors import NotFoundError
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.studies import METRIC_COLUMNS, study_caveat

log = logging.getLogger(__name__)

_STUDY_COLUMNS = (
    "study", "recipe", "trained_on", "training_data", "tested_on", "test_data", "for_release", "features", "pipelines",
    "splits", "seed", "signal_fraction", "evaluated_at",
)  # fmt: skip


def studies(database: Database, number: int | None = None, as_of: str | int | None = None) -> Rows:
    """A row for each study, or the metrics of one."""
    with database.reading() as connection:
        registry = load_registry(connection, as_of)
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
    if caveat := study_caveat(mocks):
        log.warning(caveat)
    if number is None:
        return Rows.from_records(_STUDY_COLUMNS, records)
    columns = (*METRIC_COLUMNS, "recipe", "training_data", "test_data")
    return Rows.from_records(columns, (records[0] | metric for metric in metrics))
