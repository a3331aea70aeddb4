"""`combined` as a `Model`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from gwcatdb.arrays import Floats, pack, unpack
from gwcatdb.domain.coverage import Coverage, Pair, pipelines_of
from gwcatdb.domain.records import Revision
from gwcatdb.domain.settings import CAP_RULE, SPAN_RULE, ModelSettings
from gwcatdb.domain.units import NO_FAR_CUT
from gwcatdb.models.combined.explanation import CombinedExplanations
from gwcatdb.models.combined.fit import fit_combined
from gwcatdb.models.combined.model import Combiner
from gwcatdb.models.combined.rate import SpanYield, signals_found
from gwcatdb.models.combined.scores import combined_scores, fitted_rates
from gwcatdb.models.explanation import Breakdown, Question
from gwcatdb.models.features import Triggers
from gwcatdb.models.interface import Context, FittedModel, Model, Parts, RunState
from gwcatdb.models.spans import fit_for

if TYPE_CHECKING:
    from gwcatdb.models.training_data import TrainingData

_FOUND_PART = "member-found.npz"


@dataclass(frozen=True)
class CombinedModel(Model):
    WHY_FEWER_CHOICES = "`combined` reads every search, and has no settings."

    combiner: Combiner
    #: As in `SpanYield`. Only versions with `SPAN_RULE` keep it.
    found: float = np.nan

    @classmethod
    def require_suitable(cls, settings: ModelSettings, mock: Revision, coverage: Coverage) -> None:
        """Any mock will do: decimated noise is weighted, and a search that the mock lacks counts by its FAR alone."""

    @classmethod
    def fit(cls, settings: ModelSettings, mock: "TrainingData") -> FittedModel:
        caps_gain = CAP_RULE in settings.rules
        loudest, truth = mock.loudest(), mock.truth()
        cuts_hz: float | Floats = mock.far_cut_hz
        if settings.campaign:
            cuts_hz = np.array([settings.campaign.far_cuts_hz[search] for search in pipelines_of(mock.inputs)])
        fit = fit_combined(loudest, truth, mock.inputs, cuts_hz, caps_gain=caps_gain)
        return FittedModel(
            cls(settings, mock.inputs, fit.model, signals_found(loudest, truth, pipelines_of(mock.inputs))),
            n_training=fit.n_signals + fit.n_noise,
            n_calibration_signals=fit.n_signals,
            n_lost_signals=0,
            n_calibration_noise=fit.n_noise,
            test_auc=fit.auc,
            remark=fit.remark,
        )

    def to_parts(self) -> dict[str, bytes]:
        found = {_FOUND_PART: pack(found=np.array(self.found))} if SPAN_RULE in self.settings.rules else {}
        return self.combiner.to_parts() | found

    @classmethod
    def from_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self:
        found = float(unpack(parts[_FOUND_PART])["found"]) if SPAN_RULE in settings.rules else np.nan
        return cls(settings, inputs, Combiner.from_parts(inputs, parts, caps_gain=CAP_RULE in settings.rules), found)

    @classmethod
    def is_public(cls, settings: ModelSettings) -> bool:
        return True

    def prepare(self, triggers: Triggers, context: Context, livetime_s: float | None = None) -> RunState:
        coverage = Coverage(frozenset(self.inputs), NO_FAR_CUT, context.gaps)
        spans = []
        for start, end, searches in coverage.spans:
            off = tuple(name for name in coverage.pipelines if name not in searches)
            spans.append(SpanYield(start, end, off, fit_for(self, searches).found if searches else np.nan))
        heeds_breaks = SPAN_RULE in self.settings.rules
        loudest, candidates = triggers.loudest, context.candidates
        return RunState(fitted_rates(self.combiner, loudest, candidates, livetime_s, spans, heeds_breaks=heeds_breaks))

    def score(self, triggers: Triggers, context: Context, state: RunState) -> pd.DataFrame:
        gps_times = context.candidates["gps_time"]
        return combined_scores(
            self.combiner, state.rates, triggers.loudest, gps_times, is_training_mock=context.is_training_mock
        )

    def explain(self, question: Question) -> Breakdown:
        return CombinedExplanations.of(self.combiner, question)
