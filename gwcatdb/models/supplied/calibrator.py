"""All that we hold of a classifier that runs elsewhere: what turns its log-odds into scores, and its stored form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats, Integers, pack, unpack
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models.classifiers.predictor import TRAINING_PART, plain_scores
from gwcatdb.models.conformal import Calibration, rounded
from gwcatdb.models.cut_and_caps import has_trigger, within_cut
from gwcatdb.models.outliers import Envelope
from gwcatdb.models.recipes.common import Mock

_CALIBRATION_PART = "calibration-000.npz"


@dataclass(frozen=True)
class Calibrator:
    """What turns supplied log-odds into scores: one split's calibration, at a FAR cut.

    `training_keys` are the mock's rows that were not held out.
    """

    settings: ModelSettings
    inputs: tuple[Pair, ...]
    far_cut_hz: float
    envelope: Envelope
    calibration: Calibration
    training_keys: Integers

    @classmethod
    def fit(cls, settings: ModelSettings, mock: Mock, log_odds: Floats) -> "Calibrator":
        """Calibrate on the mock's held-out rows.

        `log_odds` has a value for each of the mock's rows, which is NaN unless the row was held out.
        """
        is_held_out, is_ranked = ~np.isnan(log_odds), ranked(mock.inputs, mock.matrix, mock.far_cut_hz)
        # As under the stable recipe: a signal that the cut leaves with no trigger is a miss, and such noise is gone.
        rows = is_held_out & (is_ranked | mock.is_signal)
        calibration = Calibration.fit(np.where(is_ranked, log_odds, -np.inf)[rows], mock.is_signal[rows])
        envelope = Envelope.fit(mock.inputs, mock.matrix)
        return cls(settings, mock.inputs, mock.far_cut_hz, envelope, calibration, np.sort(mock.keys[~is_held_out]))

    def scores(self, matrix: Floats, keys: Integers | None, log_odds: Floats) -> pd.DataFrame:
        """Score each row from its supplied log-odds, as `Predictor.scores` would.

        A row with no trigger within the cut is ranked last, whatever its log-odds.
        """
        left = within_cut(self.inputs, matrix, self.far_cut_hz)
        log_odds = np.where(has_trigger(left), rounded(log_odds), -np.inf)
        was_trained_on = np.isin(np.full(len(matrix), -1) if keys is None else keys, self.training_keys)
        return pd.DataFrame(
            plain_scores(log_odds, was_trained_on, self.envelope.reasons(self.inputs, left))
            | {"confidence": self.calibration.confidence(log_odds)}
            | {"noise_p_value": self.calibration.noise_p_value(log_odds)}
        )

    def to_parts(self) -> dict[str, bytes]:
        return {
            "preparation.npz": pack(far_cut_hz=self.far_cut_hz),
            "envelope.npz": pack(**vars(self.envelope)),
            _CALIBRATION_PART: pack(**vars(self.calibration)),
            TRAINING_PART: pack(keys=self.training_keys),
        }

    @classmethod
    def from_parts(cls, settings: ModelSettings, inputs: Sequence[Pair], parts: Mapping[str, bytes]) -> "Calibrator":
        keys: Any = unpack(parts[TRAINING_PART])["keys"] if TRAINING_PART in parts else np.empty(0, np.int64)
        return cls(
            settings=settings,
            inputs=tuple(inputs),
            far_cut_hz=float(unpack(parts["preparation.npz"])["far_cut_hz"]),
            envelope=Envelope(**unpack(parts["envelope.npz"])),
            calibration=Calibration(**unpack(parts[_CALIBRATION_PART])),
            training_keys=keys,
        )


def ranked(inputs: Sequence[Pair], matrix: Floats, far_cut_hz: float) -> Booleans:
    """The rows whose log-odds count: those with a trigger within the cut."""
    return has_trigger(within_cut(inputs, matrix, far_cut_hz))
