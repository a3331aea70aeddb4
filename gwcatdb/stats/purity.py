"""Q-values, anchored to the pipelines' own FARs.

Each pipeline yields FAR x live time noise triggers. The baseline ranks by lowest FAR and counts on that alone.
A model divides each FAR by a bounded weight, and the expected noise grows by the noise's mean weight.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gwcatdb.domain.units import SECONDS_PER_DAY
from gwcatdb.stats.arrays import Booleans, Floats
from gwcatdb.stats.classifiers import member_class
from gwcatdb.stats.predictor import Predictor
from gwcatdb.stats.preparation import lowest_far_hz, within_cut

#: A mock's noise is judged below this FAR, however loose the cut: weaker noise is never near being selected.
NOISE_FAR_HZ = 2 / SECONDS_PER_DAY
#: With fewer, the mean weight of the tenth with the lowest FARs is too uncertain.
FEWEST_MOCK_NOISE = 1000
FEWEST_WEAK_CANDIDATES = 50
#: How far a model may overrule a FAR, down and up, against a mean of 1 for the mock's noise.
#: Wider limits gained no more signals on the mock's own noise, and lost some on other noise.
WEIGHT_LIMITS = (0.7, 10.0)
#: A candidate is weak, and in a real list nearly always noise, within this factor of the highest FAR judged.
_WEAK_FACTOR = 5.0
#: Selected noise has low FARs, so the mean weight is the highest of those over these shares, from the lowest FAR.
_STRONGEST_SHARES = (1.0, 0.3, 0.1)
#: The offset is sought between -100 and 100, to better than 1e-6.
_OFFSET_STEPS = 2**28


def q_values(expected_noise: Floats) -> Floats:
    """The lowest share of noise at which each candidate is selected.

    `expected_noise` gives, for each, how many noise events are expected to rank at least as high.
    """
    order = np.argsort(expected_noise, kind="stable")
    shares = expected_noise[order] / np.arange(1, len(order) + 1)
    result = np.empty(len(order))
    result[order] = np.minimum.accumulate(shares[::-1])[::-1]
    return np.minimum(result, 1)


def baseline_noise(far_hz: Floats, n_pipelines: int, livetime_s: float) -> Floats:
    """The bound on the noise events with at most each lowest FAR."""
    return n_pipelines * livetime_s * far_hz


@dataclass(frozen=True)
class MockNoise:
    """The lowest FARs and log-odds of a mock's noise, in order of FAR and up to `highest_far_hz`."""

    far_hz: Floats
    log_odds: Floats
    highest_far_hz: float
    margin: float = 1.0

    @classmethod
    def of(cls, predictor: Predictor, far_cut_hz: float) -> "MockNoise":
        """The noise that a model keeps from its mock, as a catalogue with this cut would show it."""
        highest_far_hz, sample = min(far_cut_hz, NOISE_FAR_HZ), predictor.training.sample
        if sample is None:
            return cls(np.empty(0), np.empty(0), highest_far_hz)
        far_hz = lowest_far_hz(predictor.inputs, sample.matrix)
        rows = np.flatnonzero(~sample.is_signal & (far_hz <= highest_far_hz) & predictor.scores_fairly(sample.keys))
        rows = rows[np.argsort(far_hz[rows], kind="stable")]
        matrix = within_cut(predictor.inputs, sample.matrix[rows], far_cut_hz)
        log_odds = predictor.log_odds(matrix, sample.keys[rows])
        return cls(far_hz[rows], log_odds, highest_far_hz, member_class(predictor.settings.classifier).NOISE_MARGIN)

    def is_weak(self, far_hz: Floats) -> Booleans:
        return (far_hz > self.highest_far_hz / _WEAK_FACTOR) & (far_hz <= self.highest_far_hz)

    def weak_bound(self, n_pipelines: int, livetime_s: float) -> float:
        """The most weak noise events that honest FARs lead one to expect."""
        return n_pipelines * livetime_s * self.highest_far_hz * (1 - 1 / _WEAK_FACTOR)

    def obstacle(self, far_hz: Floats) -> str:
        """Why a model cannot improve on the baseline for a catalogue with these FARs. Empty if it can."""
        if len(self.far_hz) < FEWEST_MOCK_NOISE:
            # This reaches captions and freezes, so it gives no figure of a mock that may be private.
            return f"the mock is too short, with fewer than {FEWEST_MOCK_NOISE:,} noise events to calibrate on"
        if (n_weak := self.is_weak(far_hz).sum()) < FEWEST_WEAK_CANDIDATES:
            return (
                f"the release has too few weak candidates to check the mock's noise against, {n_weak} where "
                f"{FEWEST_WEAK_CANDIDATES} are needed"
            )
        return ""

    def effective_far_hz(self, far_hz: Floats, log_odds: Floats) -> Floats:
        """A catalogue's FARs as the model ranks them, scaled so that the baseline's bound holds for them too.

        Where the catalogue's own weak candidates have more weight than the mock's weak noise, its noise is
        taken to look that much more like signals at every FAR.
        """
        offset = self._offset
        mock, weights = _weights(self.far_hz, self.log_odds, offset), _weights(far_hz, log_odds, offset)
        mean_weight = max(mock[: round(share * len(mock))].mean() for share in _STRONGEST_SHARES)
        is_weak = self.is_weak(self.far_hz)
        excess = weights[self.is_weak(far_hz)].mean() / (mock[is_weak] if is_weak.any() else mock).mean()
        return np.asarray(far_hz / weights * min(self.margin * mean_weight * max(excess, 1), WEIGHT_LIMITS[1]))

    @cached_property
    def _offset(self) -> float:
        """The highest offset that gives the mock's noise a mean weight of at most 1."""

        def mean_weight(step: int) -> float:
            return float(_weights(self.far_hz, self.log_odds, 200 * step / _OFFSET_STEPS - 100).mean())

        return 200 * (bisect_right(range(_OFFSET_STEPS), 1.0, lo=1, key=mean_weight) - 1) / _OFFSET_STEPS - 100


def _weights(far_hz: Floats, log_odds: Floats, offset: float) -> Floats:
    """Odds times FAR, so that within the limits FAR over weight ranks candidates just as the model does."""
    # A FAR of 1 Hz is beyond any cut, and stands in for an infinite one.
    log_weights = log_odds + np.log(np.minimum(far_hz, 1)) + offset
    return np.asarray(np.exp(np.clip(log_weights, *np.log(WEIGHT_LIMITS))))
