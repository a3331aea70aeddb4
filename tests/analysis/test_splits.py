from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score

from gwcatdb.analysis.validation import measures
from gwcatdb.analysis.validation.running import run_splits
from gwcatdb.analysis.validation.splits import Design, Sample, parts, run_split
from gwcatdb.analysis.validation.summary import binomial_interval, summarise
from gwcatdb.models import recipes
from gwcatdb.models.recipes import model_settings

RECIPES = ["paper", "stable"]
ONE_A_DAY = 1 / 86400


def sample_of(mock):
    log_ifar = mock.matrix[:, ::2]
    within = np.where(log_ifar >= -np.log10(mock.far_cut_hz), log_ifar, -np.inf)
    n_pipelines = np.isfinite(within).sum(axis=1)
    return Sample({"basic": mock}, {"max_ifar": within.max(axis=1)}, n_pipelines, np.zeros(len(within), bool))


def design_of(mock, recipe, classifiers=("lr",), test=None):
    settings = tuple(model_settings(name, recipe=recipe) for name in classifiers)
    return Design(settings, sample_of(mock), test and sample_of(test))


def means(design, n_splits):
    summary = summarise(run_splits(design, 0, n_splits, 1), design.tested, 0.1)
    return summary.metrics.pivot(index="method", columns="metric", values="mean"), summary


@pytest.mark.parametrize("recipe", RECIPES)
def test_no_test_row_reaches_training_or_calibration(toy_mock, recipe, monkeypatch):
    """Wrecking the test rows leaves every model, and every baseline's calibration rows, as they were."""
    mock, fitted, fit = toy_mock(), [], recipes.fit

    def recording(settings, rows):
        fitted.append(fit(settings, rows))
        return fitted[-1]

    monkeypatch.setattr(recipes, "fit", recording)
    classifiers = ("lr", "knn", "xgboost")
    test_rows = run_split(design_of(mock, recipe, classifiers), 5).test_rows
    wrecked = mock.matrix.copy()
    wrecked[test_rows] *= 3
    again = run_split(design_of(replace(mock, matrix=wrecked), recipe, classifiers), 5)

    assert np.array_equal(again.test_rows, test_rows)
    assert 45 <= len(test_rows) <= 50
    assert not np.isin(parts(design_of(mock, recipe), 5).calibration, test_rows).any()
    probe = toy_mock(seed=1).matrix
    for before, after in zip(fitted[:3], fitted[3:], strict=True):
        assert not np.isin(mock.keys[test_rows], before.predictor.training.keys).any()
        pd.testing.assert_frame_equal(before.predictor.scores(probe), after.predictor.scores(probe))


@pytest.mark.parametrize("recipe", RECIPES)
def test_with_shuffled_labels_every_auc_is_near_a_half(toy_mock, recipe):
    def shuffled(mock):
        return replace(mock, is_signal=np.random.default_rng(3).permutation(mock.is_signal))

    design = design_of(shuffled(toy_mock(3000)), recipe, ("lr", "mlp", "knn", "xgboost"))
    found, _ = means(design, 3)
    assert len(found) == 5
    assert found["auc"].between(0.43, 0.57).all()


def test_the_result_does_not_depend_on_the_workers(toy_mock):
    design = design_of(toy_mock(), "paper", ("lr", "mlp"))
    one, two, other_seed = (
        summarise(run_splits(design, seed, 3, workers), design.tested, 0.1).metrics
        for seed, workers in ((0, 1), (0, 2), (1, 1))
    )
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert not one.equals(other_seed)


def test_coverage_is_as_guaranteed_and_sensitivity_is_diagonal(toy_mock):
    found, summary = means(design_of(toy_mock(3000), "paper"), 25)
    assert found[["coverage_signals", "coverage_noise"]].to_numpy() == pytest.approx(0.9, abs=0.025)
    assert summary.bands["basic", "lr"]["conformal_sensitivity"].mean == pytest.approx(1 - measures.UNIT_GRID, abs=0.05)
    assert found.loc["lr", "auc"] > found.loc["max_ifar", "auc"] > 0.7


