"""Logistic regression."""

from typing import Self

import numpy as np

from gwcatdb.arrays import Floats
from gwcatdb.models.classifiers import Task
from gwcatdb.models.classifiers.network import Network

_LBFGS_ITERATIONS = 1000


class Logistic(Network):
    @classmethod
    def fit(cls, task: Task) -> Self:
        from sklearn.linear_model import LogisticRegression

        mean, scale, scaled = task.scaled()
        if task.is_rising.any():
            return cls(mean, scale, (_bounded_lr(scaled, task),))
        fitted = LogisticRegression(max_iter=_LBFGS_ITERATIONS).fit(scaled, task.is_signal)
        return cls(mean, scale, ((fitted.coef_.T, fitted.intercept_),))

    def exact_contributions(self, rows: Floats, reference: Floats) -> Floats:
        ((slopes, _),) = self.layers
        return (rows - reference.mean(axis=0)) / self.scale * slopes[:, 0]


def _bounded_lr(scaled: Floats, task: Task) -> tuple[Floats, Floats]:
    """scikit-learn's loss and penalty, with the bounds on weights that it does not offer."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights = parameters[:-1]
        log_odds = scaled @ weights + parameters[-1]
        residuals = expit(log_odds) - task.is_signal
        value = np.logaddexp(0, log_odds).sum() - log_odds @ task.is_signal + weights @ weights / 2
        return value / len(scaled), np.append(residuals @ scaled + weights, residuals.sum()) / len(scaled)

    bounds = [(0 if is_rising else None, None) for is_rising in (*task.is_rising, False)]
    options = {"maxiter": _LBFGS_ITERATIONS, "ftol": 1e-12, "gtol": 1e-7}
    best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return best[:-1, np.newaxis], best[-1:]
