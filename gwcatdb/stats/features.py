"""The feature matrix of arXiv:2607.07272, A.1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.stats.arrays import Floats, Integers


@dataclass(frozen=True)
class Features:
    """A row for each candidate that has a trigger from the inputs' pipelines, in order of candidate id.

    The last three are taken over those pipelines alone. `max_p_astro` is NaN where none of them gives one.
    """

    candidate_ids: Integers
    matrix: Floats
    max_p_astro: Floats
    min_far_hz: Floats
    n_pipelines: Integers


def columns_needed(inputs: Iterable[Pair]) -> list[str]:
    """The trigger columns that `build_features` reads, beside `candidate_id`."""
    return list(dict.fromkeys(["pipeline", "far_hz", "p_astro", *(quantity for _, quantity in inputs)]))


def build_features(loudest: pd.DataFrame, inputs: Sequence[Pair]) -> Features:
    """Build a column for each input from each pipeline's loudest triggers.

    A FAR enters as log10 of its inverse in seconds. No trigger, or no figure from a detector, gives zero.
    """
    pipelines = pipelines_of(inputs)
    triggers = loudest[loudest["pipeline"].isin(pipelines)]
    candidate_ids, rows = np.unique(triggers["candidate_id"].to_numpy(), return_inverse=True)
    from_pipeline = {pipeline: (triggers["pipeline"] == pipeline).to_numpy() for pipeline in pipelines}

    matrix = np.zeros((len(candidate_ids), len(inputs)))
    for column, (pipeline, quantity) in enumerate(inputs):
        values = triggers[quantity].to_numpy()[from_pipeline[pipeline]]
        values = -np.log10(values) if quantity == "far_hz" else np.nan_to_num(values)
        matrix[rows[from_pipeline[pipeline]], column] = values

    max_p_astro, min_far_hz = np.full((2, len(candidate_ids)), np.nan)
    np.fmax.at(max_p_astro, rows, triggers["p_astro"].to_numpy())
    np.fmin.at(min_far_hz, rows, triggers["far_hz"].to_numpy())
    return Features(candidate_ids, matrix, max_p_astro, min_far_hz, np.bincount(rows))
