"""A campaign's signals and a simulated mock's noise, in the forms that models are fitted to."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gwcatdb.domain.campaigns import CampaignSettings
from gwcatdb.domain.settings import DEFAULT_SEED
from gwcatdb.models.campaigns.signals import CampaignSignals
from gwcatdb.models.cut_and_caps import Preparation, has_trigger
from gwcatdb.models.features import build_features
from gwcatdb.models.recipes import Mock
from gwcatdb.models.training_data import TrainingData

#: The share of the population that thinning may lose. `combined` takes weights, which make up for its own.
_CLASSIFIERS_LOSS, _COMBINED_LOSS = 0.02, 0.3


@dataclass(frozen=True)
class CampaignData(TrainingData):
    """Its `revision` is the mock that gives the noise. That mock's own signals give only the share that a cut loses."""

    signals: CampaignSignals = field(kw_only=True)
    settings: CampaignSettings = field(kw_only=True)
    seed: int = field(default=DEFAULT_SEED, kw_only=True)

    @cached_property
    def rows(self) -> Mock:
        mock, limits = super().rows, Preparation.none(self.inputs).for_campaign(self.inputs, self.settings)
        within_cut = limits.cut(mock.matrix)
        is_noise = has_trigger(within_cut) & ~mock.is_signal
        kept_share = has_trigger(within_cut)[mock.is_signal].mean()
        signals = build_features(self.signals.sample(self.inputs, self.seed, _CLASSIFIERS_LOSS)[0], self.inputs)
        n_signals = len(signals.matrix)
        return Mock(
            f"{self.signals.campaign}, with the noise of {self.revision},",
            self.inputs,
            np.vstack([limits.cut(signals.matrix), within_cut[is_noise]]),
            np.arange(n_signals + is_noise.sum()) < n_signals,
            np.concatenate([signals.candidate_ids, mock.keys[is_noise]]),
            self.far_cut_hz,
            n_lost_signals=round(n_signals * (1 / kept_share - 1)) if n_signals else 0,
        )

    def loudest(self) -> pd.DataFrame:
        loudest = super().loudest()
        noise = loudest[~loudest["candidate_id"].map(self._mock_truth["is_signal"])]
        floors_hz = noise["pipeline"].map(dict(self.settings.far_floors_hz)).astype(float)
        noise = noise.assign(far_hz=np.fmax(noise["far_hz"], floors_hz))
        return pd.concat([self._weighted[0], noise], ignore_index=True)

    def truth(self) -> pd.DataFrame:
        signals = pd.DataFrame({"is_signal": True, "weight": self._weighted[1]})
        return pd.concat([signals, self._mock_truth[~self._mock_truth["is_signal"]]])

    @cached_property
    def _mock_truth(self) -> pd.DataFrame:
        return super().truth()

    @cached_property
    def _weighted(self) -> tuple[pd.DataFrame, pd.Series]:
        return self.signals.sample(self.inputs, self.seed, _COMBINED_LOSS)
