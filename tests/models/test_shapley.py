from itertools import permutations

import numpy as np
import pytest

from gwcatdb.models import recipes
from gwcatdb.models.classifiers import Task, import_shap
from gwcatdb.models.classifiers.shapley import attribute
from gwcatdb.models.classifiers.xgboost import Trees
from gwcatdb.models.recipes import model_settings


def by_definition(function, row, background):
    """The mean gain from each input, over every order in which the inputs can be given."""
    orders, values = list(permutations(range(len(row)))), np.zeros(len(row))
    for order in orders:
        mixed = background.copy()
        before = function(mixed).mean()
        for column in order:
            mixed[:, column] = row[column]
            after = function(mixed).mean()
            values[column], before = values[column] + after - before, after
    return values / len(orders)


def of_member(predictor, number, within_cut, background):
    """Its classifier's values and its line's, in the shares that they have for this one row."""
    member, (prepared, reference) = predictor.members[number], map(predictor.preparation.cap, (within_cut, background))
    own = by_definition(member.log_odds, prepared[0], reference)
    if not predictor.ceilings:
        return own
    ceiling, of_line = predictor.ceilings[number], np.zeros(len(own))
    of_line[ceiling.columns] = by_definition(
        lambda rows: rows @ ceiling.slopes, ceiling.raised(within_cut)[0], reference[:, ceiling.columns]
    )
    share = ceiling.mixture(within_cut, member.log_odds(prepared))[1]
    values, score = share * of_line + (1 - share) * own, ceiling.applied(within_cut, member.log_odds(prepared))[0]
    lowest_far = ceiling.columns[within_cut[0, ceiling.columns].argmax()]
    values[lowest_far] += score - ceiling.applied(background, member.log_odds(reference)).mean() - values.sum()
    return values


@pytest.mark.parametrize("recipe", ["paper", "stable"])
@pytest.mark.parametrize("classifier", ["lr", "mlp", "xgboost"])
def test_values_are_shapleys_and_add_up_to_the_score(toy_mock, classifier, recipe):
    mock = toy_mock(far_cut_hz=1 / 86400)
    predictor = recipes.fit(model_settings(classifier, recipe=recipe), mock).predictor
    # Training rows, some of which sit on a tree's split; then one nearly clear, one above the caps, one beyond the cut.
    matrix = np.vstack([mock.matrix[:60], [9, 8, 0, 0], [40, 77, 4, 9], [4, 8, 0, 0]])
    keys, background = np.append(mock.keys[:60], [-1] * 3), predictor.training.background[:10]
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    found = attribute(predictor, matrix, keys, background)

    scores = predictor.scores(matrix, keys)["log_odds"]
    np.testing.assert_allclose(found.baselines + found.contributions.sum(axis=1), scores, atol=2e-5)
    assert np.isnan(found.contributions[-1]).all() == (recipe == "stable")
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    assert found.baselines[60:62] == pytest.approx([predictor.log_odds(background).mean()] * 2, abs=1e-5)
    within_cut, reference = map(predictor.preparation.cut, (matrix, background))
    for row in [np.flatnonzero(scores.notna())[0], 60, 61]:
        numbers = np.flatnonzero(predictor.members_for(keys)[:, row])
        expected = [of_member(predictor, number, within_cut[[row]], reference) for number in numbers]
        # With a term for being seen, only each search's sum is Shapley's.
        groups = (2, 2) if (classifier, recipe) == ("lr", "stable") else (4, 1)
        ours, shapleys = (each.reshape(groups).sum(axis=1) for each in (found.contributions[row], np.mean(expected, 0)))
        assert ours == pytest.approx(shapleys, abs=1e-4)


def test_under_lr_a_missing_search_counts_against_a_candidate_and_once(toy_mock):
    predictor = recipes.fit(model_settings("lr"), toy_mock(far_cut_hz=1 / 86400)).predictor
    matrix = np.array([[6.0, 9, 0, 0], [0, 0, 6, 9]])
    first, second = attribute(predictor, matrix, np.full(2, -1), predictor.training.background).contributions
    for of_far, of_snr in (first[2:], second[:2]):
        assert (of_far < -0.1, of_snr) == (True, pytest.approx(0, abs=1e-9))


@pytest.mark.parametrize(("depth", "n_inputs"), [(1, 3), (4, 6), (8, 9)])
def test_the_values_of_trees_are_those_of_shap(depth, n_inputs):
    rng = np.random.default_rng(depth)
    # Few distinct values, so that rows sit on splits and a path meets one input more than once.
    matrix = rng.normal(size=(1500, n_inputs)).round(1)
    is_signal = np.sin(3 * matrix).sum(axis=1) + rng.normal(size=len(matrix)) > 0
    trees = Trees.fit(Task(matrix, is_signal, np.zeros(n_inputs, bool), {"trees": 8, "depth": depth}, seed=0))
    rows, reference = matrix[:40], matrix[40:60].astype(np.float32).astype(float)
    explainer = import_shap().TreeExplainer(trees.booster, reference, feature_perturbation="interventional")
    expected = explainer.shap_values(rows.astype(np.float32), check_additivity=False)
    np.testing.assert_allclose(trees.exact_contributions(rows, reference), expected, atol=1e-6)
