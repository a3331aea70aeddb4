"""Stored revisions and models, as the arrays that the statistics take."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.arrays import Floats
from gwcatdb.db.models import load_parts
from gwcatdb.db.revisions import load_candidates, load_injections, load_triggers
from gwcatdb.domain.coverage import Coverage, Pair
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.methods import COMBINED_MOCK
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.combined.weights import injected_chirp_masses
from gwcatdb.models.features import build_features, columns_needed
from gwcatdb.models.recipes import Mock
from gwcatdb.models.supplied.calibrator import Calibrator


def load_loudest(connection: sa.Connection, revision: Revision, inputs: Iterable[Pair] = ()) -> pd.DataFrame:
    """Each pipeline's loudest triggers, with their FARs, p_astro and these inputs."""
    return load_triggers(connection, revision, columns_needed(inputs), loudest_only=True)


def choose_inputs(settings: ModelSettings, mock: Revision, coverage: Coverage) -> tuple[Pair, ...]:
    """What both the mock and the target cover of what the settings ask for."""
    if not mock.is_labelled:
        raise RefusedError(
            f"{mock} has no labels, so nothing can be trained on it. Give --on a mock that was ingested with "
            "--injections or a label column, or simulated-mdc."
        )
    if settings.is_combined:
        return settings.inputs(coverage, mock.coverage)
    if mock.release == COMBINED_MOCK and mock.is_simulated:
        raise RefusedError(
            f"{mock} suits `combined` alone, since its weak noise is decimated. Give --on simulated-mdc-long."
        )
    absent = [name for name in settings.pipelines if name not in mock.coverage.pipelines]
    if absent and settings.pipelines != DEFAULT_PIPELINES:
        raise RefusedError(
            f"{mock} has no {listed(map(printed_pipeline, absent))} to train on. Give --pipelines from "
            f"{', '.join(mock.coverage.pipelines)}, or another mock."
        )
    inputs = settings.inputs(coverage, mock.coverage)
    if not inputs:
        raise RefusedError(
            f"No model can be trained: it may use {', '.join(settings.pipelines)}, the mock {mock} covers "
            f"{', '.join(mock.coverage.pipelines)}, and the release covers {', '.join(coverage.pipelines)}. "
            "Give --pipelines that both cover, or --on another mock."
        )
    return inputs


def load_mock(connection: sa.Connection, mock: Revision, inputs: tuple[Pair, ...], far_cut_hz: float) -> Mock:
    """The candidates that have a trigger from the inputs' pipelines, in time order, keyed by event id."""
    features = build_features(load_loudest(connection, mock, inputs), inputs)
    rows = load_candidates(connection, mock).loc[features.candidate_ids]
    is_signal = (rows["label"] == 1).to_numpy()
    return Mock(str(mock), inputs, features.matrix, is_signal, rows["event_id"].to_numpy(), far_cut_hz)


def load_predictor(connection: sa.Connection, version: ModelVersion) -> Predictor:
    """A version's fitted model, from its stored parts.

    Whatever runs a classifier gets it here, and so is refused one that runs elsewhere.
    """
    version.require_model()
    return Predictor.from_parts(version.settings, version.inputs, load_parts(connection, version))


def load_calibrator(connection: sa.Connection, version: ModelVersion) -> Calibrator:
    return Calibrator.from_parts(version.settings, version.inputs, load_parts(connection, version))


def load_combiner(connection: sa.Connection, version: ModelVersion) -> Combiner:
    version.settings.require_known_rules()
    return Combiner.from_parts(version.inputs, load_parts(connection, version))


def load_truth(connection: sa.Connection, mock: Revision) -> pd.DataFrame:
    """A mock's labels by candidate id: `is_signal`, and the `chirp_mass` that was injected, if it is known."""
    candidates, masses = load_candidates(connection, mock), injected_chirp_masses(load_injections(connection, mock))
    return pd.DataFrame({"is_signal": candidates["label"] == 1, "chirp_mass": candidates["injection_id"].map(masses)})


def stored_log_odds(scores: pd.DataFrame) -> Floats:
    """The log-odds of stored scores, with the infinities that a database holds as nulls."""
    return np.where(scores["log_odds"].isna(), np.copysign(np.inf, scores["probability"] - 0.5), scores["log_odds"])


def common_far_cut_hz(run: ScoreRun) -> float:
    """The cut within which the revision, the mock and the model all keep every trigger."""
    shared = run.revision.coverage & run.version.training.coverage
    return min(shared.far_cut_hz, run.version.far_cut_hz or np.inf)
