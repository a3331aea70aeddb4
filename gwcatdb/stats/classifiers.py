"""Fitting the classifiers of arXiv:2607.07272, A.2. A hyperparameter that is not given is the library's default."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gwcatdb.stats.arrays import Booleans, Floats
from gwcatdb.stats.members import Member, Neighbours, Network, Trees

_LBFGS_ITERATIONS = 1000


@dataclass(frozen=True)
class Task:
    """What a member is fitted to. LR and XGBoost never fall along a column marked in `is_rising`."""

    matrix: Floats
    is_signal: Booleans
    is_rising: Booleans
    hyperparameters: Mapping[str, float]
    seed: int

    def options(self, **library_names: str) -> dict[str, Any]:
        """Those of these hyperparameters that are given, under the library's names for them."""
        given = self.hyperparameters
        return {theirs: given[ours] for ours, theirs in library_names.items() if ours in given}


def _scaled(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(matrix)
    return scaler.mean_, scaler.scale_, scaler.transform(matrix)


def _fit_lr(task: Task) -> Member:
    from sklearn.linear_model import LogisticRegression

    mean, scale, scaled = _scaled(task.matrix)
    if task.is_rising.any():
        return Network(mean, scale, (_bounded_lr(scaled, task),))
    fitted = LogisticRegression(max_iter=_LBFGS_ITERATIONS).fit(scaled, task.is_signal)
    return Network(mean, scale, ((fitted.coef_.T, fitted.intercept_),))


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


def _fit_mlp(task: Task) -> Member:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    mean, scale, scaled = _scaled(task.matrix)
    options = task.options(learning_rate="learning_rate_init", penalty="alpha")
    if "steps" in task.hyperparameters:
        # The same work for a mock of any size.
        batch = min(int(task.hyperparameters["batch"]), len(scaled))
        epochs = -(-int(task.hyperparameters["steps"]) * batch // len(scaled))
        options |= {"batch_size": batch, "max_iter": epochs, "n_iter_no_change": epochs}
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
    return Network(mean, scale, tuple(zip(network.coefs_, network.intercepts_, strict=True)))


def _fit_knn(task: Task) -> Member:
    return Neighbours(*_scaled(task.matrix), task.is_signal, int(task.hyperparameters["neighbours"]))


def _fit_xgboost(task: Task) -> Member:
    import xgboost

    parameters = {"objective": "binary:logistic", "seed": task.seed, "nthread": 1}
    parameters |= task.options(
        depth="max_depth", learning_rate="eta", subsample="subsample", column_share="colsample_bynode"
    )
    if task.is_rising.any():
        parameters["monotone_constraints"] = tuple(task.is_rising.astype(int).tolist())
    rows = xgboost.DMatrix(task.matrix, task.is_signal, nthread=1)
    return Trees(xgboost.train(parameters, rows, int(task.hyperparameters["trees"])))


@dataclass(frozen=True)
class Classifier:
    """How to fit a member, and how to read one back."""

    fit: Callable[[Task], Member]
    load: Callable[[bytes], Member]
    file_suffix: str


CLASSIFIERS = {
    "lr": Classifier(_fit_lr, Network.from_bytes, "npz"),
    "mlp": Classifier(_fit_mlp, Network.from_bytes, "npz"),
    "knn": Classifier(_fit_knn, Neighbours.from_bytes, "npz"),
    "xgboost": Classifier(_fit_xgboost, Trees.from_bytes, "ubj"),
}
