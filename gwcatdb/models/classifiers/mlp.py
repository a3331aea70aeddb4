"""A multi-layer perceptron with one hidden layer."""

import warnings
from typing import ClassVar, Self

import numpy as np

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.models.classifiers import Task
from gwcatdb.models.classifiers.adam import fit_layers
from gwcatdb.models.classifiers.network import Network

#: A hidden layer of this many candidates stays in the processor's cache.
_ROWS_PER_BATCH = 512


class Perceptron(Network):
    HYPERPARAMETERS: ClassVar = {
        "hidden_units": 100,
        "steps": 2000,
        "batch": 256,
        "learning_rate": 0.005,
        "penalty": 0.01,
    }
    #: Its members differ mostly by their random start, which averages out.
    LEAST_SPREAD_FACTOR = 0.25

    @classmethod
    def fit(cls, task: Task) -> Self:
        mean, scale, scaled = task.scaled()
        if "steps" not in task.hyperparameters:
            return cls(mean, scale, _until_converged(scaled, task))
        # The same work for a mock of any size.
        given = task.hyperparameters
        batch = min(int(given["batch"]), len(scaled))
        layers = fit_layers(
            scaled,
            task.is_signal,
            hidden_units=int(given["hidden_units"]),
            epochs=-(-int(given["steps"]) * batch // len(scaled)),
            batch=batch,
            seed=task.seed,
            **task.options(learning_rate="learning_rate", penalty="penalty"),
        )
        return cls(mean, scale, layers)

    def mean_gain(self, rows: Floats, reference: Floats, is_kept: Booleans) -> Floats:
        """A hidden unit takes a + b, from the row and the reference, and relu(a + b) = max(a, -b) + b.

        That spares a pass through the network for each pair of them.
        """
        (inner, biases), (outer, offset) = self.layers
        from_rows = ((rows - self.mean) / self.scale * is_kept @ inner).astype(np.float32)
        from_reference = (reference - self.mean) / self.scale * ~is_kept @ inner + biases
        floors = -from_reference.astype(np.float32)[:, np.newaxis]
        hidden = np.zeros(from_rows.shape, dtype=np.float32)
        for start in range(0, len(rows), _ROWS_PER_BATCH):
            batch, total = from_rows[start : start + _ROWS_PER_BATCH], hidden[start : start + _ROWS_PER_BATCH]
            for floor in floors:
                total += np.maximum(batch, floor)
        mean_hidden = hidden / len(reference) + from_reference.mean(axis=0)
        return (mean_hidden @ outer + offset)[:, 0] - self.log_odds(reference).mean()


def _until_converged(scaled: Floats, task: Task) -> tuple[tuple[Floats, Floats], ...]:
    """With scikit-learn's own defaults and rule for stopping, as in the paper."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    options = task.options(learning_rate="learning_rate_init", penalty="alpha")
    network = MLPClassifier((int(task.hyperparameters["hidden_units"]),), random_state=task.seed, **options)
    with warnings.catch_warnings():
        # Stopping at the last epoch is part of the recipe, and calibration holds either way.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn swallows Ctrl-C and returns a half-trained network, which must never be stored.
        warnings.filterwarnings("error", "Training interrupted")
        try:
            network.fit(scaled, task.is_signal)
        except UserWarning as warning:
            raise warning.__context__ or warning from None
    return tuple(zip(network.coefs_, network.intercepts_, strict=True))
