"""What each search reported of each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_YEAR


@dataclass(frozen=True)
class Sightings:
    """Each search's FAR, per year, and template mass for each candidate.

    There is a row for each candidate, in order of id, and a column for each search, in order of name. A search with no
    trigger has an infinite FAR and a mass of NaN. `far_side` is -1 where a FAR is an upper bound, and 1 where it is a
    lower bound.
    """

    candidate_ids: Integers
    far_per_year: Floats
    far_side: Integers
    mass: Floats

    @classmethod
    def of(cls, loudest: pd.DataFrame, inputs: Sequence[Pair]) -> "Sightings":
        """Build them from each pipeline's loudest triggers.

        `inputs` has each search's FAR, and at most one of its masses.
        """
        searches = pipelines_of(inputs)
        triggers = read_by(loudest, searches)
        candidate_ids, rows = np.unique(triggers["candidate_id"].to_numpy(), return_inverse=True)
        columns, shape = (
            pd.Index(searches).get_indexer(pd.Index(triggers["pipeline"])),
            (len(candidate_ids), len(searches)),
        )
        far_per_year, far_side, mass = np.full(shape, np.inf), np.zeros(shape, np.int64), np.full(shape, np.nan)
        far_per_year[rows, columns] = triggers["far_hz"].to_numpy() * SECONDS_PER_YEAR
        far_side[rows, columns] = triggers["far_bound"].eq(">").astype(int) - triggers["far_bound"].eq("<")
        for pipeline, quantity in inputs:
            if quantity != "far_hz":
                own = columns == searches.index(pipeline)
                mass[rows[own], columns[own]] = triggers[quantity].to_numpy()[own]
        return cls(candidate_ids, far_per_year, far_side, mass)

    @property
    def is_seen(self) -> Booleans:
        return np.isfinite(self.far_per_year)

    @property
    def has_trigger(self) -> Booleans:
        return np.asarray(self.is_seen.any(axis=1))

    @property
    def best_far_per_year(self) -> Floats:
        return np.asarray(self.far_per_year.min(axis=1, initial=np.inf))

    def rows(self, chosen: Booleans | slice) -> "Sightings":
        return Sightings(*(each[chosen] for each in vars(self).values()))

    def searches(self, chosen: Booleans) -> "Sightings":
        return Sightings(
            self.candidate_ids, self.far_per_year[:, chosen], self.far_side[:, chosen], self.mass[:, chosen]
        )

    def evidence(self, cut_per_year: float | Floats) -> "Sightings":
        """The sightings without the triggers that are beyond the cut, or whose FAR is only a lower bound."""
        return self.only((self.far_per_year <= cut_per_year * FAR_CUT_SLACK) & (self.far_side <= 0))

    def only(self, counts: Booleans) -> "Sightings":
        """The sightings with the marked triggers alone."""
        far_per_year, mass = np.where(counts, self.far_per_year, np.inf), np.where(counts, self.mass, np.nan)
        return replace(self, far_per_year=far_per_year, far_side=self.far_side * counts, mass=mass)

    def at_their_best(self, cut_per_year: float | Floats) -> "Sightings":
        """The sightings with each lower bound taken for the FAR, and each trigger beyond the cut moved up to it."""
        return replace(self, far_per_year=np.where(self.is_seen, np.minimum(self.far_per_year, cut_per_year), np.inf))
