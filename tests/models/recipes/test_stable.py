from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models import recipes
from gwcatdb.models.classifiers.predictor import TRAINING_PART, Predictor
from gwcatdb.models.cut_and_caps import has_trigger
from gwcatdb.models.recipes import model_settings
from gwcatdb.simulation import PRESETS
from tests.mocks import TRAINING, fitted, mock

CALIBRATED = ["lr", "xgboost", "mlp"]
OPTIMISTIC = replace(PRESETS["llpic"], overrated_noise_per_day=150)
FARS, SNRS = slice(0, None, 2), slice(1, None, 2)


def fresh(predictor):
    """Another mock within the cut, and which of its rows still have a trigger."""
    other = mock(seed=1)
    matrix = predictor.preparation.cut(other.matrix)
    return matrix, other.is_signal, has_trigger(matrix)


@pytest.mark.parametrize("preset", [TRAINING, OPTIMISTIC], ids=["honest", "optimistic"])
@pytest.mark.parametrize("classifier", ["lr", "xgboost"])
def test_a_lower_far_never_lowers_confidence(classifier, preset):
    predictor, rng = fitted(classifier, preset).predictor, np.random.default_rng(0)
    matrix, _, is_left = fresh(predictor)
    before = matrix[is_left][:1500]
    after = before.copy()
    after[:, FARS] += (
        (before[:, FARS] > 0) * rng.exponential(1, (len(before), 3)) * (rng.random((len(before), 3)) < 0.5)
    )
    change = predictor.scores(after)["confidence"] - predictor.scores(before)["confidence"]
    assert change.min() >= 0
    assert change.max() > 0.01


def test_lr_alone_has_a_term_for_being_seen_and_ranks_better_for_it():
    settings = model_settings("lr")
    assert settings.derived_features == ("seen_by_each_search",)
    others = [model_settings("lr", recipe="paper"), model_settings("xgboost"), model_settings("mlp")]
    assert [each.derived_features for each in others] == [()] * 3
    without = recipes.fit(replace(settings, derived_features=()), mock())
    assert fitted("lr").test_auc > without.test_auc + 0.005


def test_a_far_that_comes_within_the_cut_does_not_lower_the_confidence_of_lr():
    predictor, before = fitted("lr").predictor, mock(seed=1).matrix
    after = before.copy()
    after[:, FARS] = (before[:, FARS] > 0) * np.maximum(before[:, FARS], predictor.preparation.lowest_log_ifar)
    change = predictor.scores(after)["confidence"] - predictor.scores(before)["confidence"]
    assert change.min() >= 0
    assert change.max() > 0.01


@pytest.mark.parametrize("classifier", CALIBRATED)
def test_clipped_and_unclipped_figures_score_alike_and_high(classifier):
    floor = np.log10(SECONDS_PER_YEAR / 1e-5)
    scores = fitted(classifier).predictor.scores(np.array([[floor, 77] * 3, [40, 77] * 3, [19, 20.5] * 3]))
    assert scores["confidence"].nunique() == scores["log_odds"].nunique() == 1
    assert scores["confidence"][0] > 0.7


@pytest.mark.parametrize("classifier", CALIBRATED)
def test_coverage_is_what_is_promised_from_both_sides(classifier):
    fit = fitted(classifier)
    matrix, is_signal, is_left = fresh(fit.predictor)
    scores = fit.predictor.scores(matrix)
    lost_share = fit.n_lost_signals / fit.n_calibration_signals
    assert 0.05 < lost_share < 0.3
    assert scores["confidence"].min() == pytest.approx((1 + fit.n_lost_signals) / (1 + fit.n_calibration_signals))
    for alpha in (0.3, 0.5, 0.6):
        covered = (scores["confidence"] > alpha) & is_left
        assert covered[is_signal].mean() == pytest.approx(1 - alpha, abs=0.035)
    # The tests' briefly trained MLPs disagree on plain noise, and averaging their ranks then over-covers it.
    for alpha, tolerance in ((0.1, 0.04), (0.5, 0.1)):
        assert (scores["noise_p_value"][~is_signal & is_left] > alpha).mean() == pytest.approx(1 - alpha, abs=tolerance)


