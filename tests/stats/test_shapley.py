from itertools import permutations

import numpy as np
import pytest

from gwcatdb.stats import recipes
from gwcatdb.stats.recipes import model_settings
from gwcatdb.stats.shapley import attribute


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


@pytest.mark.parametrize("recipe", ["paper", "stable"])
@pytest.mark.parametrize("classifier", ["lr", "mlp", "xgboost"])
def test_values_are_shapleys_and_add_up_to_the_score(toy_mock, classifier, recipe):
    mock = toy_mock(far_cut_hz=1 / 86400)
    predictor = recipes.fit(model_settings(classifier, recipe=recipe), mock).predictor
    # Training rows, some of which sit on a tree's split; then one above the caps, and one beyond the cut.
    matrix = np.vstack([mock.matrix[:60], [40, 77, 4, 9], [4, 8, 0, 0]])
    keys, background = np.append(mock.keys[:60], [-1, -1]), predictor.training.background[:10]
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    found = attribute(predictor, matrix, keys, background)

    scores = predictor.scores(matrix, keys)["log_odds"]
    np.testing.assert_allclose(found.baselines + found.contributions.sum(axis=1), scores, atol=2e-5)
    assert np.isnan(found.contributions[-1]).all() == (recipe == "stable")
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    prepared, reference = (predictor.preparation.cap(predictor.preparation.cut(each)) for each in (matrix, background))
    for row in np.flatnonzero(scores.notna())[[0, -2]]:
        members = np.array(predictor.members)[predictor.members_for(keys)[:, row]]
        expected = np.mean([by_definition(member.log_odds, prepared[row], reference) for member in members], axis=0)
        assert found.contributions[row] == pytest.approx(expected, abs=1e-4)
