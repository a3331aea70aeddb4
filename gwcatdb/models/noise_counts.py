"""How many weak triggers honest FARs promise, and whether a count bears that out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Floats
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_DAY, SECONDS_PER_HOUR, WEAK_FAR_HZ
from gwcatdb.models.honest_fars import WEAK_FACTOR

#: Each kind of `drift`'s checks may raise a false alarm this often, shared equally among its tests.
ALARM_RATE_PER_KIND = 0.01
#: That of the built-in mocks.
LOOSEST_CUT_HZ = 1 / SECONDS_PER_HOUR
#: Every list of all candidates reaches this far, and none of significant events does.
_TIGHTEST_USUAL_CUT_HZ = 1 / SECONDS_PER_DAY
#: A list with less than this share of the weak triggers that its FARs promise was cut on significance.
_LEAST_SHARE_OF_WEAK = 0.2
FEWEST_CANDIDATES = 16
FEWEST_EXPECTED = 5
#: The relative error allowed in the mock's estimate of how many weak triggers are signals.
_SIGNAL_COUNT_ERROR = 0.1


@dataclass(frozen=True)
class ExpectedCount:
    """One account of a pipeline's weak triggers: any amount of noise from the least to the most, and the signals."""

    least_noise: float
    most_noise: float
    signals: float
    noise_variance: float = 0.0

    def p_value(self, observed: int) -> float:
        """Two-sided, on the scale of square roots, where a Poisson count is nearly normal."""
        noise = min(max(observed - self.signals, self.least_noise), self.most_noise)
        expected = max(noise + self.signals, 1e-9)
        variance = 1 + ((_SIGNAL_COUNT_ERROR * self.signals) ** 2 + self.noise_variance) / expected
        deviation = 2 * (np.sqrt(observed + 3 / 8) - np.sqrt(expected + 1 / 8)) / np.sqrt(variance)
        return math.erfc(abs(deviation) / math.sqrt(2))

    def allowed(self, level: float) -> tuple[int, int]:
        """The lowest and the highest count whose p-value reaches the level."""

        def passes(count: int) -> bool:
            return self.p_value(count) >= level

        centre = round(self.most_noise + self.signals)
        beyond = centre + 1
        while passes(beyond):
            beyond *= 2
        return _last_to_pass(passes, centre, -1), _last_to_pass(passes, centre, beyond)


def lacks_weak(far_hz: Floats, far_cut_hz: float, searched_s: float) -> bool:
    """Whether these FARs are of significant events only. `searched_s` is the least time, summed over their searches."""

    def weak_and_promised(cut_hz: float) -> tuple[int, float]:
        is_weak = (far_hz > cut_hz / WEAK_FACTOR) & (far_hz <= cut_hz * FAR_CUT_SLACK)
        return int(is_weak.sum()), weak_rate_hz(cut_hz) * searched_s

    if far_cut_hz <= WEAK_FAR_HZ:
        return True
    observed, promised = weak_and_promised(far_cut_hz)
    if promised < FEWEST_EXPECTED or observed >= _LEAST_SHARE_OF_WEAK * promised:
        return False
    # A full list that stops short of its supposed cut is no such list: it differs from the mock.
    observed, promised = weak_and_promised(min(far_cut_hz, _TIGHTEST_USUAL_CUT_HZ))
    return observed < max(_LEAST_SHARE_OF_WEAK * promised, FEWEST_EXPECTED)


def weak_rate_hz(far_cut_hz: float) -> float:
    return far_cut_hz * (1 - 1 / WEAK_FACTOR)


def _last_to_pass(passes: Callable[[int], bool], passing: int, failing: int) -> int:
    """By bisection between two counts, in either order."""
    while abs(failing - passing) > 1:
        middle = (passing + failing) // 2
        passing, failing = (middle, failing) if passes(middle) else (passing, middle)
    return passing
