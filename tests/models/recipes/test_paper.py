import dataclasses

import numpy as np
import pytest
from scipy.stats import betabinom
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.ingest.content import build_content
from gwcatdb.ingest.mocks.simulated import as_delivery
from gwcatdb.models import recipes
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.features import build_features
from gwcatdb.models.recipes import model_settings, paper
from gwcatdb.simulation import PRESETS, simulate

INPUTS = wanted_inputs(DEFAULT_PIPELINES, "basic")
CLASSIFIERS = ["lr", "mlp", "knn", "xgboost"]


def mock(days, seed):
    delivery = as_delivery(simulate(dataclasses.replace(PRESETS["mdc"], days=days), seed), "simulator")
    content = build_content(delivery, Declared(), lambda name: None)
    loudest = content.triggers.query("is_loudest").rename(columns={"candidate": "candidate_id"})
    matrix = build_features(loudest, INPUTS).matrix
    return matrix, (content.candidates["label"] == 1).to_numpy()


@pytest.fixture(scope="module")
def training():
    return mock(20, 1)


@pytest.fixture(scope="module")
def fresh():
    return mock(40, 2)


@pytest.fixture(scope="module")
def predictors(training):
    return {name: fit(name, *training) for name in CLASSIFIERS}


def fit(classifier, matrix, is_signal):
    rows = recipes.Mock("mock", INPUTS, matrix, is_signal, np.arange(len(matrix)), np.inf)
    return recipes.fit(model_settings(classifier, recipe="paper"), rows).predictor


def test_the_split_is_80_10_10_of_each_label():
    is_signal = np.arange(9948) < 5910
    rows = paper.split(is_signal, seed=3)
    assert sorted([*rows.training, *rows.calibration, *rows.test]) == list(range(9948))
    for part in (rows.calibration, rows.test):
        assert (is_signal[part].sum(), (~is_signal[part]).sum()) == (591, 403)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("lr", make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))),
        ("mlp", make_pipeline(StandardScaler(), MLPClassifier((100,), random_state=0))),
        ("knn", make_pipeline(StandardScaler(), KNeighborsClassifier(19))),
        ("xgboost", XGBClassifier(n_estimators=96, max_depth=6, n_jobs=1)),
    ],
)
def test_each_model_is_the_papers_fitted_on_the_training_part_alone(predictors, training, fresh, name, reference):
    rows = paper.split(training[1], seed=0).training
    expected = reference.fit(training[0][rows], training[1][rows]).predict_proba(fresh[0][:500])[:, 1]
    assert predictors[name].scores(fresh[0][:500])["probability"].to_numpy() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_reloaded_model_gives_the_same_scores(predictors, fresh, name):
    reloaded = Predictor.from_parts(predictors[name].settings, INPUTS, predictors[name].to_parts())
    assert reloaded.scores(fresh[0][:2000]).equals(predictors[name].scores(fresh[0][:2000]))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_score_is_the_same_alone_and_in_any_batch(predictors, fresh, name):
    together = predictors[name].scores(fresh[0][:5000])
    rng = np.random.default_rng(0)
    for size in [1] * 20 + [2, 7, 64, 4097]:
        rows = rng.choice(5000, size, replace=False)
        assert predictors[name].scores(fresh[0][rows]).equals(together.iloc[rows].reset_index(drop=True))


def test_knn_gives_a_probability_and_no_confidence(predictors, fresh):
    result = predictors["knn"].scores(fresh[0][:300])
    assert "confidence" not in result
    assert result["probability"].min() == 0
    assert result["probability"].max() == 1


@pytest.mark.parametrize("name", ["lr", "mlp", "xgboost"])
@pytest.mark.parametrize("alpha", [0.1, 0.3, 0.5, 0.8])
def test_coverage_of_each_label_on_a_fresh_mock(predictors, fresh, name, alpha):
    predictor, (matrix, is_signal) = predictors[name], fresh
    result = predictor.scores(matrix)
    for p_values, calibration in (
        (result["confidence"][is_signal], predictor.calibrations[0].signals),
        (result["noise_p_value"][~is_signal], predictor.calibrations[0].noise),
    ):
        # Without ties the number covered is beta-binomial, which allows for both sets' sampling errors.
        n, rank = len(calibration), np.floor(alpha * (len(calibration) + 1))
        low, high = np.array(betabinom(len(p_values), n + 1 - rank, rank).interval(0.999)) / len(p_values)
        largest_tied_share = np.unique(calibration, return_counts=True)[1].max() / n
        assert low <= (p_values > alpha).mean() <= high + largest_tied_share


def test_an_interrupted_mlp_is_not_returned(training, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit("mlp", *training)
