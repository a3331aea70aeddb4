"""Mondrian (label-conditional) conformal prediction: arXiv:2607.07272, A.3."""

from dataclasses import dataclass

import numpy as np

from gwcatdb.stats.arrays import Booleans, Floats

#: Far above the noise that batch size puts into a prediction, so that noise cannot break a tie.
LOG_ODDS_DECIMALS = 9


def rounded(log_odds: Floats) -> Floats:
    return np.round(log_odds, LOG_ODDS_DECIMALS)


@dataclass(frozen=True)
class Calibration:
    """The sorted, rounded log-odds of the calibration candidates of each label.

    Ranks are taken on log-odds, not on the paper's 1 - P: the order is the same, but probabilities saturate.
    """

    signals: Floats
    noise: Floats

    @classmethod
    def fit(cls, log_odds: Floats, is_signal: Booleans) -> "Calibration":
        return cls(np.sort(rounded(log_odds[is_signal])), np.sort(rounded(log_odds[~is_signal])))

    def confidence(self, log_odds: Floats) -> Floats:
        """The signal label's p-value, which is the supremum of equation 11: (1 + m) / (1 + n).

        Of the n calibration signals, m look no more like a signal than the candidate does.
        """
        as_nonconforming = np.searchsorted(self.signals, rounded(log_odds), side="right")
        return (1 + as_nonconforming) / (1 + len(self.signals))

    def noise_p_value(self, log_odds: Floats) -> Floats:
        """The same for the noise label. A label is in the prediction set when its p-value exceeds alpha."""
        as_nonconforming = len(self.noise) - np.searchsorted(self.noise, rounded(log_odds), side="left")
        return (1 + as_nonconforming) / (1 + len(self.noise))
