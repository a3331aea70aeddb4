"""Storing score runs, and reading them back as frames."""

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.bulk import insert_frame, read_frame
from gwcatdb.db.changes import add_row
from gwcatdb.db.tables import score_runs, scores
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun


def add_run(
    connection: sa.Connection, revision: Revision, version: ModelVersion, frame: pd.DataFrame, change_id: int
) -> None:
    """Store one version's scores of one revision. The frame is indexed by candidate id."""
    run_id = add_row(
        connection,
        score_runs,
        revision_id=revision.id,
        model_version_id=version.id,
        fits=version.fits(revision.coverage),
        n_scored=len(frame),
        change_id=change_id,
    )
    insert_frame(connection, scores, frame.assign(score_run_id=run_id, candidate_id=frame.index))


def load_scores(connection: sa.Connection, run: ScoreRun) -> pd.DataFrame:
    """A run's scores, indexed by candidate id."""
    query = scores.select().where(scores.c.score_run_id == run.id)
    return read_frame(connection, query).drop(columns="score_run_id").set_index("candidate_id").sort_index()
