"""A campaign's rows as the triggers that a model reads."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from gwcatdb.domain.campaigns import TEMPLATE_MASSES, figure_column
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.units import SECONDS_PER_YEAR

#: Stands for a FAR of zero, which has no logarithm.
_LOWEST_FAR_HZ = 1e-300


def columns_of(pairs: Iterable[Pair]) -> list[str]:
    """The campaign's columns that hold these pairs."""
    return [figure_column("far_per_year" if quantity == "far_hz" else quantity, search) for search, quantity in pairs]


def as_triggers(rows: pd.DataFrame, inputs: Iterable[Pair]) -> pd.DataFrame:
    """A trigger for each search that found each row, whose index is the `candidate_id`.

    A mass is the template's, or is missing. The injection's own never stands in.
    """
    frames = []
    for search in pipelines_of(inputs):
        far_hz = np.maximum(rows[figure_column("far_per_year", search)] / SECONDS_PER_YEAR, _LOWEST_FAR_HZ)
        masses = {mass: rows.get(figure_column(mass, search), np.nan) for mass in TEMPLATE_MASSES}
        frames.append(pd.DataFrame({"far_hz": far_hz, **masses}).dropna(subset="far_hz").assign(pipeline=search))
    return pd.concat(frames).rename_axis("candidate_id").reset_index().assign(far_bound=None)
