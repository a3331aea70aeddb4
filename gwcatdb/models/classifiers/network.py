"""What LR and the MLP share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gwcatdb.arrays import Floats, pack, unpack
from gwcatdb.models.classifiers import Member

#: Bounds the memory that the hidden layer takes.
_ROWS_PER_BATCH = 4096


@dataclass(frozen=True)
class Network(Member):
    """Standard scaling, then dense layers with ReLU between them. LR is the case of one layer."""

    IS_PUBLIC = True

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
    def from_bytes(cls, data: bytes) -> Self:
        arrays = unpack(data)
        depths = range(sum(name.startswith("weights_") for name in arrays))
        layers = tuple((arrays[f"weights_{depth}"], arrays[f"biases_{depth}"]) for depth in depths)
        return cls(arrays["mean"], arrays["scale"], layers)
