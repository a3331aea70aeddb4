"""What the weights of `combined` must obey, whatever the mock suggests: more evidence never lowers the ratio."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.models.combined.sightings import Sightings
from gwcatdb.models.combined.terms import FAR_KNOTS_PER_YEAR, design_matrix, terms


def weight_limits(seen: Sightings, knots: Floats, cut_per_year: float) -> tuple[Floats, Floats]:
    """Rows and floors, such that `rows @ weights >= floors`. `seen` has the mock's candidates."""
    lowest, highest = np.transpose(
        [(term.lowest, term.highest) for term in terms(seen.rows(slice(1)), knots) for _ in term.columns.T]
    )
    each_weight = np.eye(len(lowest))
    rows = np.vstack([each_weight, -each_weight, *_gains_of_confirming(seen, knots, cut_per_year)])
    floors = np.concatenate([lowest, -highest, np.zeros(len(rows) - 2 * len(each_weight))])
    return rows[np.isfinite(floors)], floors[np.isfinite(floors)]


def _gains_of_confirming(seen: Sightings, knots: Floats, cut_per_year: float) -> Iterator[Floats]:
    """How the terms change when one more search finds a candidate, at the cut and with the same mass.

    Searches that share noise get negative weights, and sets that the mock seldom has would otherwise outrank larger
    ones. The terms are linear between their knots, so a gain at every knot is a gain everywhere.
    """
    has_mass = np.isfinite(seen.mass).any(axis=0)
    # A release may have no cut, and an infinite FAR stands for no trigger.
    weakest_per_year = min(cut_per_year, FAR_KNOTS_PER_YEAR.max())
    best_fars, masses = np.transpose(list(product(np.minimum(FAR_KNOTS_PER_YEAR, cut_per_year), np.exp(knots))))

    def terms_if(finders: Booleans) -> Floats:
        far_per_year = np.tile(np.where(finders, weakest_per_year, np.inf), (len(masses), 1))
        far_per_year[:, finders.argmax()] = best_fars
        mass = np.where(finders & has_mass, masses[:, np.newaxis], np.nan)
        return design_matrix(Sightings(np.arange(len(mass)), far_per_year, np.zeros(mass.shape, np.int64), mass), knots)

    for finders in np.unique(seen.is_seen[seen.is_seen.sum(axis=1) > 1], axis=0):
        with_all = terms_if(finders)
        for last in np.eye(len(finders), dtype=bool)[finders]:
            yield with_all - terms_if(finders & ~last)
