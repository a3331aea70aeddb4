"""Whether confidence and p_astro agree, and the lists that follow. The views repeat these rules in SQL."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.rows import Record
from gwcatdb.domain.settings import LIST_RULE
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
#: In place of "up" or "noise by both", where a search that the model does not read gives a high p_astro.
FOUND_ELSEWHERE = "found by another search"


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


def has_list_rule(version: ModelVersion) -> bool:
    return LIST_RULE in version.settings.rules


def is_found_elsewhere(version: ModelVersion, max_p_astro: Any, best_reaches: Any, threshold: float) -> Any:
    """Whether the version must allow that only a trigger which it does not read has a p_astro at the threshold.

    It takes one score, or series of them. `best_reaches` is over all the searches.
    """
    return max_p_astro is not None and (max_p_astro < threshold) & best_reaches & has_list_rule(version)


def verdict_words(
    its_verdict: str | None, confidence: float, threshold: float, found_elsewhere: bool = False
) -> str | None:
    """A verdict as tables and pages print it. "agree" does not say on what the two figures agree."""
    if its_verdict and found_elsewhere:
        return FOUND_ELSEWHERE
    if its_verdict != "agree":
        return its_verdict
    return SIGNAL_BY_BOTH if confidence >= threshold else NOISE_BY_BOTH


def unlisted_words(by_each_version: Iterable[str | None]) -> str:
    """What several versions' `verdict_words` come to, for a candidate that is in no list."""
    words = set(filter(None, by_each_version))
    if not words:
        return "no verdict"
    return words.pop() if words in ({SIGNAL_BY_BOTH}, {NOISE_BY_BOTH}, {FOUND_ELSEWHERE}) else "models differ"


def is_secure(combined_p_astro: Any) -> Any:
    """Whether a combined p_astro, or each of a series, makes a down-ranked candidate secure.

    No stored upper bound is this high.
    """
    return combined_p_astro >= SECURE_P_ASTRO


def list_of(
    version: ModelVersion, its_verdict: str | None, is_outlier: bool, secure: bool, found_elsewhere: bool
) -> str | None:
    """The list that one classifier's score puts a candidate in, if any."""
    if its_verdict not in ("up", "down") or found_elsewhere:
        return None
    name, is_qualified = ("flagged", is_outlier) if its_verdict == "up" else ("secure", secure)
    return name if is_qualified and version.settings.qualifies_verdicts else TAKEN_FROM[name]


def lists_by_combined(version: ModelVersion, classifiers: Iterable[ModelVersion], thresholds: Thresholds) -> bool:
    """Whether a version lists candidates by their combined p_astro.

    It does not beside a classifier that lists by other rules, as the paper's do: that may up-rank what it down-ranks.
    """
    has_rule = all(map(has_list_rule, [version, *classifiers]))
    return version.gives("combined_p_astro") and has_rule and thresholds.with_combined


def combined_list(
    max_p_astro: float | None, best_reaches: bool, combined_p_astro: float | None, bound: str | None, threshold: float
) -> str | None:
    """The list that a combined p_astro puts a candidate in: only where it and the best are surely on opposite sides."""
    if combined_p_astro is None:
        return None
    if best_reaches:
        is_below = combined_p_astro <= threshold if bound == "<" else combined_p_astro < threshold and bound != ">"
        return "down-ranked" if is_below else None
    is_best_below = max_p_astro is not None and max_p_astro < threshold
    return "up-ranked" if is_best_below and combined_p_astro >= threshold and bound != "<" else None


def lists_of(
    by_classifiers: Sequence[str | None], by_combined: Sequence[str | None], is_flagged: bool, *, unanimous: bool
) -> tuple[str, ...]:
    """The lists that several versions together put a candidate in. `by_combined` is empty where that has no say.

    `combined` reads no SNR, and so cannot tell a loud glitch: it heeds the classifiers' flag. A secure candidate is
    one that it does not down-rank, so there unanimity is the classifiers' alone.
    """
    heeding = ["flagged" if each == "up-ranked" and is_flagged else each for each in by_combined]
    return tuple(
        name
        for name in LISTS
        if _is_listed(name, [*by_classifiers, *(each for each in heeding if each or name != "secure")], unanimous)
    )


def expected_noise(rows: Iterable[Record]) -> tuple[float, float]:
    """The least and the most noise that these candidates' combined p_astro expect. Bounds and gaps part the two."""
    least = most = 0.0
    for row in rows:
        p_astro, bound = row["combined_p_astro"], row["combined_p_astro_bound"]
        least += 0 if p_astro is None or bound == ">" else 1 - p_astro
        most += 1 if p_astro is None or bound == "<" else 1 - p_astro
    return least, most


def _is_listed(name: str, by_each_version: Collection[str | None], unanimous: bool) -> bool:
    """One plain verdict outweighs qualified ones."""
    if unanimous and any(LIST_VERDICTS.get(each or "") != LIST_VERDICTS[name] for each in by_each_version):
        return False
    return name in by_each_version and not (name in TAKEN_FROM and TAKEN_FROM[name] in by_each_version)


def listed_as(name: str) -> str:
    """A list's name as the view `catalogue` spells it."""
    return name.removesuffix("-ranked")
