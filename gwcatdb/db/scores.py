"""Storing score runs, and reading them back as frames."""

from collections.abc import Iterable, Sequence

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.batches import key_batches
from gwcatdb.db.bulk import insert_frame, read_frame
from gwcatdb.db.changes import add_row
from gwcatdb.db.tables import score_runs, scores, signal_rates, triggers
from gwcatdb.domain.methods import COMMON_COLUMNS
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun


def add_run(
    connection: sa.Connection,
    revision: Revision,
    version: ModelVersion,
    frame: pd.DataFrame,
    rates: Sequence[SignalRate],
    scores_file: str | None,
    scores_sha256: str | None,
    change_id: int,
) -> None:
    """Store one version's scores of one revision. The frame is indexed by candidate id."""
    # Otherwise a slip in a model's code would store an empty figure, or one that no reader loads and no audit sees.
    assert set(frame.columns) <= _column_names(version), f"{version} gives a column that is not among its outputs"
    assert not version.outputs or version.outputs[0].name in frame, f"{version} does not give its first output"
    run_id = add_row(
        connection,
        score_runs,
        revision_id=revision.id,
        model_version_id=version.id,
        fits=version.fits(revision.coverage, revision.release),
        n_scored=len(frame),
        scores_file=scores_file,
        scores_sha256=scores_sha256,
        change_id=change_id,
    )
    insert_frame(connection, scores, frame.assign(score_run_id=run_id, candidate_id=frame.index))
    for rate in rates:
        connection.execute(signal_rates.insert().values(score_run_id=run_id, **vars(rate)))


def load_scores(connection: sa.Connection, run: ScoreRun) -> pd.DataFrame:
    """A run's scores, indexed by candidate id: the columns that every run has, and its version's outputs."""
    wanted = {"candidate_id", *_column_names(run.version)}
    query = sa.select(*(column for column in scores.c if column.name in wanted)).where(scores.c.score_run_id == run.id)
    return read_frame(connection, query).set_index("candidate_id").sort_index()


def _column_names(version: ModelVersion) -> set[str]:
    return {*COMMON_COLUMNS, *(column.name for column in version.outputs)}


def any_figure_reaches(
    connection: sa.Connection, runs: Iterable[ScoreRun], candidate_ids: Iterable[int], confidence: float, p_astro: float
) -> bool:
    """Whether any of these candidates has such a confidence in these runs, or such a p_astro of any kind."""
    is_high = (scores.c.confidence >= confidence) | (scores.c.combined_p_astro >= p_astro)
    scored = sa.select(scores.c.candidate_id).where(scores.c.score_run_id.in_([run.id for run in runs]), is_high)
    found = sa.select(triggers.c.candidate_id).where(triggers.c.p_astro >= p_astro)
    return any(
        connection.execute(query.where(query.selected_columns[0].in_(batch)).limit(1)).first()
        for batch in key_batches(candidate_ids)
        for query in (found, scored)
    )
