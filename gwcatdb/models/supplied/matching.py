"""Which candidate of a revision each row of a table means."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.names import holders
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_named_candidates
from gwcatdb.domain.frames import refuse_rows
from gwcatdb.domain.names import spellings
from gwcatdb.domain.records import Revision
from gwcatdb.domain.rows import grouped
from gwcatdb.ingest.candidates import SHARED_NAME_SPAN_S
from gwcatdb.ingest.clustering import WINDOW_S, nearest

#: A time this near to a candidate's is that candidate's own, whatever else lies within the window.
_SAME_TIME_S = 0.01
_REMEDY = "Check that the file is for that revision, whose candidates `gwcatdb export` lists."


def match_rows(connection: sa.Connection, revision: Revision, rows: pd.DataFrame) -> pd.DataFrame:
    """Every candidate by id, with its `event` and the columns of its row, which are empty if it has none.

    A row goes by its name if it has one, and otherwise by its time. An unknown or a repeated one is refused.
    """
    registry = load_registry(connection)
    candidates = load_named_candidates(connection, registry, revision)
    is_named = rows["name"].notna()
    by_name = _by_name(connection, revision, candidates, rows[is_named], registry.last_change)
    ids = pd.concat([by_name, _by_time(revision, candidates, rows[~is_named])]).sort_index().astype("int64")
    rows = rows.assign(event=ids.map(candidates["event"]), own_time=ids.map(candidates["gps_time"]))
    refuse_rows(
        rows[(rows["gps_time"] - rows["own_time"]).abs() > SHARED_NAME_SPAN_S],
        lambda row: (
            f"the time is {row['gps_time']:.3f}, but {row['event']} is at {row['own_time']:.3f}. "
            "Check that the columns are in step, or leave one of the two out."
        ),
    )
    first_row = rows["row"].groupby(ids).transform("first")
    refuse_rows(
        rows.assign(first_row=first_row)[ids.duplicated()],
        lambda row: f"{row['event']} is in row {row['first_row']} too. Give each candidate one row.",
    )
    own = rows.drop(columns=["name", "gps_time", "event", "own_time"]).astype({"row": "Int64"})
    return candidates[["event"]].join(own.set_axis(ids))


def _by_name(
    connection: sa.Connection, revision: Revision, candidates: pd.DataFrame, rows: pd.DataFrame, last_change: int
) -> pd.Series:
    ids = rows["name"].map(pd.Series(candidates.index, candidates["event"].to_numpy())).astype("float64")
    # A file may be older than a rename, or use an alias.
    others = {name: spellings(name) for name in rows["name"][ids.isna()].unique()}
    held = grouped(holders(connection, {each for forms in others.values() for each in forms}, last_change), "name")
    of_event = dict(zip(candidates["event_id"].tolist(), candidates.index, strict=True))
    meant = {}
    for name, forms in others.items():
        events = {record["event_id"] for form in forms for record in held.get(form, ())} & of_event.keys()
        if len(events) == 1:
            meant[name] = of_event[events.pop()]
    ids = ids.fillna(rows["name"].map(meant).astype("float64"))
    refuse_rows(
        rows[ids.isna()], lambda row: f"{row['name']} is not the name of one candidate of {revision}. {_REMEDY}"
    )
    return ids


def _by_time(revision: Revision, candidates: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    known, times = candidates["gps_time"].dropna().sort_values(), rows["gps_time"].to_numpy(dtype="float64")
    n_near = np.searchsorted(known, times + WINDOW_S, side="right") - np.searchsorted(known, times - WINDOW_S)
    refuse_rows(
        rows[n_near == 0],
        lambda row: f"{revision} has no candidate within {WINDOW_S:g} s of {row['gps_time']:.3f}. {_REMEDY}",
    )
    position, distance_s = nearest(times, known.to_numpy())
    refuse_rows(
        rows[(n_near > 1) & (distance_s > _SAME_TIME_S)],
        lambda row: (
            f"several candidates of {revision} lie within {WINDOW_S:g} s of {row['gps_time']:.3f}. "
            "Give the event's name, or its time with every digit."
        ),
    )
    return pd.Series(known.index[position], rows.index, dtype="float64")
