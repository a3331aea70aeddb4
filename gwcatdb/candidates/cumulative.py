"""Several releases as one catalogue, in which each event has one row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.records import Revision

ADDED_TRIALS = (
    "Taking the best of several searches of the same strain adds trials, so the catalogue holds more noise than the "
    "figures of any one of them imply."
)


class Cumulative:
    """The release from which each event of some tables takes its row, and the others that list it.

    It is the first that has the event in its catalogue, or else the first that has it at all. Figures count before
    decisions, so that accepting or rejecting a likely event does not change which release speaks for it.
    """

    def __init__(self, tables: Sequence[CandidateTable]) -> None:
        held = pd.concat(map(_held, tables)).sort_values("precedence", kind="stable")
        is_own = ~held["event_id"].duplicated()
        self._own_ids = held.index[is_own]
        self.n_events = len(self._own_ids)
        self.n_shared = held["event_id"][~is_own].nunique()
        self._others: dict[int, list[Revision]] = {}
        for table in tables:
            others = table.facts[~table.facts.index.isin(self._own_ids) & table.facts["superevent_status"].isna()]
            for event_id in others["event_id"].tolist():
                self._others.setdefault(event_id, []).append(table.revision)

    def own_ids(self, table: CandidateTable) -> pd.Index:
        """Those of a table's candidates that stand for their events, in time order."""
        return table.facts.index[table.facts.index.isin(self._own_ids)]

    def others_listing(self, event_id: int) -> Sequence[Revision]:
        """The other revisions that have the event, whatever their figures, unless GraceDB has retracted it there."""
        return self._others.get(event_id, ())


def _held(table: CandidateTable) -> pd.DataFrame:
    ids = table.facts.index
    is_likely = ids.isin(table.likely_ids) & table.facts["superevent_status"].isna()
    return table.facts[["event_id"]].assign(precedence=np.select([is_likely, ids.isin(table.catalogue_ids)], [0, 1], 2))
