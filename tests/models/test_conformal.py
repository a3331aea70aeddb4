import numpy as np
import pytest
from crepes import ConformalClassifier
from hypothesis import given
from hypothesis import strategies as st

from gwcatdb.models.conformal import Calibration

#: Few distinct values, so that ties are common.
log_odds = st.lists(st.integers(-4, 4).map(lambda value: value / 2), min_size=1, max_size=30).map(np.array)


def calibrate(signals, noise):
    return Calibration.fit(np.concatenate([signals, noise]), np.arange(len(signals) + len(noise)) < len(signals))


@given(signals=log_odds, noise=log_odds, candidates=log_odds)
def test_p_values_equal_those_of_crepes(signals, noise, candidates):
    ours = calibrate(signals, noise)
    for p_values, sign in ((ours.confidence(candidates), -1), (ours.noise_p_value(candidates), 1)):
        bins = np.repeat([-1, 1], [len(signals), len(noise)])
        oracle = ConformalClassifier().fit(np.concatenate([-signals, noise]), bins=bins)
        expected = oracle.predict_p(sign * candidates[:, None], np.full(len(candidates), sign), smoothing=False)
        np.testing.assert_array_equal(p_values, expected[:, 0])


def test_closed_form():
    calibration = calibrate(np.array([1.0, 2.0, 2.0, 3.0]), np.array([0.0]))
    assert calibration.confidence(np.array([0.0, 2.0, 9.0])).tolist() == [1 / 5, 4 / 5, 1]


def test_floating_point_noise_breaks_no_tie():
    calibration = calibrate(np.array([0.3 + 4e-16]), np.array([0.3 - 4e-16]))
    assert calibration.confidence(np.array([0.3])) == calibration.noise_p_value(np.array([0.3])) == 1


def test_candidates_whose_probabilities_saturate_are_still_ranked():
    calibration = calibrate(np.array([50.0, 60.0, 70.0]), np.array([0.0]))
    assert calibration.confidence(np.array([55.0, 65.0])) == pytest.approx([0.5, 0.75])
