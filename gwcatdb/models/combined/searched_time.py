"""How long was searched, judged from the candidates' times, and where a new observing run begins."""

import numpy as np

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.units import SECONDS_PER_DAY

#: A wait between candidates is a break if chance would leave one so long less often than this.
_LEAST_CHANCE = 1e-3
#: A little less than the break between O3a and O3b.
_LEAST_BETWEEN_RUNS_S = 28 * SECONDS_PER_DAY
#: No wait counts for more, even where the candidates are too few to show that it is a break.
_LONGEST_WAIT_S = 60 * SECONDS_PER_DAY


def searched_s(gps_times: Floats, *, leaves_out_breaks: bool) -> float:
    """The first and the last of n times lie, on average, one wait inside the time that was searched.

    A break counts as one usual wait.
    """
    waits_s = np.diff(np.sort(gps_times))
    if not len(waits_s):
        return 0.0
    usual_s = waits_s[~_is_break(waits_s)] if leaves_out_breaks else waits_s
    return float(np.minimum(usual_s, _LONGEST_WAIT_S).mean() * (len(waits_s) + 2))


def restarts(gps_times: Floats) -> Floats:
    """The time of the first candidate after each break that is long enough to part two observing runs."""
    times = np.sort(gps_times)
    waits_s = np.diff(times)
    return np.asarray(times[1:][_is_break(waits_s) & (waits_s > _LEAST_BETWEEN_RUNS_S)])


def _is_break(waits_s: Floats) -> Booleans:
    """Each wait is held against those no longer than itself, so that one break cannot hide another."""
    ordered_s, counts = np.sort(waits_s), np.arange(1, len(waits_s) + 1)
    with np.errstate(invalid="ignore"):
        shares = ordered_s / np.cumsum(ordered_s)
    # Of n waits between times that are spread at random, each exceeds a share s of their sum with chance (1 - s)^(n-1).
    is_unlikely = counts * (1 - shares) ** (counts - 1) < _LEAST_CHANCE
    # Most waits are no breaks.
    is_unlikely &= counts > len(waits_s) / 2 + 1
    return np.asarray(waits_s >= ordered_s[is_unlikely].min(initial=np.inf))
