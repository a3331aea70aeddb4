"""The classifiers of arXiv:2607.07272, A.2. Each is a module here, and a line in `domain/methods.py`.

A library is imported where it is used: scoring with LR or MLP needs NumPy alone.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np

from gwcatdb.arrays import Booleans, Floats, pack, unpack
from gwcatdb.domain.methods import CLASSIFIERS


@dataclass(frozen=True)
class Task:
    """What a member is fitted to. LR and XGBoost never fall along a column marked in `is_rising`."""

    matrix: Floats
    is_signal: Booleans
    is_rising: Booleans
    hyperparameters: Mapping[str, float]
    seed: int

    def options(self, **library_names: str) -> dict[str, Any]:
        """Those of these hyperparameters that are given, under the library's names. The rest are its defaults."""
        given = self.hyperparameters
        return {theirs: given[ours] for ours, theirs in library_names.items() if ours in given}

    def scaled(self) -> tuple[Floats, Floats, Floats]:
        """Each column's mean and scale, and the matrix in those terms."""
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler().fit(self.matrix)
        return scaler.mean_, scaler.scale_, scaler.transform(self.matrix)


class Member(ABC):
    """One fitted classifier. A dataclass of arrays needs only `fit` and `log_odds`; nothing is ever pickled."""

    #: Used wherever a recipe has none of its own, and the settings that `--tune` tries in their place.
    HYPERPARAMETERS: ClassVar[Mapping[str, float]] = {}
    GRID: ClassVar[Sequence[Mapping[str, float]]] = ()
    #: Whether a freeze may hold it, which it may not if it keeps rows of the training mock.
    IS_PUBLIC: ClassVar[bool] = False
    SUFFIX: ClassVar[str] = "npz"
    #: The part of the members' spread that stays in their mean when they share no noise. Fitted to fresh mocks;
    #: benchmarks/steadiness.py checks it.
    LEAST_SPREAD_FACTOR: ClassVar[float] = 0.5

    @classmethod
    def fit(cls, task: Task) -> Self:
        raise NotImplementedError

    @abstractmethod
    def log_odds(self, matrix: Floats) -> Floats: ...

    @staticmethod
    def suits(hyperparameters: Mapping[str, float], n_rows: int) -> bool:
        """Whether `--tune` may try these on so few rows."""
        return True

    def to_bytes(self) -> bytes:
        return pack(**vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**unpack(data))

    @classmethod
    def published(cls, name: str, data: bytes) -> tuple[str, bytes]:
        """A stored member's file as a freeze holds it."""
        return name, data

    @classmethod
    def checked(cls, data: bytes, n_columns: int) -> bytes:
        """A stranger's published file, once it is safe to load. Only a `SUFFIX` other than npz needs this."""
        raise ValueError("its format cannot be checked.")

    def exact_contributions(self, rows: Floats, reference: Floats) -> Floats | None:
        """SHAP values against the reference rows, or None where they must be estimated from `mean_gain`."""
        return None

    def mean_gain(self, rows: Floats, reference: Floats, is_kept: Booleans) -> Floats:
        """How far the reference's mean log-odds moves when it is given each row's kept inputs."""
        mixed = [self.log_odds(np.where(is_kept, rows, each)) for each in reference]
        return np.mean(mixed, axis=0) - self.log_odds(reference).mean()


def member_class(classifier: str) -> type[Member]:
    return resolve_name(CLASSIFIERS[classifier].code)


def import_shap() -> Any:
    with warnings.catch_warnings():
        # Its plots, which we do not use, call parts of matplotlib that are due to go.
        warnings.simplefilter("ignore", PendingDeprecationWarning)
        import shap
    return shap
