"""From one version's scores of some candidates to its verdict on each, and the list that follows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gwcatdb.domain.best import reaches
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS, Thresholds
from gwcatdb.domain.verdicts import combined_list, is_found_elsewhere, is_secure, list_of, verdict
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
    say what is secure. `loudest` is of every search, since what is `found_elsewhere` goes by them all.
    """
    note_misread_bounds(version, loudest)
    best = best_figures(loudest, version.pipelines, giving, thresholds.p_astro)
    scores = scores.assign(confidence=scores.get("confidence", np.nan), **{name: best[name] for name in best.columns})
    figures = zip(scores["max_p_astro"].tolist(), scores["confidence"].tolist(), strict=True)
    verdicts = [verdict(p_astro, confidence, thresholds) for p_astro, confidence in figures]
    secure = [] if combined is None else combined.index[is_secure(combined["combined_p_astro"])]
    best_reaches = scores.index.isin(reaching_ids(loudest, thresholds))
    elsewhere = is_found_elsewhere(version, scores["max_p_astro"], best_reaches, thresholds.p_astro)
    marks = scores["outlier_reason"].notna().tolist(), scores.index.isin(secure).tolist(), elsewhere.tolist()
    lists = [list_of(version, *judgement) for judgement in zip(verdicts, *marks, strict=True)]
    return scores.assign(
        verdict=pd.array(verdicts, dtype="str"), list=pd.array(lists, dtype="str"), found_elsewhere=elsewhere
    )


def combined_lists(scores: pd.DataFrame, loudest: pd.DataFrame, thresholds: Thresholds) -> pd.Series:
    """The list that each of these `judged` scores puts its candidate in by the combined p_astro."""
    columns = [scores[name].tolist() for name in ("max_p_astro", "combined_p_astro", "combined_p_astro_bound")]
    best_reaches = scores.index.isin(reaching_ids(loudest, thresholds)).tolist()
    lists = [
        combined_list(max_p_astro, is_reached, p_astro, bound, thresholds.p_astro)
        for max_p_astro, p_astro, bound, is_reached in zip(*columns, best_reaches, strict=True)
    ]
    return pd.Series(pd.array(lists, dtype="str"), scores.index)


def reaching_ids(loudest: pd.DataFrame, thresholds: Thresholds) -> pd.Index:
    """The candidates whose best p_astro is surely at the threshold or above."""
    return pd.Index(loudest["candidate_id"][reaches(loudest, thresholds.p_astro)].unique())