def test_under_a_cut_lost_signals_are_misses_and_lost_noise_is_gone(toy_mock):
    test = toy_mock(2000, ONE_A_DAY, seed=1)
    found, summary = means(design_of(toy_mock(2000, ONE_A_DAY), "stable", test=test), 1)
    survives = test.matrix[:, ::2].max(axis=1) >= np.log10(86400)
    n_signals, n_lost = test.is_signal.sum(), (test.is_signal & ~survives).sum()
    lr = found.loc["lr"]

    assert summary.tested.n_lost == n_lost > 0.15 * n_signals
    assert (lr["tp"] + lr["fn"], lr["fp"] + lr["tn"]) == (n_signals, (survives & ~test.is_signal).sum())
    assert lr["coverage_signals"] == pytest.approx(1 - n_lost / n_signals)
    assert lr["sensitivity"] == pytest.approx(0.5, abs=0.06)
    assert lr["auc"] == pytest.approx(lr["auc_within_cut"] * (1 - n_lost / n_signals))
    true, false = 0.1 * lr["tp"] / (n_signals - n_lost), 0.9 * lr["false_positive_rate"]
    assert lr["precision_at_fraction"] == pytest.approx(true / (true + false))
    assert lr["false_up_rankings"] == pytest.approx(900 * lr["up_noise"] / summary.tested.n_noise)
    passes = test.matrix[:, ::2].max(axis=1) >= np.log10(365.25 * 86400)
    assert found.loc["max_ifar", "tp"] == (passes & test.is_signal).sum() == lr["both_signals"] + lr["down_signals"]


def test_testing_the_same_candidates_again_does_not_narrow_an_interval(toy_mock):
    design = design_of(toy_mock(), "paper", test=toy_mock(seed=1))
    once, often = (means(design, count)[1].rates["basic", "max_ifar"] for count in (1, 4))
    assert once == often


@pytest.mark.parametrize("seed", range(3))
def test_areas_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    is_signal, is_lost = rng.random(300) < 0.5, rng.random(300) < 0.1 * seed
    is_lost &= is_signal
    ranking = np.round(rng.normal(is_signal), 1)
    found, curves = measures.ranking_measures(np.where(is_lost, np.nan, ranking), is_signal, is_lost)
    assert found["auc"] == pytest.approx(roc_auc_score(is_signal, np.where(is_lost, -99, ranking)))
    assert np.trapezoid(curves["roc"], measures.FPR_GRID) == pytest.approx(found["auc"], abs=0.002)
    kept_share = 1 - is_lost.sum() / is_signal.sum()
    expected = kept_share * average_precision_score(is_signal[~is_lost], ranking[~is_lost])
    assert found["precision_auc"] == pytest.approx(expected)


@pytest.mark.parametrize("count", [0, 1, 15, 670])
def test_binomial_intervals_agree_with_scipy(count):
    found = binomial_interval(count / 670, 670)
    assert (found.low, found.high) == pytest.approx(tuple(binomtest(count, 670).proportion_ci(0.9)))


def test_the_two_thresholds():
    confidence = np.array([0.1, 0.2, 0.3, 0.7, 0.4, 0.5, 0.6, 0.9])
    assert measures.thresholds(confidence, np.arange(8) >= 4) == {"threshold_precision": 0.7, "threshold_roc": 0.4}


def test_what_is_unique_to_a_classifier():
    passes_far, is_signal = np.array([[0, 0, 0, 1, 1], [1, 1, 0, 1, 0]], dtype=bool)
    lr, mlp = np.array([[1, 1, 0, 0, 0], [1, 0, 1, 1, 0]], dtype=bool)
    found = measures.quadrants({"lr": lr, "mlp": mlp}, passes_far, is_signal)
    assert {name: count for name, count in found["lr"].items() if count} == {
        "up_signals": 2, "up_unique_signals": 1, "neither_noise": 1,
        "down_signals": 1, "down_unique_signals": 1, "down_noise": 1,
    }  # fmt: skip
    assert found["mlp"]["up_unique_noise"] == 1
