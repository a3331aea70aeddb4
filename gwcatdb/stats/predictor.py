"""A fitted, calibrated model: what it says of candidates, and its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.stats.arrays import Floats, Integers, pack, unpack
from gwcatdb.stats.classifiers import CLASSIFIERS, Member
from gwcatdb.stats.conformal import Calibration, rounded


@dataclass(frozen=True)
class Predictor:
    """`background` is a sample of training rows, as the baseline for explanations.

    `training_keys` are the keys, as given to the recipe, of the rows that the members were fitted on.
    """

    classifier: str
    members: tuple[Member, ...]
    calibration: Calibration | None
    background: Floats
    training_keys: Integers

    def log_odds(self, matrix: Floats) -> Floats:
        """The members' mean, rounded as calibration needs."""
        if not len(matrix):
            return np.empty(0)
        return rounded(np.mean([member.log_odds(matrix) for member in self.members], axis=0))

    def scores(self, matrix: Floats, keys: Integers) -> pd.DataFrame:
        """Score each row. Without a calibration there is no `confidence` or `noise_p_value`."""
        log_odds = self.log_odds(matrix)
        scores = {
            "log_odds": np.where(np.isfinite(log_odds), log_odds, np.nan),
            "probability": np.exp(-np.logaddexp(0, -log_odds)),
            "was_trained_on": np.isin(keys, self.training_keys),
        }
        if self.calibration:
            scores["confidence"] = self.calibration.confidence(log_odds)
            scores["noise_p_value"] = self.calibration.noise_p_value(log_odds)
        return pd.DataFrame(scores)

    def to_parts(self) -> dict[str, bytes]:
        suffix = CLASSIFIERS[self.classifier].file_suffix
        parts = {f"member-{n:03}.{suffix}": member.to_bytes() for n, member in enumerate(self.members)}
        if self.calibration:
            parts["calibration.npz"] = pack(**vars(self.calibration))
        return parts | {"training.npz": pack(background=self.background, keys=self.training_keys)}

    @classmethod
    def from_parts(cls, classifier: str, parts: Mapping[str, bytes]) -> "Predictor":
        load = CLASSIFIERS[classifier].load
        members = tuple(load(parts[name]) for name in sorted(parts) if name.startswith("member-"))
        calibration = Calibration(**unpack(parts["calibration.npz"])) if "calibration.npz" in parts else None
        training = unpack(parts["training.npz"])
        return cls(classifier, members, calibration, training["background"], training["keys"])
