"""From the log-odds of a revision's candidates to a score run."""

import sqlalchemy as sa

from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import command, counted, listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.models.changed_inputs import events_with_changed_inputs
from gwcatdb.models.features import build_features
from gwcatdb.models.interface import RunState
from gwcatdb.models.loading import load_loudest, load_model
from gwcatdb.models.score_faults import score_faults
from gwcatdb.models.scoring import ComputedRun, Scorer, best_figures, giving_p_astro, score_triggers
from gwcatdb.models.supplied import scales, slips
from gwcatdb.models.supplied.calibrator import ranked
from gwcatdb.models.supplied.kind import SuppliedModel
from gwcatdb.models.supplied.matching import match_rows
from gwcatdb.readers.event_rows import EventRows


def supplied_run(connection: sa.Connection, revision: Revision, version: ModelVersion, table: EventRows) -> ComputedRun:
    """The score run that a table of log-odds gives.

    Each candidate that gets a score needs a row. Any other may have one, which is ignored.
    """
    model = load_model(connection, version)
    assert isinstance(model, SuppliedModel)
    calibrator, loudest = model.calibrator, load_loudest(connection, revision, version.inputs)
    rows = match_rows(connection, revision, table.frame)
    features = build_features(loudest, version.inputs, version.settings.rules)
    read = rows.loc[features.candidate_ids]
    is_ranked = ranked(version.inputs, features.matrix, calibrator.far_cut_hz)
    if len(missing := read["event"][read["row"].isna()]):
        raise InputError(
            f"{table.file} has no row for {counted(len(missing), 'candidate')} of {revision}: "
            f"{listed(missing, most=5)}. Give the log-odds of every candidate that `gwcatdb export` lists."
        )
    slips.require_numbers(read)
    slips.require_blindness(read[~is_ranked], version.inputs, calibrator.far_cut_hz)
    log_odds = read["log_odds"][is_ranked]
    far_hz = best_figures(loudest, version.pipelines, ())["assured_far_hz"][log_odds.index]
    slips.require_order(table.file, log_odds, far_hz, version)
    is_significant = slips.is_significant(far_hz).to_numpy()
    scales.require_same_scale(table.file, log_odds.to_numpy(), is_significant, version, calibrator.calibration)
    _require_fresh(connection, revision, version, table)
    scorer = Scorer.of(model, RunState(log_odds=read["log_odds"]), revision, version)
    candidates = load_candidates(connection, revision)
    [scores] = score_triggers([scorer], loudest, giving_p_astro(loudest), candidates)
    return ComputedRun(scores, (), table.file, table.sha256)


def require_same_scores(connection: sa.Connection, run: ScoreRun, computed: ComputedRun) -> None:
    """Refuse log-odds that differ from those of the stored run.

    The same log-odds may come again, in any order or format. Others must not pass for stored.
    """
    if score_faults(load_scores(connection, run), computed.scores, str):
        raise RefusedError(
            f"{run.version} has already scored {run.revision}, with other log-odds than those in "
            f"{computed.scores_file}, and stored scores never change. If the classifier has changed, `train` on its "
            "new log-odds makes another version. If the first file was a mistake, retract the version, and then "
            f"`train` and `score` again:\n  {command('retract', run.version, '--reason', 'Wrong log-odds')}"
        )


def _require_fresh(connection: sa.Connection, revision: Revision, version: ModelVersion, table: EventRows) -> None:
    registry = load_registry(connection)
    for run in registry.runs:
        if (run.version.id, run.scores_sha256) != (version.id, table.sha256) or run.revision.id == revision.id:
            continue
        if changed := events_with_changed_inputs(connection, registry, run.revision, revision, version.inputs):
            raise InputError(
                f"{table.file} is the very table that scored {run.revision}, but {revision} has other triggers for "
                f"{listed(changed, most=5)}. Export it, and run your classifier again. If that truly gives the same "
                "log-odds, add a column to the table, such as the revision."
            )
