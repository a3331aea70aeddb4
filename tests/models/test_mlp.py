import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

from gwcatdb.models.classifiers import Task
from gwcatdb.models.classifiers.mlp import Perceptron

ONE_STAGE = {"hidden_units": 30, "batch": 64, "steps": 100, "learning_rate": 0.02, "penalty": 0.5}
TWO_STAGES = ONE_STAGE | {"settling_steps": 20, "settling_rate": 1e-6}


def task(n_rows, hyperparameters):
    rng = np.random.default_rng(n_rows)
    matrix = rng.normal(3, 2, size=(n_rows, 5))
    is_signal = (matrix[:, 0] - 3) * matrix[:, 1] + rng.normal(size=n_rows) > 0
    return Task(matrix, is_signal, np.zeros(5, bool), hyperparameters, seed=7)


@pytest.mark.parametrize(("n_rows", "batch", "epochs"), [(700, 64, 10), (40, 40, 100)])
def test_steps_become_whole_epochs_with_no_early_stop(n_rows, batch, epochs):
    given = task(n_rows, ONE_STAGE)
    ours = Perceptron.fit(given)
    theirs = MLPClassifier(
        (30,), batch_size=batch, max_iter=epochs, n_iter_no_change=epochs, learning_rate_init=0.02, alpha=0.5
    )
    with pytest.warns(match="Maximum iterations"):
        theirs.set_params(random_state=7).fit(scale(given.matrix), given.is_signal)
    for (weights, biases), *expected in zip(ours.layers, theirs.coefs_, theirs.intercepts_, strict=True):
        np.testing.assert_allclose(np.vstack([weights, biases]), np.vstack(expected), atol=1e-9)


def test_settling_goes_on_from_the_first_stage_at_its_own_rate():
    before, after = (Perceptron.fit(task(700, given)).layers[0][0] for given in (ONE_STAGE, TWO_STAGES))
    # Adam moves a weight by about the rate at each step, and two epochs have 22.
    assert 1e-6 < np.abs(after - before).max() < 1e-4


@pytest.mark.parametrize("last_step", [5, 115], ids=["learning", "settling"])
def test_ctrl_c_ends_training_in_either_stage(monkeypatch, last_step):
    backprop, steps = MLPClassifier._backprop, []

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == last_step:
            raise KeyboardInterrupt
        return backprop(*arguments)

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        Perceptron.fit(task(700, TWO_STAGES))
    assert len(steps) == last_step
