from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from benchmarks.mock_arrays import O3B
from gwcatdb.simulation import PRESETS
from gwcatdb.stats.preparation import lowest_far_hz
from gwcatdb.stats.purity import MockNoise, baseline_noise, q_values
from tests.mocks import fitted, mock

CATALOGUE = replace(PRESETS["catalogue"], days=3000, far_cut_hz=O3B.far_cut_hz)
GLITCHY = tuple(replace(search, glitch_share=0.3, glitch_index=2.0) for search in CATALOGUE.searches)


def test_q_values_are_benjamini_and_hochbergs():
    p_values = np.random.default_rng(0).random(200).round(2) ** 3
    assert q_values(200 * p_values) == pytest.approx(false_discovery_control(p_values))
    assert q_values(np.array([np.inf, 0.1])).tolist() == [1, 0.1]
    assert q_values(np.empty(0)).size == 0


@pytest.mark.parametrize(
    "changes", [{}, {"searches": GLITCHY}, {"shared_noise_scale": 3}], ids=["training", "glitchy", "shared"]
)
def test_the_false_share_holds_while_fars_are_honest(changes):
    """One catalogue as long as twenty runs stands for their mean."""
    predictor, rows = fitted("xgboost").predictor, mock(replace(CATALOGUE, **changes), 7)
    noise, far_hz = MockNoise.of(predictor, O3B.far_cut_hz), lowest_far_hz(O3B.inputs, rows.matrix)
    assert not noise.obstacle(far_hz)
    ranked = noise.effective_far_hz(far_hz, predictor.log_odds(rows.matrix))
    baseline, selected = (q_values(baseline_noise(each, 3, CATALOGUE.seconds)) <= 0.1 for each in (far_hz, ranked))
    assert 0.05 < 1 - rows.is_signal[selected].mean() < 0.1 + 2 * np.sqrt(0.1 / selected.sum())
    assert rows.is_signal[selected].sum() > (0.98 if changes else 1) * rows.is_signal[baseline].sum()


def test_a_model_that_likes_all_of_a_catalogues_noise_gains_nothing():
    noise = MockNoise.of(fitted("lr").predictor, O3B.far_cut_hz)
    far_hz = np.linspace(0.01, 1, 300) * O3B.far_cut_hz
    assert noise.effective_far_hz(far_hz, np.full(300, np.inf)) / far_hz == pytest.approx(1, abs=0.05)
