"""The feature matrix of arXiv:2607.07272, A.1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.settings import P_ASTRO_THRESHOLD
from gwcatdb.stats.arrays import Floats, Integers


@dataclass(frozen=True)
class Features:
    """A row for each candidate that has a trigger from the inputs' pipelines, in order of candidate id.

    The last three are taken over those pipelines alone. `max_p_astro` is NaN where it is not known.
    """

    candidate_ids: Integers
    matrix: Floats
    max_p_astro: Floats
    min_far_hz: Floats
    n_pipelines: Integers


def columns_needed(inputs: Iterable[Pair]) -> list[str]:
    """The trigger columns that `build_features` reads, beside `candidate_id`."""
    return list(
        dict.fromkeys(["pipeline", "far_hz", "p_astro", "p_astro_bound", *(quantity for _, quantity in inputs)])
    )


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

    min_far_hz = np.full(len(candidate_ids), np.nan)
    np.fmin.at(min_far_hz, rows, triggers["far_hz"].to_numpy())
    return Features(candidate_ids, matrix, max_p_astro(triggers, rows), min_far_hz, np.bincount(rows))


def max_p_astro(triggers: pd.DataFrame, rows: Integers, threshold: float = P_ASTRO_THRESHOLD) -> Floats:
    """Each row's highest p_astro, or NaN where a bound or a gap leaves open which side of the threshold it is on.

    A pipeline that gives no p_astro at all leaves no gap: a catalogue's own maximum does without it too.
    """
    is_upper, is_lower = ((triggers["p_astro_bound"] == sign).to_numpy() for sign in "<>")
    given = triggers["p_astro"].to_numpy()
    values = np.where(is_upper, np.nextafter(given, 0), given)
    is_gap = np.isnan(given) & triggers["pipeline"].isin(triggers["pipeline"][~np.isnan(given)].unique()).to_numpy()
    maxima = np.full((3, rows.max(initial=-1) + 1), np.nan)
    figures = values, np.where(is_upper | is_gap, 0, values), np.where(is_lower | is_gap, 1, values)
    for maximum, figure in zip(maxima, figures, strict=True):
        np.fmax.at(maximum, rows, figure)
    highest, at_least, at_most = maxima
    return np.where((at_least < threshold) & (at_most >= threshold), np.nan, highest)
