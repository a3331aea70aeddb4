"""The `paper` recipe: one classifier on 80% of a mock, calibrated on 10% and tested on the rest."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.stats.arrays import Booleans, Floats, Integers
from gwcatdb.stats.classifiers import CLASSIFIERS
from gwcatdb.stats.conformal import Calibration
from gwcatdb.stats.predictor import Predictor

#: With fewer, the smallest p-value, 1 / (n + 1), could not reach 0.05.
FEWEST_CALIBRATION_ROWS = 19
_PARTS = 10
_BACKGROUND_ROWS = 100


@dataclass(frozen=True)
class Split:
    """Row numbers, in random order."""

    training: Integers
    calibration: Integers
    test: Integers


@dataclass(frozen=True)
class Fit:
    """A predictor, with the figures that describe its making."""

    predictor: Predictor
    n_training: int
    n_calibration_signals: int
    n_calibration_noise: int
    test_auc: float | None


def require_enough(is_signal: Booleans, mock: str) -> None:
    """Refuse a mock that would leave too few of either label to calibrate on."""
    signals, noise = int(is_signal.sum()), int((~is_signal).sum())
    if min(signals, noise) // _PARTS < FEWEST_CALIBRATION_ROWS:
        raise RefusedError(
            f"{mock} is too small to calibrate on. The model's pipelines find {signals:,} signals and "
            f"{noise:,} noise events in it, which leaves {signals // _PARTS:,} and {noise // _PARTS:,} for "
            f"calibration. That needs {FEWEST_CALIBRATION_ROWS} of each, so use a mock with at least "
            f"{FEWEST_CALIBRATION_ROWS * _PARTS} of each."
        )


def split(is_signal: Booleans, seed: int) -> Split:
    """Split 80:10:10 within each label."""
    order = np.random.default_rng(seed).permutation(len(is_signal))
    tenth = np.full(len(order), _PARTS)
    for has_label in (is_signal[order], ~is_signal[order]):
        count = int(has_label.sum())
        tenth[has_label] = np.arange(count) // max(count // _PARTS, 1)
    return Split(training=order[tenth > 1], calibration=order[tenth == 0], test=order[tenth == 1])


def fit(settings: ModelSettings, matrix: Floats, is_signal: Booleans, keys: Integers) -> Fit:
    """Fit and calibrate. `keys` identify the rows, so that a score can say whether it was trained on."""
    from sklearn.metrics import roc_auc_score

    rows = split(is_signal, settings.seed)
    # One thread gives the same model on any number of cores, and is faster at this size.
    with threadpool_limits(limits=1):
        member = CLASSIFIERS[settings.classifier].fit(
            matrix[rows.training], is_signal[rows.training], settings.hyperparameters, settings.seed
        )
    calibration = None
    if settings.gives_confidence:
        calibration = Calibration.fit(member.log_odds(matrix[rows.calibration]), is_signal[rows.calibration])
    predictor = Predictor(
        classifier=settings.classifier,
        members=(member,),
        calibration=calibration,
        background=matrix[rows.training[:_BACKGROUND_ROWS]],
        training_keys=np.sort(keys[rows.training]),
    )
    test_log_odds = np.nan_to_num(predictor.log_odds(matrix[rows.test]), posinf=1e9, neginf=-1e9)
    return Fit(
        predictor=predictor,
        n_training=len(rows.training),
        n_calibration_signals=len(calibration.signals) if calibration else 0,
        n_calibration_noise=len(calibration.noise) if calibration else 0,
        test_auc=float(roc_auc_score(is_signal[rows.test], test_log_odds)),
    )
