"""Loudness never costs a clear candidate under the `stable` recipe."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.mock_arrays import BASIC, O3B, simulated
from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models import recipes
from gwcatdb.models.classifiers.loudness_ceiling import CLEAR_FAR, Ceiling
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.cut_and_caps import far_columns
from gwcatdb.models.recipes import model_settings
from gwcatdb.simulation import PRESETS
from tests.mocks import fitted, mock

CALIBRATED = ["lr", "xgboost", "mlp"]
CLEAR = np.log10(SECONDS_PER_YEAR / 0.01)
SETTINGS = {"O3b": O3B, "basic": BASIC, "full": replace(BASIC, inputs=wanted_inputs(DEFAULT_PIPELINES, "full"))}
#: It has loud glitches at low FARs, which teach a classifier that loudness costs.
GLITCHY = replace(PRESETS["llpic"], days=3, overrated_noise_per_day=150)


@cache
def glitchy(inputs, seed):
    return simulated(GLITCHY, seed, SETTINGS[inputs])[0]


def changes(predictor, rows):
    """In confidence, as clear candidates get louder in random ways. Some weak triggers come within the FAR cut."""
    rng = np.random.default_rng(0)
    before = np.tile(rows.matrix[rows.matrix[:, far_columns(rows.inputs)].max(axis=1) > CLEAR], (5, 1))
    is_loudness = [quantity == "far_hz" or quantity.startswith("snr") for _, quantity in rows.inputs]
    is_raised = is_loudness & (before > 0) & (rng.random(before.shape) < rng.random((len(before), 1)))
    after = before + is_raised * 10 ** rng.uniform(-2, 2, before.shape)
    return predictor.scores(after)["confidence"] - predictor.scores(before)["confidence"]


def without_ceilings(settings):
    return replace(settings, hyperparameters={k: v for k, v in settings.hyperparameters.items() if k != CLEAR_FAR})


@pytest.mark.parametrize("inputs", SETTINGS)
@pytest.mark.parametrize("classifier", CALIBRATED)
def test_loudness_never_costs(classifier, inputs):
    change = changes(recipes.fit(model_settings(classifier), glitchy(inputs, 0)).predictor, glitchy(inputs, 1))
    assert change.min() >= 0
    assert change.max() > 0.05


@pytest.mark.parametrize("classifier", CALIBRATED)
def test_nor_does_it_when_the_mock_has_no_clear_candidate(classifier):
    rows = glitchy("basic", 0)
    weak = rows.take(rows.matrix[:, far_columns(rows.inputs)].max(axis=1) < CLEAR - 2)
    assert changes(recipes.fit(model_settings(classifier), weak).predictor, rows).min() >= 0


def test_a_version_without_ceilings_scores_as_it_did_and_is_not_reused():
    settings, rows = model_settings("xgboost"), glitchy("O3b", 0)
    earlier = without_ceilings(settings)
    parts = recipes.fit(earlier, rows).predictor.to_parts()
    assert changes(Predictor.from_parts(earlier, rows.inputs, parts), rows).min() < -0.01
    assert not earlier.answers(settings)
    with pytest.raises(KeyError, match="ceilings"):
        Predictor.from_parts(settings, rows.inputs, parts)
    assert CLEAR_FAR not in model_settings("xgboost", recipe="paper").hyperparameters


@pytest.mark.parametrize("classifier", CALIBRATED)
def test_a_lone_trigger_has_no_step_where_it_becomes_clear(classifier):
    rows = np.array([[CLEAR + step, 12, 0, 0, 0, 0] for step in (-1 - 1e-6, -1 + 1e-6, -1e-6, 1e-6)])
    log_odds = fitted(classifier).predictor.log_odds(rows)
    assert log_odds[::2] == pytest.approx(log_odds[1::2], abs=1e-3)


@pytest.mark.parametrize("classifier", CALIBRATED)
def test_no_candidate_of_poor_far_gains_from_a_ceiling(classifier):
    predictor, rows = fitted(classifier).predictor, mock(seed=1)
    matrix = np.vstack([rows.matrix[rows.matrix[:, ::2].max(axis=1) < CLEAR - 1][:2000], [5.2, 73, 0, 0, 0, 0]])
    assert (predictor.log_odds(matrix) <= replace(predictor, ceilings=()).log_odds(matrix)).all()


def test_odds_that_soar_for_the_loudest_do_not_sink_the_weakest_clear_candidates():
    rows = mock()
    clear = np.minimum(rows.matrix[rows.matrix[:, ::2].max(axis=1) > CLEAR], 12.499)
    soaring = SimpleNamespace(log_odds=lambda matrix: 5 + (matrix[:, ::2].sum(axis=1) / 10) ** 4)
    ceiling = Ceiling.fit(model_settings("mlp"), rows.inputs, soaring, clear)
    assert np.quantile(ceiling.applied(clear, soaring.log_odds(clear)), 0.01) > 5
