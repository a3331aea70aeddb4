"""A stored mock, in the forms that models are fitted to."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_candidates, load_injections
from gwcatdb.domain.coverage import Coverage, Gap, Pair
from gwcatdb.domain.records import Revision
from gwcatdb.models.combined.weights import injected_chirp_masses
from gwcatdb.models.loading import fully_searched, load_loudest, load_mock
from gwcatdb.models.recipes import Mock
from gwcatdb.models.supplied.matching import match_rows
from gwcatdb.readers.event_rows import EventRows


@dataclass(frozen=True)
class TrainingData:
    """A mock revision, for a model with these inputs and this FAR cut. Each form is read when it is asked for.

    `shared_coverage` is what the release to be scored covers too. `supplied` is the table that `train --scores` gave.
    Each form leaves out the candidates in those of the mock's own `gaps` in which one of the inputs' searches was off.
    """

    _database: Database
    revision: Revision
    inputs: tuple[Pair, ...]
    far_cut_hz: float
    shared_coverage: Coverage
    supplied: EventRows | None
    gaps: tuple[Gap, ...] = ()

    @cached_property
    def rows(self) -> Mock:
        """The labelled candidates as a matrix of features, which the models that are trained together share."""
        with self._database.reading() as connection:
            return load_mock(connection, self.revision, self.inputs, self.far_cut_hz, self.gaps)

    def loudest(self) -> pd.DataFrame:
        """The loudest triggers of all its searches."""
        with self._database.reading() as connection:
            loudest = load_loudest(connection, self.revision, self.inputs)
        return loudest[loudest["candidate_id"].isin(self._candidates.index)]

    def truth(self) -> pd.DataFrame:
        """The labels by candidate id: `is_signal`, and the `chirp_mass` that was injected, if it is known."""
        with self._database.reading() as connection:
            masses = injected_chirp_masses(load_injections(connection, self.revision))
        chirp_masses = self._candidates["injection_id"].map(masses)
        return pd.DataFrame({"is_signal": self._candidates["label"] == 1, "chirp_mass": chirp_masses})

    def by_event(self, table: EventRows) -> pd.DataFrame:
        """Every candidate by event id, with the columns of its row in a user's table, as `match_rows` gives them."""
        with self._database.reading() as connection:
            matched = match_rows(connection, self.revision, table.frame)
        return matched.loc[self._candidates.index].set_axis(pd.Index(self._candidates["event_id"]))

    @cached_property
    def _candidates(self) -> pd.DataFrame:
        with self._database.reading() as connection:
            candidates = load_candidates(connection, self.revision)
        return candidates[fully_searched(candidates, self.inputs, self.gaps)]
