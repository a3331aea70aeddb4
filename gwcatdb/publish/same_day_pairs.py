"""Whether listed candidates fall on the same day more often than chance would have it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Integers
from gwcatdb.domain.gps import utc_day

_DRAWS = 10_000


@dataclass(frozen=True)
class SameDayPairs:
    """How many pairs of listed candidates share a UTC day, on which `days`, and how often chance gives as many.

    Three candidates on one day make three pairs.
    """

    n_pairs: int
    days: list[str]
    chance: float


def same_day_pairs(listed_times: Iterable[float], all_times: Iterable[float]) -> SameDayPairs:
    """Count the listed pairs on one UTC day, and the chance of at least that many among as many of `all_times`.

    The times are GPS times, and `all_times` includes the listed ones. Drawing from a release's own candidates,
    without replacement, allows for downtime and for noisy days. The list counts as a draw, so no chance is 0.
    """
    listed = _days(listed_times)
    if not (shared := [day for day, count in Counter(listed).items() if count > 1]):
        return SameDayPairs(0, [], 1.0)
    n_pairs, everything, rng = _pairs(_numbered(listed)), _numbered(_days(all_times)), np.random.default_rng(0)
    as_many = sum(_pairs(rng.choice(everything, len(listed), replace=False)) >= n_pairs for _ in range(_DRAWS))
    return SameDayPairs(n_pairs, shared, (1 + as_many) / (1 + _DRAWS))


def _days(gps_times: Iterable[float]) -> list[str]:
    """Each time's UTC day, sorted so that the order given does not matter."""
    return sorted(map(utc_day, gps_times))


def _numbered(days: list[str]) -> Integers:
    return np.unique(days, return_inverse=True)[1]


def _pairs(days: Integers) -> int:
    counts = np.bincount(days)
    return int(counts @ (counts - 1)) // 2
