"""K nearest neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.models.classifiers import Member, Task


@dataclass(frozen=True)
class Neighbours(Member):
    """The scaled training candidates. The log-odds are infinite where all the neighbours agree."""

    HYPERPARAMETERS: ClassVar = {"neighbours": 19}
    GRID = tuple({"neighbours": count} for count in (5, 9, 13, 19, 27, 39, 55, 79))

    mean: Floats
    scale: Floats
    points: Floats
    is_signal: Booleans
    count: int

    @classmethod
    def fit(cls, task: Task) -> Self:
        return cls(*task.scaled(), task.is_signal, int(task.hyperparameters["neighbours"]))

    def log_odds(self, matrix: Floats) -> Floats:
        from scipy.special import logit
        from sklearn.neighbors import KDTree

        # A tree's distances do not depend on the batch, as those of a brute-force search do.
        _, found = KDTree(self.points).query((matrix - self.mean) / self.scale, k=int(self.count))
        return np.asarray(logit(self.is_signal[found].mean(axis=1)))

    @staticmethod
    def suits(hyperparameters: Mapping[str, float], n_rows: int) -> bool:
        return hyperparameters["neighbours"] < n_rows / 2
