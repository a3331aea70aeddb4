"""Storing observing segments, and reading which detectors were observing when."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.bulk import insert_frame, read_frame
from gwcatdb.db.changes import add_row
from gwcatdb.db.tables import candidates
from gwcatdb.db.tables.detectors import network_states, segment_lists, segments
from gwcatdb.domain.detectors import observing_from
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.segments import SegmentList


def add_segment_lists(
    connection: sa.Connection, lists: Sequence[SegmentList], states: pd.DataFrame, change_id: int
) -> None:
    """Store lists of segments. `states` is what these say together with every earlier list."""
    for each in lists:
        values = {name: value for name, value in vars(each).items() if name in segment_lists.c}
        list_id = add_row(connection, segment_lists, **values, change_id=change_id)
        rows = pd.DataFrame(each.segments, columns=["gps_start", "gps_end"])
        insert_frame(connection, segments, rows.assign(segment_list_id=list_id))
    insert_frame(connection, network_states, states.assign(change_id=change_id))


def load_segment_lists(connection: sa.Connection) -> dict[int, list[SegmentList]]:
    """Every list of segments, by the change that stored it, in the order of writing."""
    rows = read_frame(connection, segments.select().order_by(*segments.primary_key))
    found: dict[int, list[SegmentList]] = {}
    for row in connection.execute(segment_lists.select().order_by(segment_lists.c.id)).all():
        own = rows.loc[rows["segment_list_id"] == row.id, ["gps_start", "gps_end"]].to_numpy()
        stored = SegmentList(row.detector, row.file_name, row.sha256, row.gps_start, row.gps_end, own)
        found.setdefault(row.change_id, []).append(stored)
    return found


def load_network_states(connection: sa.Connection, last_change: int) -> pd.DataFrame:
    """Which detectors were `observing` from each `gps_start` until the next, in time order, as of a change."""
    states = network_states.c
    newest = sa.select(sa.func.max(states.change_id)).where(states.change_id <= last_change).correlate(None)
    query = sa.select(states.gps_start, states.observing).where(states.change_id == newest.scalar_subquery())
    return read_frame(connection, query.order_by(states.gps_start))


def observing_at(states: pd.DataFrame, gps_times: pd.Series) -> pd.Series:
    """The detectors that these network states have observing at each time. It is missing where they do not say."""
    positions = np.searchsorted(states["gps_start"], gps_times, side="right") - 1
    return states["observing"].reindex(positions).set_axis(gps_times.index)


def load_observing(connection: sa.Connection, registry: Registry, revision: Revision) -> pd.Series:
    """By candidate id, the detectors that were observing. It is missing where that is not known."""
    return load_detectors(connection, registry, revision)["observing"]


def load_detectors(connection: sa.Connection, registry: Registry, revision: Revision) -> pd.DataFrame:
    """By candidate id, the detectors that were `observing` and that `triggered`. A mock has no segments."""
    query = sa.select(*candidates.c["id", "gps_time", "stated_observing", "triggered"])
    found = read_frame(connection, query.where(candidates.c.revision_id == revision.id)).set_index("id").sort_index()
    states = load_network_states(connection, 0 if revision.is_mock else registry.last_change)
    columns = observing_at(states, found["gps_time"]), found["stated_observing"], found["triggered"]
    observing = list(map(cache(observing_from), *(each.fillna("").tolist() for each in columns)))
    return found[["triggered"]].assign(observing=pd.array(observing, dtype="str"))


def observing_differs(connection: sa.Connection, change_id: int, now: Registry, revisions: Iterable[Revision]) -> bool:
    """Whether segments that were stored since a change give any of their candidates other detectors."""
    then = replace(now, last_change=change_id)
    return not all(
        load_observing(connection, then, each).equals(load_observing(connection, now, each)) for each in revisions
    )
