"""Stored revisions and models, as the arrays that the statistics take."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.arrays import Floats
from gwcatdb.db.models import load_parts
from gwcatdb.db.revisions import load_candidates, load_triggers
from gwcatdb.domain.coverage import Gap, Pair, pipelines_of
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.ingest.coverage.silences import lies_in
from gwcatdb.models.features import build_features, columns_needed
from gwcatdb.models.interface import Model, model_class
from gwcatdb.models.recipes import Mock
from gwcatdb.models.spans import load_fits


def load_loudest(connection: sa.Connection, revision: Revision, inputs: Iterable[Pair] = ()) -> pd.DataFrame:
    """Each pipeline's loudest triggers, with their FARs, p_astro and these inputs."""
    return load_triggers(connection, revision, columns_needed(inputs), loudest_only=True)


def fully_searched(candidates: pd.DataFrame, inputs: Iterable[Pair], gaps: Iterable[Gap]) -> pd.Series:
    """Whether all of the inputs' pipelines ran at each candidate's time. No model may learn from any other."""
    pipelines = pipelines_of(inputs)
    return ~lies_in(candidates["gps_time"], [gap for gap in gaps if gap.pipeline in pipelines])


def load_mock(
    connection: sa.Connection, mock: Revision, inputs: tuple[Pair, ...], far_cut_hz: float, gaps: Iterable[Gap] = ()
) -> Mock:
    """The `fully_searched` candidates that have a trigger from the inputs' pipelines, in time order, by event id."""
    loudest, candidates = load_loudest(connection, mock, inputs), load_candidates(connection, mock)
    features = build_features(loudest[loudest["candidate_id"].map(fully_searched(candidates, inputs, gaps))], inputs)
    rows = candidates.loc[features.candidate_ids]
    is_signal = (rows["label"] == 1).to_numpy()
    return Mock(str(mock), inputs, features.matrix, is_signal, rows["event_id"].to_numpy(), far_cut_hz)


def load_model(connection: sa.Connection, version: ModelVersion) -> Model:
    """A version's fitted model, from its stored parts."""
    settings = version.settings
    settings.require_known_rules()
    load = partial(model_class(settings.classifier).from_parts, settings)
    return load_fits(load, version.inputs, version.span_searches, load_parts(connection, version))


def stored_log_odds(scores: pd.DataFrame) -> Floats:
    """The log-odds of stored scores, with the infinities that a database holds as nulls."""
    return np.where(scores["log_odds"].isna(), np.copysign(np.inf, scores["probability"] - 0.5), scores["log_odds"])


def common_far_cut_hz(run: ScoreRun) -> float:
    """The cut within which the revision, the mock and the model all keep every trigger."""
    shared = run.revision.coverage & run.version.training.coverage
    return min(shared.far_cut_hz, run.version.far_cut_hz or np.inf)
