"""A classifier that gwcatdb does not have, written as docs/contributing.md says: Gaussian naive Bayes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gwcatdb.models.classifiers import Member


@dataclass(frozen=True)
class NaiveBayes(Member):
    HYPERPARAMETERS: ClassVar = {"least_variance": 0.5}
    IS_PUBLIC = True

    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def fit(cls, task):
        labels = task.matrix[~task.is_signal], task.matrix[task.is_signal]
        variances = np.array([each.var(axis=0) for each in labels]) + task.hyperparameters["least_variance"]
        return cls(np.array([each.mean(axis=0) for each in labels]), variances)

    def log_odds(self, matrix):
        surprise = ((matrix[:, np.newaxis] - self.means) ** 2 / self.variances + np.log(self.variances)).sum(axis=2)
        return (surprise[:, 0] - surprise[:, 1]) / 2
