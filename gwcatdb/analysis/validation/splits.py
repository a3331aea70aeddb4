"""One split of a study: which rows are tested, and every method's scores and measures on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gwcatdb.analysis.validation import measures
from gwcatdb.analysis.validation.measures import COVERAGE_ALPHA, LOG_IFAR_GRID, UNIT_GRID, Scores
from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.cores import one_thread
from gwcatdb.domain.settings import ModelSettings
from gwcatdb.models import recipes
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.recipes import Mock, paper

#: A feature set and a method.
Key = tuple[str, str]


@dataclass(frozen=True)
class Sample:
    """A mock's candidates under each feature set, row for row.

    The rest is taken within the recipe's FAR cut. `baselines` are -inf where that leaves no trigger.
    """

    mocks: Mapping[str, Mock]
    baselines: Mapping[str, Floats]
    n_pipelines: Integers
    is_bns: Booleans

    @property
    def is_signal(self) -> Booleans:
        return next(iter(self.mocks.values())).is_signal

    @property
    def survives(self) -> Booleans:
        return self.n_pipelines > 0

    @property
    def counted_rows(self) -> Integers:
        """The rows that count in a test.

        A signal that the cut leaves with no trigger is a miss. Such noise is just gone.
        """
        return np.flatnonzero(self.survives | self.is_signal)


@dataclass(frozen=True)
class Design:
    """What a study trains, and the candidates that it trains and tests on.

    `classifiers` share a recipe. Each split sets their seed. With no `test`, part of `training` is held out.
    """

    classifiers: tuple[ModelSettings, ...]
    training: Sample
    test: Sample | None

    @property
    def recipe(self) -> str:
        return self.classifiers[0].recipe

    @property
    def tested(self) -> Sample:
        return self.test or self.training


@dataclass(frozen=True)
class Parts:
    """Row numbers: those that the recipe is given, those that calibrate the baselines, and those that are tested."""

    given: Integers
    calibration: Integers
    test: Integers


@dataclass(frozen=True)
class SplitResult:
    """Every method's metrics and curves on one split.

    `confidences` follow `test_rows`, and are -inf for a lost signal. Only the split that is drawn keeps them.
    """

    test_rows: Integers
    metrics: dict[Key, dict[str, float]]
    curves: dict[Key, dict[str, Floats]]
    confidences: dict[Key, Floats]


def parts(design: Design, seed: int) -> Parts:
    """Split the rows for one seed. Where a mock's cut loses nothing, both recipes are tested on the same tenth."""
    sample = design.training
    given = np.arange(len(sample.is_signal))
    if not recipes.procedure(design.recipe).has_folds:
        # The recipe makes this same split from the seed, and keeps its test part out of the model.
        split = paper.split(sample.is_signal, seed)
        test = design.test.counted_rows if design.test else np.intersect1d(split.test, sample.counted_rows)
        return Parts(given, split.calibration, test)
    if design.test:
        return Parts(given, sample.counted_rows, design.test.counted_rows)
    strata = (np.flatnonzero(sample.survives), np.flatnonzero(~sample.survives))
    held_out = np.concatenate([rows[paper.split(sample.is_signal[rows], seed).test] for rows in strata])
    counted = sample.counted_rows
    return Parts(np.setdiff1d(given, held_out), np.setdiff1d(counted, held_out), np.intersect1d(counted, held_out))


def run_split(design: Design, seed: int, *, keep_confidences: bool = False) -> SplitResult:
    """Train every classifier on one split, and measure it and the baselines on the test rows."""
    rows, tested = parts(design, seed), design.tested
    is_signal, is_lost = tested.is_signal[rows.test], ~tested.survives[rows.test]
    baselines = {method: _baseline_scores(design, method, rows) for method in design.training.baselines}
    passes_far = baselines["max_ifar"].raw >= measures.ONE_A_YEAR
    result = SplitResult(rows.test, {}, {}, {})
    for features, mock in design.training.mocks.items():
        matrix = tested.mocks[features].matrix[rows.test]
        by_method = {
            settings.classifier: _model_scores(
                replace(settings, features=features, seed=seed), mock.take(rows.given), matrix
            )
            for settings in design.classifiers
        }
        verdicts = {}
        for method, found in (by_method | baselines).items():
            scores = _as_misses(found, is_lost)
            metrics, curves = _measure(method, scores, is_signal, is_lost)
            if (selected := measures.is_selected(method, scores)) is not None:
                metrics |= measures.counts(selected, is_signal)
                if method in by_method:
                    verdicts[method] = selected
            result.metrics[features, method], result.curves[features, method] = metrics, curves
            if keep_confidences and scores.confidence is not None:
                result.confidences[features, method] = scores.confidence
        for method, regions in measures.quadrants(verdicts, passes_far, is_signal).items():
            result.metrics[features, method] |= regions
    return result


def _model_scores(settings: ModelSettings, mock: Mock, matrix: Floats) -> Scores:
    predictor = recipes.fit(settings, mock).predictor
    with one_thread():
        scores = predictor.scores(matrix)
    probability = scores["probability"].to_numpy()
    if not settings.gives("confidence"):
        return Scores(probability, probability, None, None)
    log_odds, confidence, noise = scores[["log_odds", "confidence", "noise_p_value"]].to_numpy().T
    return Scores(log_odds, probability, confidence, noise)


def _baseline_scores(design: Design, method: str, rows: Parts) -> Scores:
    sample, values = design.training, design.tested.baselines[method][rows.test]
    calibration = Calibration.fit(sample.baselines[method][rows.calibration], sample.is_signal[rows.calibration])
    return Scores(values, values, calibration.confidence(values), calibration.noise_p_value(values))


def _as_misses(scores: Scores, is_lost: Booleans) -> Scores:
    confidence = None if scores.confidence is None else np.where(is_lost, -np.inf, scores.confidence)
    return replace(scores, raw=np.where(is_lost, -np.inf, scores.raw), confidence=confidence)


def _measure(
    method: str, scores: Scores, is_signal: Booleans, is_lost: Booleans
) -> tuple[dict[str, float], dict[str, Floats]]:
    metrics, curves = measures.ranking_measures(scores.ranking, is_signal, is_lost)
    curves |= measures.threshold_curves(
        "raw", scores.raw, is_signal, LOG_IFAR_GRID if method == "max_ifar" else UNIT_GRID
    )
    if scores.confidence is not None and scores.noise_p_value is not None:
        curves |= measures.threshold_curves("conformal", scores.confidence, is_signal, UNIT_GRID)
        metrics |= measures.thresholds(scores.confidence, is_signal)
        for label, p_values in (("signals", scores.confidence[is_signal]), ("noise", scores.noise_p_value[~is_signal])):
            curves[f"coverage_{label}"] = measures.coverage(p_values, UNIT_GRID)
            metrics[f"coverage_{label}"] = float(measures.coverage(p_values, np.array([COVERAGE_ALPHA]))[0])
    return metrics, curves
