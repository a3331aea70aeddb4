"""Mondrian (label-conditional) conformal prediction: arXiv:2607.07272, A.3."""

from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Booleans, Floats, Integers

#: Far above the noise that batch size puts into a prediction, so that noise cannot break a tie.
LOG_ODDS_DECIMALS = 9


def rounded(log_odds: Floats) -> Floats:
    return np.round(log_odds, LOG_ODDS_DECIMALS)


def p_value(as_nonconforming: Floats | Integers, n_calibration: Floats | float) -> Floats:
    """(1 + m) / (1 + n). A label is in the prediction set when its p-value exceeds alpha."""
    return np.asarray((1 + as_nonconforming) / (1 + n_calibration), dtype=np.float64)


@dataclass(frozen=True)
class Calibration:
    """The sorted, rounded log-odds of the calibration candidates of each label. One ranked last has -inf.

    Ranks are taken on log-odds, not on the paper's 1 - P: the order is the same, but probabilities saturate.
    """

    signals: Floats
    noise: Floats

    @classmethod
    def fit(cls, log_odds: Floats, is_signal: Booleans) -> "Calibration":
        return cls(np.sort(rounded(log_odds[is_signal])), np.sort(rounded(log_odds[~is_signal])))

    def with_lost(self, n_signals: int) -> "Calibration":
        return Calibration(np.append(np.full(n_signals, -np.inf), self.signals), self.noise)

    def signals_below(self, log_odds: Floats) -> Integers:
        """How many calibration signals look no more like a signal than each candidate does."""
        return np.searchsorted(self.signals, rounded(log_odds), side="right")

    def noise_above(self, log_odds: Floats) -> Integers:
        """How many calibration noise events look at least as much like a signal as each candidate does."""
        return len(self.noise) - np.searchsorted(self.noise, rounded(log_odds), side="left")

    def confidence(self, log_odds: Floats) -> Floats:
        """The signal label's p-value, which is the supremum of the paper's equation 11."""
        return p_value(self.signals_below(log_odds), len(self.signals))

    def noise_p_value(self, log_odds: Floats) -> Floats:
        return p_value(self.noise_above(log_odds), len(self.noise))
