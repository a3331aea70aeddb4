"""Fitting a network with one hidden layer for a fixed number of passes, by Adam (Kingma and Ba, arXiv:1412.6980).

It is the arithmetic of scikit-learn's MLPClassifier, with the same defaults and random draws, and a test holds the two
equal. With batches this small, that class spends half of its time on checks, and on a loss that only its rule for
stopping reads.
"""

import numpy as np
from scipy.special import expit

from gwcatdb.arrays import Booleans, Floats

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8


def fit_layers(
    rows: Floats,
    is_signal: Booleans,
    *,
    hidden_units: int,
    epochs: int,
    batch: int,
    seed: int,
    learning_rate: float = 1e-3,
    penalty: float = 1e-4,
) -> tuple[tuple[Floats, Floats], ...]:
    """The weights and biases of both layers, for the least log loss plus an L2 `penalty` on the weights."""
    draws, n_inputs = np.random.RandomState(seed), rows.shape[1]
    shapes = (n_inputs, hidden_units), (hidden_units,), (hidden_units, 1), (1,)
    bounds = np.sqrt(6 / np.repeat([n_inputs + hidden_units, hidden_units + 1], 2))
    starts = [draws.uniform(-bound, bound, shape) for bound, shape in zip(bounds, shapes, strict=True)]

    def in_parts(whole: Floats) -> list[Floats]:
        ends = np.cumsum([each.size for each in starts[:-1]])
        return [part.reshape(shape) for part, shape in zip(np.split(whole, ends), shapes, strict=True)]

    # One array of all the parameters lets a step move them at once.
    parameters = np.concatenate(starts, axis=None)
    gradient, mean, square = np.zeros((3, len(parameters)))
    penalties = np.concatenate([np.full(each.size, penalty * (each.ndim == 2)) for each in starts])
    inner, biases, outer, offset = in_parts(parameters)
    of_inner, of_biases, of_outer, of_offset = in_parts(gradient)
    order, n_steps = np.arange(len(rows)), 0
    for _ in range(epochs):
        order = order[draws.permutation(len(rows))]
        shuffled, labels = rows[order], is_signal[order, np.newaxis]
        for start in range(0, len(rows), batch):
            inputs = shuffled[start : start + batch]
            hidden = inputs @ inner
            hidden += biases
            np.maximum(hidden, 0, out=hidden)
            error = expit(hidden @ outer + offset) - labels[start : start + batch]
            passed_back = (hidden > 0) * outer.T
            passed_back *= error
            of_inner[:], of_biases[:] = inputs.T @ passed_back, passed_back.sum(axis=0)
            of_outer[:], of_offset[:] = hidden.T @ error, error.sum(axis=0)
            gradient += penalties * parameters
            gradient /= len(inputs)
            n_steps += 1
            mean = _MEAN_DECAY * mean + (1 - _MEAN_DECAY) * gradient
            square = _SQUARE_DECAY * square + (1 - _SQUARE_DECAY) * gradient**2
            rate = learning_rate * np.sqrt(1 - _SQUARE_DECAY**n_steps) / (1 - _MEAN_DECAY**n_steps)
            parameters -= rate * mean / (np.sqrt(square) + _EPSILON)
    return (inner, biases), (outer, offset)
