"""What every recipe takes and gives."""

from dataclasses import dataclass, replace

import numpy as np

from gwcatdb.domain.coverage import Pair
from gwcatdb.stats.arrays import Booleans, Floats, Integers
from gwcatdb.stats.predictor import Predictor

#: With fewer, the smallest p-value, 1 / (n + 1), could not reach 0.05.
FEWEST_CALIBRATION_ROWS = 19
BACKGROUND_ROWS = 100


@dataclass(frozen=True)
class Mock:
    """A mock's labelled candidates, as raw features. `keys` identify the rows, and `name` is for messages.

    `far_cut_hz` is the cut of the data that the model is meant for, which only the stable recipe heeds.
    """

    name: str
    inputs: tuple[Pair, ...]
    matrix: Floats
    is_signal: Booleans
    keys: Integers
    far_cut_hz: float

    def take(self, rows: Integers | Booleans) -> "Mock":
        return replace(self, matrix=self.matrix[rows], is_signal=self.is_signal[rows], keys=self.keys[rows])


@dataclass(frozen=True)
class Fit:
    """A predictor, with the figures that describe its making. Lost signals are among the calibration signals."""

    predictor: Predictor
    n_training: int
    n_calibration_signals: int
    n_lost_signals: int
    n_calibration_noise: int
    test_auc: float


def auc(log_odds: Floats, is_signal: Booleans) -> float:
    """The area under the ROC curve. Infinite log-odds rank first and last."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(is_signal, np.nan_to_num(log_odds, posinf=1e9, neginf=-1e9)))
