"""The feature matrix of arXiv:2607.07272, A.1."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.settings import LOWER_BOUND_RULE, SCORING_RULES


@dataclass(frozen=True)
class Features:
    """What a classifier reads: a matrix with a column for each input.

    There is a row for each candidate that has a trigger from the inputs' pipelines, in order of candidate id.
    `is_set_aside` marks the cells of `matrix` that are zero because their trigger's FAR is only a lower bound.
    """

    candidate_ids: Integers
    matrix: Floats
    is_set_aside: Booleans


def columns_needed(inputs: Iterable[Pair]) -> list[str]:
    """The trigger columns behind a score, beside `candidate_id`."""
    figures = ["pipeline", "far_hz", "far_bound", "p_astro", "p_astro_bound"]
    return list(dict.fromkeys([*figures, *(quantity for _, quantity in inputs)]))


def is_evidence(triggers: pd.DataFrame) -> Booleans:
    """Whether each trigger's FAR counts.

    A FAR that is only known to exceed a figure says nothing for a signal, and bounds no noise.
    """
    return (triggers["far_bound"] != ">").to_numpy()


def build_features(loudest: pd.DataFrame, inputs: Sequence[Pair], rules: Collection[str] = SCORING_RULES) -> Features:
    """Build a column for each input from each pipeline's loudest triggers, by default as a new version would.

    A FAR enters as log10 of its inverse in seconds. No trigger, or no figure from a detector, gives zero.
    """
    pipelines = pipelines_of(inputs)
    triggers = read_by(loudest, pipelines)
    candidate_ids, rows = np.unique(triggers["candidate_id"].to_numpy(), return_inverse=True)
    from_pipeline = {pipeline: (triggers["pipeline"] == pipeline).to_numpy() for pipeline in pipelines}
    is_bound = ~is_evidence(triggers) & (LOWER_BOUND_RULE in rules)

    matrix = np.zeros((len(candidate_ids), len(inputs)))
    is_set_aside = np.zeros(matrix.shape, dtype=bool)
    for column, (pipeline, quantity) in enumerate(inputs):
        values = triggers[quantity].to_numpy()[from_pipeline[pipeline]]
        values = -np.log10(values) if quantity == "far_hz" else np.nan_to_num(values)
        matrix[rows[from_pipeline[pipeline]], column] = values
        is_set_aside[rows[from_pipeline[pipeline] & is_bound], column] = True
    matrix[is_set_aside] = 0
    return Features(candidate_ids, matrix, is_set_aside)


class Triggers:
    """Each pipeline's loudest trigger in some candidates. Models that read them alike share one matrix."""

    def __init__(self, loudest: pd.DataFrame) -> None:
        self.loudest = loudest
        self._features: dict[tuple[object, ...], Features] = {}

    def features(self, inputs: tuple[Pair, ...], rules: tuple[str, ...]) -> Features:
        if (inputs, rules) not in self._features:
            self._features[inputs, rules] = build_features(self.loudest, inputs, rules)
        return self._features[inputs, rules]
