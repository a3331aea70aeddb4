"""What `verify` and `check` hold scores to, and the error that lists all that they found."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from gwcatdb.domain.best import SIDES
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.prose import counted
from gwcatdb.text import printable

#: How far a stored score may lie from one that is computed again.
TOLERANCE = 1e-9
#: Log-odds are rounded to 9 decimals, and two neighbours among those differ by a hair more than 1e-9 as floats.
_ALLOWED = TOLERANCE * 1.001
_MOST_NAMED = 5

#: The columns of a score that are compared, in the order in which a difference is reported.
SCORE_NUMBERS = (
    "confidence", "probability", "log_odds", "noise_p_value", "confidence_low", "confidence_high",
    "max_p_astro", "min_far_hz", "n_pipelines", "was_trained_on",
    "combined_far_per_year", "combined_p_astro", "signal_rate_per_year",
)  # fmt: skip
SCORE_BOUNDS = ("combined_far_bound", "combined_p_astro_bound")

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


def score_faults(stored: pd.DataFrame, computed: pd.DataFrame, describe: Callable[[int], str]) -> list[str]:
    """A sentence for each stored score that differs. Both are indexed alike, by ids that `describe` puts into words."""
    ours, theirs = _numbers(computed), _numbers(stored)
    # A FAR can itself be below the tolerance.
    allowed = _ALLOWED * np.where(ours.columns.isin(["min_far_hz", "combined_far_per_year"]), ours.abs(), 1)
    differs = ~(((ours - theirs).abs() <= allowed) | (ours.isna() & theirs.isna()))
    wrong = differs[differs.any(axis=1)]
    faults = [
        f"{describe(candidate)}: {column} is {_shown(theirs[column][candidate])}, "
        f"but scoring again gives {_shown(ours[column][candidate])}."
        for candidate, column in zip(wrong.index, wrong.head(_MOST_NAMED).idxmax(axis=1), strict=False)
    ]
    if len(wrong) > _MOST_NAMED:
        faults[-1] += f" So it goes for {counted(len(wrong) - _MOST_NAMED, 'other score')} of that run."
    return faults


def _numbers(scores: pd.DataFrame) -> pd.DataFrame:
    # The wording of a reason may change between versions of gwcatdb, but not whether there is one.
    scores = scores.reindex(columns=[*SCORE_NUMBERS, *SCORE_BOUNDS, "outlier_reason"])
    sides = {name: scores[name].map(SIDES).fillna(0) for name in SCORE_BOUNDS}
    return scores[list(SCORE_NUMBERS)].assign(**sides, is_outlier=scores["outlier_reason"].notna()).astype("float64")


def _shown(value: float) -> str:
    return "empty" if np.isnan(value) else f"{value:.12g}"
