"""Fitted classifiers, kept in open formats.

Each library is imported where it is used: scoring with LR or MLP needs NumPy alone.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from gwcatdb.stats.arrays import Booleans, Floats, pack, unpack

#: Bounds the memory that the hidden layer takes.
_ROWS_PER_BATCH = 4096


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
