"""The `paper` recipe: one classifier on 80% of a mock, calibrated on 10% and tested on the rest."""

from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Booleans, Integers
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers import Task, member_class
from gwcatdb.models.classifiers.derived_features import fit_member
from gwcatdb.models.classifiers.mock_sample import MockSample
from gwcatdb.models.classifiers.predictor import Predictor, TrainingRows
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.cut_and_caps import Preparation, has_trigger
from gwcatdb.models.outliers import Envelope
from gwcatdb.models.recipes.common import BACKGROUND_ROWS, FEWEST_CALIBRATION_ROWS, Fit, Mock, Procedure, auc

_PARTS = 10
#: The hyperparameters of arXiv:2607.07272, A.2, where they are not our own.
PUBLISHED: dict[str, dict[str, float]] = {"mlp": {"hidden_units": 100}, "xgboost": {"trees": 96, "depth": 6}}


@dataclass(frozen=True)
class Split:
    """Row numbers, in random order."""

    training: Integers
    calibration: Integers
    test: Integers


def require_enough(mock: Mock) -> None:
    signals, noise = int(mock.is_signal.sum()), int((~mock.is_signal).sum())
    if min(signals, noise) // _PARTS < FEWEST_CALIBRATION_ROWS:
        raise RefusedError(
            f"{mock.name} is too small to calibrate on. The model's pipelines find {signals:,} signals and "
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


def training_task(settings: ModelSettings, mock: Mock) -> Task:
    return Task(mock.matrix, mock.is_signal, np.zeros(len(mock.inputs), bool), settings.hyperparameters, settings.seed)


def fit(settings: ModelSettings, mock: Mock) -> Fit:
    rows = split(mock.is_signal, settings.seed)
    training, held_out, test = mock.take(rows.training), mock.take(rows.calibration), mock.take(rows.test)
    member = fit_member(settings, mock.inputs, training_task(settings, training))
    calibrations = []
    if settings.gives("confidence"):
        # A row whose FARs are all lower bounds is ranked last, here as when it is scored.
        log_odds = np.where(has_trigger(held_out.matrix), member.log_odds(held_out.matrix), -np.inf)
        calibrations.append(Calibration.fit(log_odds, held_out.is_signal))
    sample = MockSample.draw(mock.matrix, mock.is_signal, mock.keys)
    no_folds = np.empty((0, 0), np.int64)
    predictor = Predictor(
        settings=settings,
        inputs=mock.inputs,
        preparation=Preparation.none(mock.inputs),
        envelope=Envelope.fit(mock.inputs, training.matrix),
        members=(member,),
        calibrations=tuple(calibrations),
        repeats=1,
        training=TrainingRows(training.matrix[:BACKGROUND_ROWS], np.sort(training.keys), no_folds, sample),
    )
    return Fit(
        predictor=predictor,
        n_training=len(rows.training),
        n_calibration_signals=sum(len(each.signals) for each in calibrations),
        n_lost_signals=sum(int(np.isneginf(each.signals).sum()) for each in calibrations),
        n_calibration_noise=sum(len(each.noise) for each in calibrations),
        test_auc=auc(predictor.log_odds(test.matrix), test.is_signal),
    )


PROCEDURE = Procedure(
    hyperparameters=lambda classifier: PUBLISHED.get(classifier, member_class(classifier).HYPERPARAMETERS),
    require_enough=require_enough,
    training_task=training_task,
    fit=fit,
    guarantee="covers each label with probability at least 1 - alpha, on average over splits.",
    has_folds=False,
)
