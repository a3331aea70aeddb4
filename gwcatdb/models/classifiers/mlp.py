"""A multi-layer perceptron with one hidden layer."""

import math
import warnings
from typing import Any, ClassVar, Self

import numpy as np

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.models.classifiers import Task
from gwcatdb.models.classifiers.network import Network

#: A hidden layer of this many candidates stays in the processor's cache.
_ROWS_PER_BATCH = 512


class Perceptron(Network):
    HYPERPARAMETERS: ClassVar = {
        "hidden_units": 100,
        "batch": 512,
        "steps": 375,
        "learning_rate": 0.03,
        "settling_steps": 50,
        "settling_rate": 0.003,
        "penalty": 0.005,
    }
    #: Its members differ mostly by their random start, which averages out.
    LEAST_SPREAD_FACTOR = 0.35

    @classmethod
    def fit(cls, task: Task) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        mean, scale, scaled = task.scaled()
        network = MLPClassifier(
            (int(task.hyperparameters["hidden_units"]),),
            random_state=task.seed,
            **task.options(learning_rate="learning_rate_init", penalty="alpha"),
            warm_start=True,
        )
        with warnings.catch_warnings():
            # Stopping at the last epoch is part of the recipe, and calibration holds either way.
            warnings.simplefilter("ignore", ConvergenceWarning)
            # scikit-learn swallows Ctrl-C and returns a half-trained network, which must never be stored.
            warnings.filterwarnings("error", "Training interrupted")
            try:
                for stage in _stages(task):
                    network.set_params(**stage).fit(scaled, task.is_signal)
            except UserWarning as warning:
                raise warning.__context__ or warning from None
        return cls(mean, scale, tuple(zip(network.coefs_, network.intercepts_, strict=True)))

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


def _stages(task: Task) -> list[dict[str, Any]]:
    """scikit-learn's settings for each stage of training, which goes on from the weights of the one before.

    A high rate learns in few steps, but leaves the weights jittering, so that scores move with the seed. A short stage
    at a low rate settles them. Without `steps`, scikit-learn keeps its own rule for stopping, as in the paper.
    """
    given, n_rows = task.hyperparameters, len(task.matrix)
    if "steps" not in given:
        return [{}]
    batch = min(int(given["batch"]), n_rows)

    def epochs(steps: float) -> int:
        """Counting steps makes the work about the same for a mock of any size."""
        return math.ceil(steps * batch / n_rows)

    stages = [{"batch_size": batch, "max_iter": epochs(given["steps"]), "n_iter_no_change": math.inf}]
    if "settling_steps" in given:
        stages.append({"max_iter": epochs(given["settling_steps"]), "learning_rate_init": given["settling_rate"]})
    return stages