def test_a_training_row_is_scored_only_by_members_that_did_not_see_it():
    # With labels that are pure chance, only a member that saw a row can tell its label.
    rows = mock().take(np.flatnonzero(has_trigger(fitted("lr").predictor.preparation.cut(mock().matrix)))[:300])
    rows = replace(rows, is_signal=np.random.default_rng(0).random(300) < 0.5)
    settings = model_settings("knn")
    predictor = recipes.fit(
        replace(settings, hyperparameters={**settings.hyperparameters, "neighbours": 1}), rows
    ).predictor
    known, unknown = predictor.scores(rows.matrix, rows.keys), predictor.scores(rows.matrix)
    assert known["was_trained_on"].all()
    assert not unknown["was_trained_on"].any()
    assert ((known["probability"] > 0.5) == rows.is_signal).mean() == pytest.approx(0.5, abs=0.12)
    assert ((unknown["probability"] > 0.5) == rows.is_signal).mean() > 0.8


def test_the_training_signals_own_confidences_are_uniform():
    predictor, rows = fitted("xgboost").predictor, mock()
    confidence = predictor.scores(rows.matrix, rows.keys)["confidence"][rows.is_signal]
    assert [(confidence > alpha).mean() for alpha in (0.3, 0.5)] == pytest.approx([0.7, 0.5], abs=0.02)


@pytest.mark.parametrize("classifier", CALIBRATED)
def test_scores_survive_storage_and_any_batching(classifier):
    predictor, rows = fitted(classifier).predictor, mock().take(np.arange(200))
    parts = predictor.to_parts()
    scores = predictor.scores(rows.matrix, rows.keys)
    reloaded = Predictor.from_parts(predictor.settings, predictor.inputs, parts)
    pieces = [reloaded.scores(rows.matrix[part], rows.keys[part]) for part in np.split(np.arange(200), [1, 2, 50])]
    pd.testing.assert_frame_equal(pd.concat(pieces, ignore_index=True), scores, check_exact=True)
    del parts[TRAINING_PART]
    without_mock = Predictor.from_parts(predictor.settings, predictor.inputs, parts)
    pd.testing.assert_frame_equal(without_mock.scores(rows.matrix), predictor.scores(rows.matrix), check_exact=True)
    assert predictor.scores(rows.matrix[:0]).empty


def test_intervals_hold_what_another_mock_gives():
    matrix, _, is_left = fresh(fitted("lr").predictor)
    others = [recipes.fit(model_settings("lr"), mock(seed=seed)) for seed in (2, 3, 4)]
    scores = [fit.predictor.scores(matrix[is_left][:500]) for fit in (fitted("lr"), *others)]
    assert all(each["confidence"].between(each["confidence_low"], each["confidence_high"]).all() for each in scores)
    is_middling = scores[0]["confidence"].between(0.3, 0.8)
    spread = np.std([each["confidence"][is_middling] for each in scores], axis=0, ddof=1).mean()
    half_width = (scores[0]["confidence_high"] - scores[0]["confidence_low"])[is_middling].mean() / 2
    assert 0.5 < half_width / (1.645 * spread) < 2.5


def test_flags_are_rare_and_give_their_reason():
    predictor = fitted("lr").predictor
    assert predictor.scores(mock(seed=1).matrix)["outlier_reason"].notna().mean() < 0.01
    reasons = predictor.scores(np.array([[5.2, 73, 0, 0, 0, 0], [5.2, 8.5, 0, 0, 0, 0], [20, 60, 15, 60, 12, 60]]))
    assert reasons["outlier_reason"].fillna("").tolist() == ["GstLAL SNR 73 at this FAR", "", ""]


def test_a_mock_with_no_noise_within_the_cut_is_refused():
    with pytest.raises(RefusedError, match=r"and 0 pass the FAR cut"):
        recipes.fit(model_settings("lr"), replace(mock(), far_cut_hz=1e-13))
