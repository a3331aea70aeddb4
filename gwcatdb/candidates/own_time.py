"""Whose time is whose, in one list of several releases: what two of them searched belongs to the first one named.

Taking the best of two lists of the same time would add trials, which no stated rate allows for. Candidates and
injections go by this alike. `moments` are rows with `gps_time` and `observing`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gwcatdb.candidates.searched_time import searched_time
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.ingest.coverage.silences import lies_in
from gwcatdb.ingest.segments.livetime import Livetime


def searched_by(table: CandidateTable, moments: pd.DataFrame) -> pd.Series:
    """Whether the table's revision searched each of these moments."""
    return searched_time(table.facts, table.revision.coverage.spans).covers(moments)


def is_unclaimed(moments: pd.DataFrame, earlier: Sequence[CandidateTable]) -> pd.Series:
    """Whether each moment is left to a release that is named after these."""
    is_left = pd.Series(True, moments.index)
    for table in earlier:
        is_left &= ~searched_by(table, moments)
    return is_left


def own_candidates(table: CandidateTable, earlier: Sequence[CandidateTable]) -> pd.Series:
    """By candidate id, whether it is this table's to list.

    Two releases' times of one event differ a little, and may lie on either side of the end of the first one's time.
    """
    held = {event_id for each in earlier for event_id in each.facts["event_id"].tolist()}
    return is_unclaimed(table.facts, earlier) & ~table.facts["event_id"].isin(held)


def own_share(table: CandidateTable, is_own: pd.Series, livetime: Livetime, pipeline: str | None = None) -> float:
    """The share of a release's live time, or of one search's, that lies round its `own_candidates`.

    Each candidate stands for the time halfway to its neighbours, since without segments only the candidates say when a
    LIGO detector was off.
    """
    times = table.facts["gps_time"].sort_values()
    elapsed_s = np.interp(times, livetime.gps_times, livetime.elapsed_s)
    weights = pd.Series(np.gradient(elapsed_s) if elapsed_s.any() else 1.0, times.index)
    weights = weights[~lies_in(times, [gap for gap in table.revision.coverage.gaps if gap.pipeline == pipeline])]
    return float(weights[is_own].sum() / weights.sum()) if weights.any() else float(is_own.any())
