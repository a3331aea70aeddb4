"""Q-values: from the searches' own FARs, or from each candidate's odds of being a signal."""

import numpy as np

from gwcatdb.arrays import Floats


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
    """The bound on the noise events with at most each lowest FAR. Each pipeline yields FAR x live time of them."""
    return n_pipelines * livetime_s * far_hz


def chance_of_noise(log_odds: Floats) -> Floats:
    """1 - p_astro, which keeps its digits where p_astro is nearly 1."""
    return np.exp(-np.logaddexp(0, log_odds))


def noise_by_odds(log_odds: Floats) -> Floats:
    """The noise events expected to rank at least as high as each candidate.

    That is the sum of 1 - p_astro over those with at least its odds. It is infinite for one that is ranked last.
    """
    falling = np.sort(-log_odds)
    sums = np.cumsum(chance_of_noise(-falling))
    return np.where(log_odds > -np.inf, sums[np.searchsorted(falling, -log_odds, side="right") - 1], np.inf)
