"""`Model`: all that gwcatdb asks of a model, whatever its kind.

What the look-ups need, such as its outputs, is in the kind's line in `domain/methods.py`. A model knows of no database.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar, Self

import pandas as pd

from gwcatdb.arrays import Integers
from gwcatdb.domain.coverage import Coverage, Gap, Pair, wanted_inputs
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.methods import CHOICES, DECIMATED_MOCK, DEFAULT_RECIPE, kind_named
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, parse_pipelines, printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import FEATURE_SETS
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_SEED, ModelSettings, checked_seed, choice, todays_rules
from gwcatdb.models.explanation import Breakdown, Question
from gwcatdb.models.features import Triggers

if TYPE_CHECKING:
    from gwcatdb.models.classifiers.predictor import Predictor
    from gwcatdb.models.training_data import TrainingData

log = logging.getLogger(__name__)

#: A model's stored form: the content of each file, by its name.
Parts = Mapping[str, bytes]
#: What it takes to compute a score. Any other part stays private, as one that is added later will.
_PUBLIC_PARTS = ("preparation.", "member-", "calibration-")


@dataclass(frozen=True)
class Choices:
    """What a user asked of `train` or `curate`, not yet checked."""

    recipe: str = DEFAULT_RECIPE
    features: str = DEFAULT_FEATURES
    pipelines: str | Iterable[str] = DEFAULT_PIPELINES
    seed: int = DEFAULT_SEED
    tune: bool = False


@dataclass(frozen=True)
class Context:
    """What a model may know of candidates beside their triggers.

    `candidates` is by id, with each one's `event_id` and `gps_time`, and for `prepare` its `superevent_status` too.
    `is_training_mock` says that they are from the release that the model learnt from. `gaps` are those of the revision
    that the model heeds. Only `prepare` need look at them, since `score` is given the candidates of one fit.
    """

    candidates: pd.DataFrame
    is_training_mock: bool = False
    gaps: tuple[Gap, ...] = ()

    def event_ids(self, candidate_ids: Integers) -> Integers:
        """The keys by which a model knows the rows that it was trained on."""
        return self.candidates["event_id"].loc[pd.Index(candidate_ids)].to_numpy()


@dataclass(frozen=True)
class RunState:
    """What a run's scores rest on beside the model and each candidate's own triggers. It is stored with the run.

    `rates` of signals come from the whole revision. `log_odds`, by candidate id, are supplied for a model that runs
    elsewhere.
    """

    rates: tuple[SignalRate, ...] = ()
    log_odds: pd.Series | None = None

    @classmethod
    def stored(cls, settings: ModelSettings, rates: Iterable[SignalRate], scores: pd.DataFrame) -> "RunState":
        """The state behind stored scores. A model that we can run is never shown the answers that it is held to."""
        return cls(tuple(rates), None if settings.kind.can_run else scores["log_odds"])


@dataclass(frozen=True)
class FittedModel:
    """A new model, with the figures that describe its making, as `Training` names them."""

    model: "Model"
    n_training: int
    n_calibration_signals: int
    n_lost_signals: int
    n_calibration_noise: int
    test_auc: float
    remark: str = ""


@dataclass(frozen=True)
class Model(ABC):
    """A fitted model. A new kind needs `fit`, `to_parts`, `from_parts` and `score`, and `is_public` to be verified."""

    #: Why some of `train`'s options are refused, where the kind's line does not take them all.
    WHY_FEWER_CHOICES: ClassVar[str] = "This kind of model has fewer settings than a classifier."
    #: Whether `explain` measures from a background, which the user may then choose.
    HAS_BACKGROUND: ClassVar[bool] = False

    settings: ModelSettings
    inputs: tuple[Pair, ...]
    #: Its further fits, for spans with fewer searches. `models/spans.py` stores and chooses them for every kind.
    span_fits: tuple["Model", ...] = field(default=(), kw_only=True)

    # Training

    @classmethod
    def choose_settings(cls, kind: str, choices: Choices) -> ModelSettings:
        """Check a user's choices, and fill in today's rules of scoring.

        The kind's name stands in for a recipe or a feature set that it does not take.
        """
        pipelines = parse_pipelines(choices.pipelines)
        given = Choices(choices.recipe.lower(), choices.features, pipelines, choices.seed, choices.tune)
        refused = [name for name in CHOICES if name not in kind_named(kind).choices]
        if any(getattr(given, name) != getattr(Choices(), name) for name in refused):
            raise InputError(f"{cls.WHY_FEWER_CHOICES} Leave out {listed(f'--{name}' for name in refused)}.")
        if "pipelines" in refused:
            features, pipelines = kind, ()
        else:
            features = choice("feature set", given.features, FEATURE_SETS)
        recipe = kind if "recipe" in refused else given.recipe
        seed, rules = checked_seed(given.seed), todays_rules(kind, recipe)
        return ModelSettings(kind, recipe, features, pipelines, seed, {}, given.tune, rules)

    @classmethod
    def require_suitable(cls, settings: ModelSettings, mock: Revision, coverage: Coverage) -> None:
        """Refuse a labelled mock that cannot train this model for a release with this coverage."""
        if mock.release == DECIMATED_MOCK and mock.is_simulated:
            raise RefusedError(
                f"{mock} suits `combined` alone, since its weak noise is decimated. Give --on simulated-mdc-long."
            )
        absent = [name for name in settings.pipelines if name not in mock.coverage.pipelines]
        if absent and settings.pipelines != DEFAULT_PIPELINES:
            raise RefusedError(
                f"{mock} has no {listed(map(printed_pipeline, absent))} to train on. Give --pipelines from "
                f"{', '.join(mock.coverage.pipelines)}, or another mock."
            )
        if not settings.inputs(coverage, mock.coverage):
            raise RefusedError(
                f"No model can be trained: it may use {', '.join(settings.pipelines)}, the mock {mock} covers "
                f"{', '.join(mock.coverage.pipelines)}, and the release covers {', '.join(coverage.pipelines)}. "
                "Give --pipelines that both cover, or --on another mock."
            )

    @classmethod
    def choose_inputs(cls, settings: ModelSettings, mock: Revision, coverage: Coverage) -> tuple[Pair, ...]:
        """What both the mock and the target cover of what the settings ask for.

        It is not for a kind to override: the look-ups make the same choice, to tell whether a version fits.
        """
        if not mock.is_labelled:
            raise RefusedError(
                f"{mock} has no labels, so nothing can be trained on it. Give --on a mock that was ingested with "
                "--injections or a label column, or simulated-mdc."
            )
        cls.require_suitable(settings, mock, coverage)
        return settings.inputs(coverage, mock.coverage)

    @classmethod
    def warn_of_coverage(cls, settings: ModelSettings, mock: "TrainingData") -> None:
        wanted = wanted_inputs(settings.pipelines, settings.features)
        # From a campaign no SNR is learnt, whether or not it is covered.
        learnable = (pair for pair in wanted if not (settings.campaign and pair.quantity.startswith("snr")))
        if left_out := mock.shared_coverage.describe_missing(learnable):
            log.debug("Training without what is not covered: %s.", left_out)

    @classmethod
    @abstractmethod
    def fit(cls, settings: ModelSettings, mock: "TrainingData") -> FittedModel:
        """Fit it to `mock.inputs`. The version records `mock.far_cut_hz`, so no trigger beyond that may count."""

    @classmethod
    def describe_training(cls, version: ModelVersion) -> str:
        """Finish the sentence "lr@1: already ...", and add any others that `train` should say."""
        return f"trained on {version.trained_on}, with {inputs_in_words(version)}. {version.remark}".strip()

    # The stored form

    @abstractmethod
    def to_parts(self) -> dict[str, bytes]:
        """Its files. Nothing is pickled, and a released layout never changes."""

    @classmethod
    @abstractmethod
    def from_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self: ...

    def is_whole(self, version: ModelVersion) -> bool:
        """Whether it has all that the version was stored with, where a loss would not stop it from loading."""
        return True

    # In a freeze

    @classmethod
    def is_public(cls, settings: ModelSettings) -> bool:
        """Whether a freeze may hold it, which it may not if its public parts keep rows of the training mock."""
        return False

    @classmethod
    def public_parts(cls, settings: ModelSettings, parts: Parts) -> dict[str, bytes]:
        """The stored parts as a freeze holds them."""
        if not cls.is_public(settings):
            return {}
        return {name: parts[name] for name in sorted(parts) if name.startswith(_PUBLIC_PARTS)}

    @classmethod
    def part_checker(
        cls, settings: ModelSettings, inputs: tuple[Pair, ...], name: str
    ) -> Callable[[bytes], bytes] | None:
        """What makes a stranger's part safe to load, or raises ValueError. None means that it is checked as .npz."""
        return None

    @classmethod
    def from_public_parts(cls, settings: ModelSettings, inputs: tuple[Pair, ...], parts: Parts) -> Self:
        """As much of the model as computes the scores of candidates outside its mock."""
        return cls.from_parts(settings, inputs, parts)

    # Scoring

    def prepare(self, triggers: Triggers, context: Context, livetime_s: float | None = None) -> RunState:
        """What it learns from a whole revision before it scores any of it. The live time is by default the span."""
        return RunState()

    @abstractmethod
    def score(self, triggers: Triggers, context: Context, state: RunState) -> pd.DataFrame:
        """A row for each candidate with a trigger from the inputs' pipelines, indexed by id and in that order.

        It has `log_odds`, `probability`, `was_trained_on`, `outlier_reason` and the kind's outputs. A row must not
        depend on which other candidates are given, since audits score a few at a time.
        """

    def explain(self, question: Question) -> Breakdown:
        """What decided some scores. It is asked only of a kind whose line says `can_explain`."""
        raise NotImplementedError

    def mock_scorer(self) -> "Predictor | None":
        """What `drift` compares with: a classifier that keeps a sample of its mock, and can score that."""
        return None


def model_class(kind: str) -> type[Model]:
    """The code behind a version's `classifier`."""
    return resolve_name(kind_named(kind).code)


def inputs_in_words(version: ModelVersion) -> str:
    return f"{counted(len(version.inputs), 'input')} from {listed(map(printed_pipeline, version.pipelines))}"
