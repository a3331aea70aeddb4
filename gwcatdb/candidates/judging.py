"""From one version's scores of some candidates to its verdict on each, and the list that follows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS, Thresholds
from gwcatdb.domain.verdicts import is_secure, list_of, verdict
from gwcatdb.models.scoring import best_figures, note_misread_bounds


def judged(
    scores: pd.DataFrame,
    version: ModelVersion,
    loudest: pd.DataFrame,
    giving: Collection[str],
    thresholds: Thresholds = USUAL_THRESHOLDS,
    combined: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The scores with the `best_figures` of its pipelines, and with the `verdict` and the `list` that it gives each.

    `giving` are the pipelines that give a p_astro anywhere in the revision. `combined` has the combined figures, which
    say what is secure.
    """
    note_misread_bounds(version, loudest)
    best = best_figures(loudest, version.pipelines, giving, thresholds.p_astro)
    scores = scores.assign(confidence=scores.get("confidence", np.nan), **{name: best[name] for name in best.columns})
    figures = zip(scores["max_p_astro"].tolist(), scores["confidence"].tolist(), strict=True)
    verdicts = [verdict(p_astro, confidence, thresholds) for p_astro, confidence in figures]
    secure = [] if combined is None else combined.index[is_secure(combined["combined_p_astro"])]
    marks = scores["outlier_reason"].notna().tolist(), scores.index.isin(secure).tolist()
    lists = [list_of(version, *judgement) for judgement in zip(verdicts, *marks, strict=True)]
    return scores.assign(verdict=pd.array(verdicts, dtype="str"), list=pd.array(lists, dtype="str"))
