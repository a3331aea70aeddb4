"""The terms whose sum is the log of the likelihood ratio. Stored versions hold their weights, so they never change.

No term depends on which trigger is the best, and each weight of a FAR has a floor. So a lower FAR never lowers the sum.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Floats
from gwcatdb.domain.coverage import Pair
from gwcatdb.models.combined.sightings import Sightings

BEST_FAR, SEARCHES, OTHER_FARS, MASSES, AGREEMENT = "best FAR", "searches", "other FARs", "masses", "mass agreement"

FAR_KNOTS_PER_YEAR = np.array([1e4, 1e2, 1, 1e-2])
_FAR_KNOTS = -np.log(FAR_KNOTS_PER_YEAR)
#: The log ratio rises with minus the log of the best FAR at a slope of nearly 1, plus a weight of at least this.
_LEAST_SLOPE_CHANGE = -0.7
#: Of the standard deviation of the searches' log masses.
_SPREAD_KNOTS = np.array([0.05, 0.2, 0.6])
#: Masses over three times apart suggest unrelated triggers. A mock has too few to learn from, so they always cost.
_UNRELATED_SPREADS, _UNRELATED_SLOPE = np.array([0.6, 2.5]), -2.0
_TOTAL_MASS_KNOTS = 2.0 ** np.arange(1, 10)
#: At a mass ratio of about a half.
_CHIRP_MASS_PER_TOTAL = 0.41


@dataclass(frozen=True)
class Term:
    """Some columns of the design matrix, with the limits of their weights. A curve has a column for each knot."""

    topic: str
    columns: Floats
    lowest: float = -np.inf
    highest: float = np.inf
    is_curve: bool = False


def mass_knots(inputs: Iterable[Pair]) -> Floats:
    """The logs of the masses at which the curves may bend."""
    has_chirp_mass = any(pair.quantity == "chirp_mass" for pair in inputs)
    return np.log(_TOTAL_MASS_KNOTS * (_CHIRP_MASS_PER_TOTAL if has_chirp_mass else 1))


def terms(seen: Sightings, knots: Floats) -> Iterator[Term]:
    """The terms of the log ratio, for candidates that each have a trigger.

    The ratio's offset, which the best FAR alone gives, is not among them.
    """
    is_seen, strength = seen.is_seen, -np.log(seen.far_per_year)
    count = is_seen.sum(axis=1, keepdims=True)
    best, second, third = np.sort(np.pad(strength, [(0, 0), (0, 2)], constant_values=-np.inf))[:, :-4:-1].T
    # Each search alone is a group. So are the candidates that two saw, and those that more did.
    groups = np.hstack([is_seen & (count == 1), count == 2, count > 2])
    rise = _segments(best, _FAR_KNOTS) - _segments(np.zeros(1), _FAR_KNOTS)

    has_mass = np.isfinite(seen.mass)
    share = has_mass / np.maximum(has_mass.sum(axis=1, keepdims=True), 1)
    log_mass = np.log(np.where(has_mass, seen.mass, 1))
    mean = (share * log_mass).sum(axis=1)
    spread = np.sqrt((share * (log_mass - mean[:, np.newaxis]) ** 2).sum(axis=1))

    yield Term(SEARCHES, np.hstack([groups, is_seen & (count > 1), count > 3]).astype(np.float64))
    for group in groups.T:
        yield Term(SEARCHES, group[:, np.newaxis] * rise, _LEAST_SLOPE_CHANGE, 0)
    for other in (second, third):
        yield Term(OTHER_FARS, _segments(other, _FAR_KNOTS), 0)
    of_all = np.zeros((len(count), len(knots)))
    for its_share, its_mass in zip(share.T, log_mass.T, strict=True):
        of_all += (own := its_share[:, np.newaxis] * _hats(its_mass, knots))
        yield Term(MASSES, own, is_curve=True)
    yield Term(MASSES, (count > 1) * of_all, is_curve=True)
    yield Term(AGREEMENT, _segments(spread, _SPREAD_KNOTS), highest=0)
    yield Term(AGREEMENT, _segments(spread, _UNRELATED_SPREADS), highest=_UNRELATED_SLOPE)


def design_matrix(seen: Sightings, knots: Floats) -> Floats:
    return np.hstack([term.columns for term in terms(seen, knots)])


def _segments(values: Floats, knots: Floats) -> Floats:
    """How far each value has come through each stretch between knots."""
    return np.clip(values[:, np.newaxis] - knots[:-1], 0, np.diff(knots))


def _hats(values: Floats, knots: Floats) -> Floats:
    """Each knot's share of a piecewise linear curve at each value. The curve is level beyond its ends."""
    return np.column_stack([np.interp(values, knots, unit) for unit in np.eye(len(knots))])
