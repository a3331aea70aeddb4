"""Whether listed candidates fall on the same day more often than chance would have it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Integers
from gwcatdb.domain.gps import utc_stamp

DRAWS = 10_000


@dataclass(frozen=True)
class SameDayPairs:
    """How many pairs of listed candidates share a UTC day, and how often chance gives as many.

    Three candidates on one day make three pairs. `expected_pairs` is exact, and `chance` comes from `n_draws`.
    """

    n_listed: int
    n_pairs: int
    expected_pairs: float
    chance: float
    n_draws: int


def same_day_pairs(listed_times: Iterable[float], all_times: Iterable[float], seed: int = 0) -> SameDayPairs:
    """Count the listed pairs on one UTC day, and the chance of at least that many among as many of `all_times`.

    The times are GPS times, and `all_times` includes the listed ones. Drawing from a release's own candidates,
    without replacement, allows for downtime and for noisy days. The list counts as a draw, so no chance is 0.
    """
    listed, everything = _days(listed_times), _days(all_times)
    if len(listed) > len(everything):
        raise ValueError(f"{len(listed)} times cannot be drawn from {len(everything)}")
    n_pairs, size = _pairs(listed), len(listed)
    expected = _pairs(everything) * size * (size - 1) / max(len(everything) * (len(everything) - 1), 1)
    as_many = DRAWS
    if n_pairs:
        rng = np.random.default_rng(seed)
        as_many = sum(_pairs(rng.choice(everything, size, replace=False)) >= n_pairs for _ in range(DRAWS))
    return SameDayPairs(size, n_pairs, expected, (1 + as_many) / (1 + DRAWS), DRAWS)


def _days(gps_times: Iterable[float]) -> Integers:
    """A small number for each time's UTC day, sorted so that the order given does not matter."""
    days = sorted(utc_stamp(time).partition("_")[0] for time in gps_times)
    return np.unique(np.array(days, dtype=str), return_inverse=True)[1]


def _pairs(days: Integers) -> int:
    counts = np.bincount(days)
    return int(counts @ (counts - 1)) // 2
