"""Two normal populations, whose true log-odds are known."""

import numpy as np
import pytest
from scipy.special import expit, log_expit, logit

from gwcatdb import GwcatdbError
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.supplied.scales import require_log_odds, require_same_scale

SCALES = {
    "probabilities": expit,
    "percentages": lambda x: np.round(100 * expit(x)),
    "odds": np.exp,
    "logarithms of probabilities": log_expit,
}


def drawn(rng, n, signal_share, separation, prior):
    is_signal = rng.random(n) < signal_share
    statistic = rng.normal(np.where(is_signal, separation / 2, -separation / 2))
    return separation * statistic + logit(prior), is_signal


@pytest.mark.parametrize("seed", range(10))
def test_another_scale_is_named(seed):
    rng = np.random.default_rng(seed)
    prior = rng.uniform(0.4, 0.8)
    held_out, is_signal = drawn(rng, 500, prior, 2.5, prior)
    release, is_significant = drawn(rng, 100, 0.2, 2.5, prior)
    for name, scaled in SCALES.items():
        with pytest.raises(GwcatdbError, match=f"seem to be .*{name}"):
            require_log_odds("file", scaled(held_out), is_signal)
        with pytest.raises(GwcatdbError, match=f"seem to be .*{name}"):
            require_same_scale("file", scaled(release), is_significant, "mine", Calibration.fit(held_out, is_signal))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("prior", "separation"), [(0.9, 0.5), (0.1, 0.5), (0.62, 0.1), (0.7, 3)])
def test_log_odds_pass_though_they_keep_to_the_range_of_another_scale(seed, prior, separation):
    rng = np.random.default_rng(seed)
    held_out, is_signal = drawn(rng, 500, prior, separation, prior)
    release, is_significant = drawn(rng, 300, 0.2, separation, prior)
    # Trees give few distinct values, which single precision blurs.
    for given in (lambda x: x, lambda x: np.round(x, 1) + rng.normal(0, 1e-7, len(x))):
        require_log_odds("file", given(held_out), is_signal)
        calibration = Calibration.fit(given(held_out), is_signal)
        for part in (np.full(300, True), is_significant, ~is_significant):
            require_same_scale("file", given(release[part]), is_significant[part], "mine", calibration)


def test_one_candidate_gets_a_note(caplog):
    calibration = Calibration.fit(*drawn(np.random.default_rng(0), 500, 0.5, 2.5, 0.5))
    require_same_scale("file", np.array([99.0]), np.array([True]), "mine", calibration)
    assert "Check that they are not percentages" in caplog.text
