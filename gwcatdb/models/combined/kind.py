"""`combined` as a `Model`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from gwcatdb.domain.coverage import Coverage, Pair
from gwcatdb.domain.records import Revision
from gwcatdb.domain.settings import CAP_RULE, ModelSettings
from gwcatdb.models.combined.explanation import CombinedExplanations
from gwcatdb.models.combined.fit import fit_combined
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.combined.scores import combined_scores, fitted_rates
from gwcatdb.models.explanation import Breakdown, Question
from gwcatdb.models.features import Triggers
from gwcatdb.models.interface import Context, FittedModel, Model, Parts, RunState

if TYPE_CHECKING:
    from gwcatdb.models.training_data import TrainingData


@dataclass(frozen=True)
class CombinedModel(Model):
    WHY_FEWER_CHOICES = "`combined` reads every search, and has no settings."

    combiner: Combiner

    @classmethod
    def require_suitable(cls, settings: ModelSettings, mock: Revision, coverage: Coverage) -> None:
        """Any mock will do: decimated noise is weighted, and a search that the mock lacks counts by its FAR alone."""

    @classmethod
    def fit(cls, settings: ModelSettings, mock: "TrainingData") -> FittedModel:
        caps_gain = CAP_RULE in settings.rules
        fit = fit_combined(mock.loudest(), mock.truth(), mock.inputs, mock.far_cut_hz, caps_gain=caps_gain)
        return FittedModel(
            cls(settings, mock.inputs, fit.model),
            n_training=fit.n_signals + fit.n_noise,
            n_calibration_signals=fit.n_signals,
            n_lost_signals=0,
            n_calibration_noise=fit.n_noise,
            test_auc=fit.auc,
            remark=fit.remark,
        )

    def to_parts(self) -> dict[str, bytes]:
        return self.combiner.to_parts()

    @classmethod
    def from_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self:
        return cls(settings, inputs, Combiner.from_parts(inputs, parts, caps_gain=CAP_RULE in settings.rules))

    @classmethod
    def is_public(cls, settings: ModelSettings) -> bool:
        return True

    def prepare(self, triggers: Triggers, context: Context, livetime_s: float | None = None) -> RunState:
        return RunState(fitted_rates(self.combiner, triggers.loudest, context.candidates, livetime_s))

    def score(self, triggers: Triggers, context: Context, state: RunState) -> pd.DataFrame:
        gps_times = context.candidates["gps_time"]
        return combined_scores(
            self.combiner, state.rates, triggers.loudest, gps_times, is_training_mock=context.is_training_mock
        )

    def explain(self, question: Question) -> Breakdown:
        return CombinedExplanations.of(self.combiner, question)
