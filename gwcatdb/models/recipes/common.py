"""What every recipe takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers import Task
from gwcatdb.models.classifiers.derived_features import Derivation
from gwcatdb.models.classifiers.predictor import Predictor

#: With fewer, the smallest p-value, 1 / (n + 1), could not reach 0.05.
FEWEST_CALIBRATION_ROWS = 19
#: Confidence rests on the signals alone. The noise p-value stays valid with few noise events, only coarse.
FEWEST_NOISE_IN_CUT = 5
BACKGROUND_ROWS = 100


@dataclass(frozen=True)
class Mock:
    """A mock's labelled candidates, as raw features. `keys` identify the rows, and `name` is for messages.

    `far_cut_hz` is the cut to calibrate at, which is none for a recipe that heeds none. `n_lost_signals` have no
    row, and only calibrate: a campaign's own misses would make the scale depend on how far out it was drawn.
    """

    name: str
    inputs: tuple[Pair, ...]
    matrix: Floats
    is_signal: Booleans
    keys: Integers
    far_cut_hz: float
    n_lost_signals: int = 0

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


@dataclass(frozen=True)
class Procedure:
    """What a recipe does."""

    #: Given a classifier's name.
    hyperparameters: Callable[[str], Mapping[str, float]]
    #: Refuses, with the counts, a mock that would leave too few of either label to calibrate on.
    require_enough: Callable[[Mock], None]
    #: What a member is fitted to, given the rows that it may see. `--tune` searches on this.
    training_task: Callable[[ModelSettings, Mock], Task]
    fit: Callable[[ModelSettings, Mock], Fit]
    #: What it promises of coverage, for a study's page.
    guarantee: str
    #: Whether it uses folds. If not, it makes the paper's one split, and scores the rows that it trained on too well.
    has_folds: bool
    #: More columns for the classifier, by name. Stored versions call them, so a released one never changes or goes.
    derived_features: Mapping[str, Derivation] = field(default_factory=dict)
    #: The one classifier that gets a derived feature, where not all do.
    only_for: Mapping[str, str] = field(default_factory=dict)

    def derived_for(self, classifier: str) -> tuple[str, ...]:
        return tuple(name for name in self.derived_features if self.only_for.get(name, classifier) == classifier)


def auc(log_odds: Floats, is_signal: Booleans) -> float:
    """The area under the ROC curve. Infinite log-odds rank first and last."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(is_signal, np.nan_to_num(log_odds, posinf=1e9, neginf=-1e9)))
