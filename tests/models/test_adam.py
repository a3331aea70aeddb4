import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

from gwcatdb.models.classifiers import Task
from gwcatdb.models.classifiers.mlp import Perceptron


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("n_rows", "batch", "epochs"), [(700, 64, 10), (40, 40, 100)])
@pytest.mark.parametrize(
    ("given", "theirs_given"),
    [({"learning_rate": 0.02, "penalty": 0.5}, {"learning_rate_init": 0.02, "alpha": 0.5}), ({}, {})],
)
def test_a_network_of_fixed_steps_is_scikit_learns(n_rows, batch, epochs, given, theirs_given):
    rng = np.random.default_rng(n_rows)
    matrix = rng.normal(3, 2, size=(n_rows, 5))
    is_signal = (matrix[:, 0] - 3) * matrix[:, 1] + rng.normal(size=n_rows) > 0
    settings = {"hidden_units": 30, "steps": 100, "batch": 64, **given}
    ours = Perceptron.fit(Task(matrix, is_signal, np.zeros(5, bool), settings, seed=7))
    theirs = MLPClassifier(
        (30,), batch_size=batch, max_iter=epochs, n_iter_no_change=epochs, random_state=7, **theirs_given
    ).fit(scale(matrix), is_signal)
    for (weights, biases), *expected in zip(ours.layers, theirs.coefs_, theirs.intercepts_, strict=True):
        np.testing.assert_allclose(np.vstack([weights, biases]), np.vstack(expected), atol=1e-9)
