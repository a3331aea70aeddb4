"""A kind of model that gwcatdb does not have, written as docs/contributing.md says.

It adds up the searches' log IFARs, and gives how many standard deviations that lies above the mock's noise.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import pack, unpack
from gwcatdb.domain.coverage import pipelines_of
from gwcatdb.models.cut_and_caps import far_columns, within_cut
from gwcatdb.models.interface import FittedModel, Model
from gwcatdb.models.recipes.common import auc

PART = "member-noise.npz"


def log_ifars(inputs, matrix, far_cut_hz):
    """A column for each search."""
    return within_cut(inputs, matrix, far_cut_hz)[:, np.unique(far_columns(inputs))]


@dataclass(frozen=True)
class Excess(Model):
    far_cut_hz: float
    mean: float
    spread: float

    @classmethod
    def fit(cls, settings, mock):
        sums, is_signal = log_ifars(mock.inputs, mock.rows.matrix, mock.far_cut_hz).sum(axis=1), mock.rows.is_signal
        noise = sums[~is_signal]
        model = cls(settings, mock.inputs, mock.far_cut_hz, noise.mean(), noise.std())
        return FittedModel(model, len(sums), int(is_signal.sum()), 0, len(noise), auc(sums, is_signal))

    def to_parts(self):
        return {PART: pack(far_cut_hz=self.far_cut_hz, mean=self.mean, spread=self.spread)}

    @classmethod
    def from_parts(cls, settings, inputs, parts):
        return cls(settings, inputs, **{name: float(value) for name, value in unpack(parts[PART]).items()})

    @classmethod
    def is_public(cls, settings):
        return True

    def score(self, triggers, context, state):
        features = triggers.features(self.inputs, self.settings.rules)
        by_search = log_ifars(self.inputs, features.matrix, self.far_cut_hz)
        sigmas = (by_search.sum(axis=1) - self.mean) / self.spread
        return pd.DataFrame(
            {
                "log_odds": sigmas - 3,
                "probability": 1 / (1 + np.exp(3 - sigmas)),
                "was_trained_on": context.is_training_mock,
                "outlier_reason": None,
                "sigmas": sigmas,
                "surest_search": np.array(pipelines_of(self.inputs))[by_search.argmax(axis=1)],
            },
            index=features.candidate_ids,
        )
