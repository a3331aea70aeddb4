"""Whether confidence and p_astro agree, and the lists that follow. `score_history` repeats `verdict` in SQL."""

import math
from collections.abc import Collection

from gwcatdb.domain.methods import RECIPES
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD

#: A report's lists, with their titles. A flagged candidate is up-ranked from far outside the training data.
LISTS = {"up-ranked": "Up-ranked", "down-ranked": "Down-ranked", "flagged": "Flagged"}
#: The verdict that puts a candidate into each.
LIST_VERDICTS = {"up-ranked": "up", "down-ranked": "down", "flagged": "up"}


def verdict(
    max_p_astro: float | None,
    confidence: float | None,
    threshold: float = CONFIDENCE_THRESHOLD,
    p_astro_threshold: float = P_ASTRO_THRESHOLD,
) -> str | None:
    """One of "up", "down" and "agree", or None where either figure is missing or NaN."""
    if max_p_astro is None or confidence is None or math.isnan(max_p_astro + confidence):
        return None
    is_confident = confidence >= threshold
    if is_confident == (max_p_astro >= p_astro_threshold):
        return "agree"
    return "up" if is_confident else "down"


def list_of(version: ModelVersion, its_verdict: str | None, is_outlier: bool) -> str | None:
    """The list that one version's score puts a candidate in, if any."""
    if its_verdict == "up":
        return "flagged" if is_outlier and RECIPES[version.settings.recipe].flags_outliers else "up-ranked"
    return "down-ranked" if its_verdict == "down" else None


def is_listed(name: str, by_each_version: Collection[str | None]) -> bool:
    """Whether several versions together put a candidate in a list. One sound up-ranking outweighs the flags."""
    return name in by_each_version and not (name == "flagged" and "up-ranked" in by_each_version)
