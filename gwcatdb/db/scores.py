"""Storing score runs, and reading them back as frames."""

from collections.abc import Iterable, Sequence

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.batches import key_batches
from gwcatdb.db.bulk import insert_frame, read_frame
from gwcatdb.db.changes import add_row
from gwcatdb.db.tables import score_runs, scores, signal_rates, triggers
from gwcatdb.domain.quantities import COMBINED_COLUMNS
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
    run_id = add_row(
        connection,
        score_runs,
        revision_id=revision.id,
        model_version_id=version.id,
        fits=version.fits(revision.coverage),
        n_scored=len(frame),
        scores_file=scores_file,
        scores_sha256=scores_sha256,
        change_id=change_id,
    )
    insert_frame(connection, scores, frame.assign(score_run_id=run_id, candidate_id=frame.index))
    for rate in rates:
        connection.execute(signal_rates.insert().values(score_run_id=run_id, **vars(rate)))


def load_scores(connection: sa.Connection, run: ScoreRun) -> pd.DataFrame:
    """A run's scores, indexed by candidate id."""
    unwanted = {"score_run_id", *(() if run.version.settings.is_combined else COMBINED_COLUMNS)}
    query = sa.select(*(each for each in scores.c if each.name not in unwanted)).where(scores.c.score_run_id == run.id)
    return read_frame(connection, query).set_index("candidate_id").sort_index()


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
