"""A classifier that runs elsewhere, as a `Model`: its log-odds are the state of each run."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from gwcatdb.domain.coverage import Pair, describe_pairs, pipelines_of
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.domain.units import NO_FAR_CUT, describe_far_cut
from gwcatdb.models.features import Triggers
from gwcatdb.models.interface import Context, FittedModel, Model, Parts, RunState
from gwcatdb.models.outliers import with_open_envelope
from gwcatdb.models.supplied.calibrator import Calibrator

if TYPE_CHECKING:
    from gwcatdb.models.training_data import TrainingData

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SuppliedModel(Model):
    WHY_FEWER_CHOICES = "With --scores, gwcatdb only calibrates your classifier."

    calibrator: Calibrator

    @classmethod
    def warn_of_coverage(cls, settings: ModelSettings, mock: "TrainingData") -> None:
        shared = mock.shared_coverage.pairs
        if shared != mock.revision.coverage.pairs:
            readable = describe_pairs(sorted(pair for pair in shared if pair.pipeline in pipelines_of(mock.inputs)))
            log.warning("Your classifier may read only what the release covers too: %s.", readable)

    @classmethod
    def fit(cls, settings: ModelSettings, mock: "TrainingData") -> FittedModel:
        # SciPy takes a while to load, and scoring does without it.
        from gwcatdb.models.supplied.calibration import calibrate

        assert mock.supplied is not None
        calibrator, test_auc = calibrate(settings, mock.rows, mock.supplied.file, mock.by_event(mock.supplied))
        return FittedModel(
            cls(settings, mock.inputs, calibrator),
            n_training=len(calibrator.training_keys),
            n_calibration_signals=len(calibrator.calibration.signals),
            n_lost_signals=int(np.isneginf(calibrator.calibration.signals).sum()),
            n_calibration_noise=len(calibrator.calibration.noise),
            test_auc=test_auc,
        )

    @classmethod
    def describe_training(cls, version: ModelVersion) -> str:
        return (
            f"calibrated on {version.trained_on} with {counted(version.n_calibration_signals, 'signal')} and "
            f"{counted(version.n_calibration_noise, 'noise event')} from {version.scores_file}; test AUC "
            f"{version.test_auc:.3f}. Confidence starts at {version.lowest_confidence:.3f}. It holds only if the "
            "classifier never saw those, and reads no trigger but those of "
            f"{listed(map(printed_pipeline, version.pipelines))} within the FAR cut "
            f"({describe_far_cut(version.far_cut_hz or NO_FAR_CUT)})."
        )

    def to_parts(self) -> dict[str, bytes]:
        return self.calibrator.to_parts()

    @classmethod
    def from_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self:
        return cls(settings, inputs, Calibrator.from_parts(settings, inputs, parts))

    def is_whole(self, version: ModelVersion) -> bool:
        return len(self.calibrator.calibration.signals) == version.n_calibration_signals

    @classmethod
    def is_public(cls, settings: ModelSettings) -> bool:
        return True

    @classmethod
    def from_public_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self:
        return cls.from_parts(settings, inputs, with_open_envelope(parts, inputs))

    def score(self, triggers: Triggers, context: Context, state: RunState) -> pd.DataFrame:
        assert state.log_odds is not None
        features = triggers.features(self.inputs, self.settings.rules)
        ids = features.candidate_ids
        scores = self.calibrator.scores(features.matrix, context.event_ids(ids), state.log_odds.reindex(ids).to_numpy())
        return scores.set_axis(pd.Index(ids))
