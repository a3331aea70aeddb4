"""Whether a release's weak candidates come at about the rate that their combined FARs state."""

import numpy as np
import pandas as pd

from gwcatdb.analysis.drift.checks import (
    FEWEST_CANDIDATES,
    FEWEST_EXPECTED,
    LOOSEST_CUT_HZ,
    CombinedCheck,
    ExpectedCount,
    lacks_weak,
)
from gwcatdb.domain.units import SECONDS_PER_YEAR, WEAK_FAR_HZ
from gwcatdb.models.honest_fars import WEAK_FACTOR

#: The combined FAR errs high by design. On simulated catalogues, noise comes at this share of it or more.
LEAST_SHARE_OF_STATED = 0.6


def combined_checks(scores: pd.DataFrame, far_cut_hz: float, livetime_s: tuple[float, float]) -> list[CombinedCheck]:
    """A check for each decade of combined FAR below the cut, down to where most candidates are signals.

    `scores` are the rows of a run of `combined`, which need not be stored. `livetime_s` gives the shortest and
    the longest live time that it may have.
    """
    ranked = scores[scores["combined_far_bound"] != ">"]
    far_hz, p_astro = ranked["combined_far_per_year"].to_numpy() / SECONDS_PER_YEAR, ranked["probability"].to_numpy()
    (least_s, most_s), top_hz = livetime_s, min(far_cut_hz, LOOSEST_CUT_HZ)
    # By the searches' own FARs, since a model that overrated every candidate would make any list look significant.
    if len(ranked) < FEWEST_CANDIDATES or not most_s or lacks_weak(ranked["min_far_hz"].to_numpy(), top_hz, least_s):
        return []
    checks = []
    while top_hz > WEAK_FAR_HZ:
        bottom_hz = top_hz / WEAK_FACTOR
        is_inside, rate_hz = (far_hz > bottom_hz) & (far_hz <= top_hz), top_hz - bottom_hz
        observed, signals = int(is_inside.sum()), float(np.sum(p_astro[is_inside]))
        expected = ExpectedCount(LEAST_SHARE_OF_STATED * rate_hz * least_s, rate_hz * most_s, signals)
        if max(observed, expected.most_noise + signals) >= FEWEST_EXPECTED:
            per_year = f"{bottom_hz * SECONDS_PER_YEAR:,.1f} to {top_hz * SECONDS_PER_YEAR:,.1f} a year"
            checks.append(CombinedCheck("combined", observed, expected, None, scope=per_year))
        top_hz = bottom_hz
    return checks
