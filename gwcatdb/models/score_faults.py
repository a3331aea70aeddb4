"""What `verify` and `check` hold scores to, and the error that lists all that they found."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from gwcatdb.domain.best import SIDES
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.methods import COMMON_COLUMNS, every_output
from gwcatdb.domain.prose import counted
from gwcatdb.text import printable

#: How far a stored score may lie from one that is computed again.
TOLERANCE = 1e-9
#: Log-odds are rounded to 9 decimals, and two neighbours among those differ by a hair more than 1e-9 as floats.
_ALLOWED = TOLERANCE * 1.001
_MOST_NAMED = 5

_MOST_SHOWN = 30
_LONGEST_SHOWN = 500


class FaultsError(GwcatdbError):
    """A freeze or a database is not what it should be. `faults` has a sentence for each thing that is wrong."""

    def __init__(self, heading: str, faults: Iterable[str], remedy: str) -> None:
        self.faults = list(dict.fromkeys(faults))
        lines = [printable(fault[:_LONGEST_SHOWN]) for fault in self.faults[:_MOST_SHOWN]]
        if len(self.faults) > _MOST_SHOWN:
            lines.append(f"And {len(self.faults) - _MOST_SHOWN:,} more.")
        super().__init__("\n".join([heading, *(f"  {line}" for line in lines), remedy]))


def compared_columns() -> dict[str, type]:
    """The columns of a score that an audit compares, with their types, in the order in which it reports a difference.

    They hold the outputs of every kind, so that a figure is also a fault under a model that gives none.
    """
    outputs = every_output().values()
    numbers = [name for name in COMMON_COLUMNS if name != "outlier_reason"]
    numbers += [column.name for column in outputs if column.kind is not str]
    texts = [column.name for column in outputs if column.kind is str]
    return {**dict.fromkeys(numbers, float), "was_trained_on": bool, **dict.fromkeys(texts, str)}


def is_far(column: str) -> bool:
    """Whether the tolerance is a share of this column's value, since a FAR can itself be below it."""
    return column.endswith(("far_hz", "far_per_year"))


def score_faults(stored: pd.DataFrame, computed: pd.DataFrame, describe: Callable[[int], str]) -> list[str]:
    """A sentence for each stored score that differs. Both are indexed alike, by ids that `describe` puts into words."""
    ours, theirs = _comparable(computed).align(_comparable(stored))
    differs = pd.DataFrame({name: _differs(ours[name], theirs[name]) for name in ours.columns})
    wrong = differs[differs.any(axis=1)]
    faults = [
        f"{describe(candidate)}: {column} is {_shown(theirs[column][candidate])}, "
        f"but scoring again gives {_shown(ours[column][candidate])}."
        for candidate, column in zip(wrong.index, wrong.head(_MOST_NAMED).idxmax(axis=1), strict=False)
    ]
    if len(wrong) > _MOST_NAMED:
        faults[-1] += f" So it goes for {counted(len(wrong) - _MOST_NAMED, 'other score')} of that run."
    return faults


def _comparable(scores: pd.DataFrame) -> pd.DataFrame:
    types, bounds = compared_columns(), {column.bound for column in every_output().values()}
    scores = scores.reindex(columns=[*types, "outlier_reason"])
    columns: dict[str, pd.Series] = {}
    for name, kind in types.items():
        if name in bounds:
            columns[name] = scores[name].map(SIDES).fillna(0).astype("float64")
        else:
            columns[name] = scores[name].astype("str" if kind is str else "float64")
    # The wording of a reason may change between versions of gwcatdb, but not whether there is one.
    return pd.DataFrame(columns).assign(is_outlier=scores["outlier_reason"].notna().astype("float64"))


def _differs(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    is_same = ours.eq(theirs) | (ours.isna() & theirs.isna())
    if ours.dtype == "float64":
        is_same |= (ours - theirs).abs() <= _ALLOWED * (ours.abs() if is_far(str(ours.name)) else 1)
    return ~is_same


def _shown(value: float | str) -> str:
    if isinstance(value, str):
        return f"'{value}'"
    return "empty" if np.isnan(value) else f"{value:.12g}"
