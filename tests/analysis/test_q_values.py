import numpy as np
import pytest
from scipy.stats import false_discovery_control

from gwcatdb.analysis.selection.q_values import noise_by_odds, q_values


def test_q_values_are_benjamini_and_hochbergs():
    p_values = np.random.default_rng(0).random(200).round(2) ** 3
    assert q_values(200 * p_values) == pytest.approx(false_discovery_control(p_values))
    assert q_values(np.array([np.inf, 0.1])).tolist() == [1, 0.1]
    assert q_values(np.empty(0)).size == 0


def test_by_odds_a_q_value_is_the_mean_of_one_less_p_astro_and_ties_go_together():
    p_astro = np.array([0.5, 0.99, 0.8, 0.8, 0.0])
    with np.errstate(divide="ignore"):
        log_odds = np.log(p_astro / (1 - p_astro))
    assert q_values(noise_by_odds(log_odds)) == pytest.approx([0.91 / 4, 0.01, 0.41 / 3, 0.41 / 3, 1])
