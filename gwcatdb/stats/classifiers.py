"""The classifiers of arXiv:2607.07272, A.2, fitted by their libraries and kept in open formats.

Each library is imported where it is used: scoring with LR or MLP needs NumPy alone.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from gwcatdb.stats.arrays import Booleans, Floats, pack, unpack

#: Bounds the memory that the hidden layer takes.
_ROWS_PER_BATCH = 4096
_LBFGS_ITERATIONS = 1000


class Member(Protocol):
    """One fitted classifier."""

    def log_odds(self, matrix: Floats) -> Floats: ...

    def to_bytes(self) -> bytes: ...


@dataclass(frozen=True)
class Network:
    """Standard scaling, then dense layers with ReLU between them. LR is the case of one layer."""

    mean: Floats
    scale: Floats
    layers: tuple[tuple[Floats, Floats], ...]

    def log_odds(self, matrix: Floats) -> Floats:
        result = np.empty(len(matrix))
        for start in range(0, len(matrix), _ROWS_PER_BATCH):
            batch = slice(start, start + _ROWS_PER_BATCH)
            values = (matrix[batch] - self.mean) / self.scale
            for weights, biases in self.layers[:-1]:
                values = np.maximum(values @ weights + biases, 0)
            weights, biases = self.layers[-1]
            result[batch] = (values @ weights + biases)[:, 0]
        return result

    def to_bytes(self) -> bytes:
        weights = {f"weights_{depth}": layer[0] for depth, layer in enumerate(self.layers)}
        biases = {f"biases_{depth}": layer[1] for depth, layer in enumerate(self.layers)}
        return pack(mean=self.mean, scale=self.scale, **weights, **biases)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Network":
        arrays = unpack(data)
        depths = range(sum(name.startswith("weights_") for name in arrays))
        layers = tuple((arrays[f"weights_{depth}"], arrays[f"biases_{depth}"]) for depth in depths)
        return cls(arrays["mean"], arrays["scale"], layers)


@dataclass(frozen=True)
class Neighbours:
    """The scaled training candidates. The log-odds are infinite where all the neighbours agree."""

    mean: Floats
    scale: Floats
    points: Floats
    is_signal: Booleans
    count: int

    def log_odds(self, matrix: Floats) -> Floats:
        from scipy.special import logit
        from sklearn.neighbors import KDTree

        # A tree's distances do not depend on the batch, as those of a brute-force search do.
        _, found = KDTree(self.points).query((matrix - self.mean) / self.scale, k=int(self.count))
        return np.asarray(logit(self.is_signal[found].mean(axis=1)))

    def to_bytes(self) -> bytes:
        return pack(**vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Neighbours":
        arrays: dict[str, Any] = unpack(data)
        return cls(**arrays)


@dataclass(frozen=True)
class Trees:
    """An XGBoost booster, kept in XGBoost's own UBJSON format."""

    booster: Any

    def log_odds(self, matrix: Floats) -> Floats:
        return np.asarray(self.booster.inplace_predict(matrix, predict_type="margin"), dtype=np.float64)

    def to_bytes(self) -> bytes:
        return bytes(self.booster.save_raw("ubj"))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Trees":
        import xgboost

        return cls(xgboost.Booster(model_file=bytearray(data)))


def _scaled(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(matrix)
    return scaler.mean_, scaler.scale_, scaler.transform(matrix)


def _fit_lr(matrix: Floats, is_signal: Booleans, settings: Mapping[str, int], seed: int) -> Member:
    from sklearn.linear_model import LogisticRegression

    mean, scale, scaled = _scaled(matrix)
    fitted = LogisticRegression(max_iter=_LBFGS_ITERATIONS).fit(scaled, is_signal)
    return Network(mean, scale, ((fitted.coef_.T, fitted.intercept_),))


def _fit_mlp(matrix: Floats, is_signal: Booleans, settings: Mapping[str, int], seed: int) -> Member:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    mean, scale, scaled = _scaled(matrix)
    with warnings.catch_warnings():
        # Stopping at the library's 200 epochs is part of the recipe, and calibration holds either way.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn swallows Ctrl-C and returns a half-trained network, which must never be stored.
        warnings.filterwarnings("error", "Training interrupted")
        try:
            fitted = MLPClassifier((settings["hidden_units"],), random_state=seed).fit(scaled, is_signal)
        except UserWarning as warning:
            raise warning.__context__ or warning from None
    return Network(mean, scale, tuple(zip(fitted.coefs_, fitted.intercepts_, strict=True)))


def _fit_knn(matrix: Floats, is_signal: Booleans, settings: Mapping[str, int], seed: int) -> Member:
    return Neighbours(*_scaled(matrix), is_signal, settings["neighbours"])


def _fit_xgboost(matrix: Floats, is_signal: Booleans, settings: Mapping[str, int], seed: int) -> Member:
    import xgboost

    parameters = {"objective": "binary:logistic", "max_depth": settings["depth"], "seed": seed, "nthread": 1}
    return Trees(xgboost.train(parameters, xgboost.DMatrix(matrix, is_signal, nthread=1), settings["trees"]))


@dataclass(frozen=True)
class Classifier:
    """How to fit a member from (matrix, labels, hyperparameters, seed), and how to read one back."""

    fit: Callable[[Floats, Booleans, Mapping[str, int], int], Member]
    load: Callable[[bytes], Member]
    file_suffix: str


CLASSIFIERS = {
    "lr": Classifier(_fit_lr, Network.from_bytes, "npz"),
    "mlp": Classifier(_fit_mlp, Network.from_bytes, "npz"),
    "knn": Classifier(_fit_knn, Neighbours.from_bytes, "npz"),
    "xgboost": Classifier(_fit_xgboost, Trees.from_bytes, "ubj"),
}
