"""Whether a release's weak candidates come at about the rate that their combined FARs state."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gwcatdb.domain.units import SECONDS_PER_YEAR, WEAK_FAR_HZ
from gwcatdb.models.honest_fars import WEAK_FACTOR
from gwcatdb.models.noise_counts import (
    ALARM_RATE_PER_KIND,
    FEWEST_CANDIDATES,
    FEWEST_EXPECTED,
    LOOSEST_CUT_HZ,
    ExpectedCount,
    lacks_weak,
)

#: The combined FAR errs high by design. On simulated catalogues, noise comes at this share of it or more.
LEAST_SHARE_OF_STATED = 0.6


class Count(NamedTuple):
    """The candidates in one range of combined FAR, which `fars` gives in words."""

    fars: str
    observed: int
    expected: ExpectedCount


def counts_by_far(scores: pd.DataFrame, far_cut_hz: float, livetime_s: tuple[float, float]) -> list[Count]:
    """A count for each decade of combined FAR below the cut, down to where most candidates are signals.

    `scores` are the rows of a run of `combined`, which need not be stored. `livetime_s` gives the shortest and
    the longest live time that it may have.
    """
    ranked = scores[scores["combined_far_bound"] != ">"]
    far_hz, p_astro = ranked["combined_far_per_year"].to_numpy() / SECONDS_PER_YEAR, ranked["probability"].to_numpy()
    (least_s, most_s), top_hz = livetime_s, min(far_cut_hz, LOOSEST_CUT_HZ)
    # By the searches' own FARs, since a model that overrated every candidate would make any list look significant.
    if len(ranked) < FEWEST_CANDIDATES or not most_s or lacks_weak(ranked["min_far_hz"].to_numpy(), top_hz, least_s):
        return []
    counts = []
    while top_hz > WEAK_FAR_HZ:
        bottom_hz = top_hz / WEAK_FACTOR
        is_inside, rate_hz = (far_hz > bottom_hz) & (far_hz <= top_hz), top_hz - bottom_hz
        observed, signals = int(is_inside.sum()), float(np.sum(p_astro[is_inside]))
        expected = ExpectedCount(LEAST_SHARE_OF_STATED * rate_hz * least_s, rate_hz * most_s, signals)
        if max(observed, expected.most_noise + signals) >= FEWEST_EXPECTED:
            per_year = f"{bottom_hz * SECONDS_PER_YEAR:,.1f} to {top_hz * SECONDS_PER_YEAR:,.1f} a year"
            counts.append(Count(per_year, observed, expected))
        top_hz = bottom_hz
    return counts


def failing(counts: list[Count]) -> list[str]:
    """In words, each of the counts on which `drift` would raise an alarm."""
    level, found = ALARM_RATE_PER_KIND / (len(counts) or 1), []
    for fars, observed, expected in counts:
        if expected.p_value(observed) < level:
            low, high = expected.allowed(level)
            found.append(f"{observed:,} candidates at {fars}, where the test allows {low:,} to {high:,}")
    return found
