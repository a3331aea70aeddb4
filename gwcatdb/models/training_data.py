"""A stored mock, in the forms that models are fitted to."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_candidates, load_injections
from gwcatdb.domain.coverage import Coverage, Pair
from gwcatdb.domain.records import Revision
from gwcatdb.models.combined.weights import injected_chirp_masses
from gwcatdb.models.loading import load_loudest, load_mock
from gwcatdb.models.recipes import Mock
from gwcatdb.models.supplied.matching import match_rows
from gwcatdb.readers.event_rows import EventRows


@dataclass(frozen=True)
class TrainingData:
    """A mock revision, for a model with these inputs and this FAR cut. Each form is read when it is asked for.

    `shared_coverage` is what the release to be scored covers too. `supplied` is the table that `train --scores` gave.
    """

    _database: Database
    revision: Revision
    inputs: tuple[Pair, ...]
    far_cut_hz: float
    shared_coverage: Coverage
    supplied: EventRows | None

    @cached_property
    def rows(self) -> Mock:
        """The labelled candidates as a matrix of features, which the models that are trained together share."""
        with self._database.reading() as connection:
            return load_mock(connection, self.revision, self.inputs, self.far_cut_hz)

    def loudest(self) -> pd.DataFrame:
        """The loudest triggers of all its searches."""
        with self._database.reading() as connection:
            return load_loudest(connection, self.revision, self.inputs)

    def truth(self) -> pd.DataFrame:
        """The labels by candidate id: `is_signal`, and the `chirp_mass` that was injected, if it is known."""
        with self._database.reading() as connection:
            candidates = load_candidates(connection, self.revision)
            masses = injected_chirp_masses(load_injections(connection, self.revision))
        chirp_masses = candidates["injection_id"].map(masses)
        return pd.DataFrame({"is_signal": candidates["label"] == 1, "chirp_mass": chirp_masses})

    def by_event(self, table: EventRows) -> pd.DataFrame:
        """Every candidate by event id, with the columns of its row in a user's table, as `match_rows` gives them."""
        with self._database.reading() as connection:
            matched = match_rows(connection, self.revision, table.frame)
            return matched.set_axis(pd.Index(load_candidates(connection, self.revision)["event_id"]))
