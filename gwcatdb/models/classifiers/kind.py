"""A classifier under a recipe, as a `Model`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import pandas as pd

from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models import recipes
from gwcatdb.models.classifiers import member_class
from gwcatdb.models.classifiers.derived_features import n_columns
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.explanation import Breakdown, Question
from gwcatdb.models.features import Triggers
from gwcatdb.models.interface import (
    Choices,
    Context,
    FittedModel,
    Model,
    Parts,
    RunState,
    inputs_in_words,
)
from gwcatdb.models.outliers import with_open_envelope
from gwcatdb.models.recipes.tuning import tuned

if TYPE_CHECKING:
    from gwcatdb.models.training_data import TrainingData


@dataclass(frozen=True)
class ClassifierModel(Model):
    HAS_BACKGROUND = True

    predictor: Predictor

    @classmethod
    def choose_settings(cls, kind: str, choices: Choices) -> ModelSettings:
        return recipes.model_settings(kind, **vars(choices))

    @classmethod
    def fit(cls, settings: ModelSettings, mock: "TrainingData") -> FittedModel:
        recipes.procedure(settings.recipe).require_enough(mock.rows)
        if settings.is_tuned:
            settings = tuned(settings, mock.rows)
        figures = dict(vars(recipes.fit(settings, mock.rows)))
        return FittedModel(cls(settings, mock.inputs, figures.pop("predictor")), **figures)

    @classmethod
    def describe_training(cls, version: ModelVersion) -> str:
        settings = version.settings
        text = (
            f"trained on {version.trained_on} by the {settings.recipe} recipe, with {inputs_in_words(version)}; "
            f"test AUC {version.test_auc:.3f}."
        )
        if not settings.is_tuned:
            return text
        tried = {name for point in member_class(settings.classifier).GRID for name in point}
        sizes = (f"{name} {value}" for name, value in settings.hyperparameters.items() if name in tried)
        return f"{text} Tuning chose {listed(sizes)}."

    def to_parts(self) -> dict[str, bytes]:
        return self.predictor.to_parts()

    @classmethod
    def from_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self:
        return cls(settings, inputs, Predictor.from_parts(settings, inputs, parts))

    def is_whole(self, version: ModelVersion) -> bool:
        members, calibrations = self.predictor.members, self.predictor.calibrations
        n_signals = sum(len(calibration.signals) for calibration in calibrations)
        return (
            len(members) > 0
            and len(calibrations) == (len(members) if version.gives("confidence") else 0)
            and n_signals == version.n_calibration_signals * self.predictor.repeats
        )

    @classmethod
    def is_public(cls, settings: ModelSettings) -> bool:
        return member_class(settings.classifier).IS_PUBLIC

    @classmethod
    def public_parts(cls, settings: ModelSettings, parts: Parts) -> dict[str, bytes]:
        member, public = member_class(settings.classifier), super().public_parts(settings, parts)
        return dict(member.published(name, data) if _is_member(name) else (name, data) for name, data in public.items())

    @classmethod
    def part_checker(
        cls, settings: ModelSettings, inputs: tuple[Pair, ...], name: str
    ) -> Callable[[bytes], bytes] | None:
        member = member_class(settings.classifier)
        if member.SUFFIX == "npz" or not _is_member(name):
            return None
        return partial(member.checked, n_columns=n_columns(settings, inputs))

    @classmethod
    def from_public_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self:
        return cls.from_parts(settings, inputs, with_open_envelope(parts, inputs))

    def score(self, triggers: Triggers, context: Context, state: RunState) -> pd.DataFrame:
        features = triggers.features(self.inputs, self.settings.rules)
        scores = self.predictor.scores(features.matrix, context.event_ids(features.candidate_ids))
        return scores.set_axis(pd.Index(features.candidate_ids))

    def explain(self, question: Question) -> Breakdown:
        # SciPy takes a while to load, and scoring does without it.
        from gwcatdb.models.classifiers.explanation import Explanations

        return Explanations.of(self.predictor, question)

    def mock_scorer(self) -> Predictor:
        return self.predictor


def _is_member(part: str) -> bool:
    return part.startswith("member-")
