"""Whether confidence and p_astro agree, and the lists that follow. The views repeat these rules in SQL."""

import math
from collections.abc import Collection, Iterable
from typing import Any

from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.thresholds import SECURE_P_ASTRO, USUAL_THRESHOLDS, Thresholds

#: A report's lists, with their titles. A flagged candidate is up-ranked from far outside the training data, and a
#: secure one is down-ranked although its combined p_astro is high.
LISTS = {"up-ranked": "Up-ranked", "down-ranked": "Down-ranked", "flagged": "Flagged", "secure": "Secure"}
#: The verdict that puts a candidate into each.
LIST_VERDICTS = {"up-ranked": "up", "down-ranked": "down", "flagged": "up", "secure": "down"}
#: The list that each of the qualified ones takes its candidates from.
TAKEN_FROM = {"flagged": "up-ranked", "secure": "down-ranked"}
#: Where the confidence and p_astro lie on the same side of their thresholds.
SIGNAL_BY_BOTH, NOISE_BY_BOTH = "signal by both", "noise by both"


def verdict(
    max_p_astro: float | None, confidence: float | None, thresholds: Thresholds = USUAL_THRESHOLDS
) -> str | None:
    """How a confidence stands to a p_astro: "up", "down" or "agree", or None where either is missing or NaN.

    "up" is where the confidence alone reaches its threshold, and "down" where the p_astro alone does.
    """
    if max_p_astro is None or confidence is None or math.isnan(max_p_astro + confidence):
        return None
    is_confident = confidence >= thresholds.confidence
    if is_confident == (max_p_astro >= thresholds.p_astro):
        return "agree"
    return "up" if is_confident else "down"


def verdict_words(its_verdict: str | None, confidence: float, threshold: float) -> str | None:
    """A verdict as tables and pages print it. "agree" does not say on what the two figures agree."""
    if its_verdict != "agree":
        return its_verdict
    return SIGNAL_BY_BOTH if confidence >= threshold else NOISE_BY_BOTH


def unlisted_words(by_each_version: Iterable[str | None]) -> str:
    """What several versions' `verdict_words` come to, for a candidate that is in no list."""
    words = set(filter(None, by_each_version))
    if not words:
        return "no verdict"
    return words.pop() if words in ({SIGNAL_BY_BOTH}, {NOISE_BY_BOTH}) else "models differ"


def is_secure(combined_p_astro: Any) -> Any:
    """Whether a combined p_astro, or each of a series, makes a down-ranked candidate secure.

    No stored upper bound is this high.
    """
    return combined_p_astro >= SECURE_P_ASTRO


def list_of(version: ModelVersion, its_verdict: str | None, is_outlier: bool, secure: bool = False) -> str | None:
    """The list that one version's score puts a candidate in, if any."""
    if its_verdict not in ("up", "down"):
        return None
    name, is_qualified = ("flagged", is_outlier) if its_verdict == "up" else ("secure", secure)
    return name if is_qualified and version.settings.qualifies_verdicts else TAKEN_FROM[name]


def is_listed(name: str, by_each_version: Collection[str | None], *, unanimous: bool = False) -> bool:
    """Whether several versions together put a candidate in a list. One plain verdict outweighs qualified ones."""
    if unanimous and any(LIST_VERDICTS.get(each or "") != LIST_VERDICTS[name] for each in by_each_version):
        return False
    return name in by_each_version and not (name in TAKEN_FROM and TAKEN_FROM[name] in by_each_version)


def listed_as(name: str) -> str:
    """A list's name as the view `catalogue` spells it."""
    return name.removesuffix("-ranked")
