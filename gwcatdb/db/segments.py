"""Storing observing segments, and reading which detectors were observing when."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.bulk import insert_frame, read_frame
from gwcatdb.db.changes import add_row
from gwcatdb.db.tables import candidates
from gwcatdb.db.tables.detectors import network_states, segment_lists, segments
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.segments import SegmentList


def add_segment_lists(
    connection: sa.Connection, lists: Sequence[SegmentList], states: pd.DataFrame, change_id: int
) -> None:
    """`states` is what these say together with every earlier list."""
    for each in lists:
        values = {name: value for name, value in vars(each).items() if name in segment_lists.c}
        list_id = add_row(connection, segment_lists, **values, change_id=change_id)
        rows = pd.DataFrame(each.segments, columns=["gps_start", "gps_end"])
        insert_frame(connection, segments, rows.assign(segment_list_id=list_id))
    insert_frame(connection, network_states, states.assign(change_id=change_id))


def load_segment_lists(connection: sa.Connection) -> dict[int, list[SegmentList]]:
    """By the change that stored them, in the order of writing."""
    rows = read_frame(connection, segments.select().order_by(*segments.primary_key))
    found: dict[int, list[SegmentList]] = {}
    for row in connection.execute(segment_lists.select().order_by(segment_lists.c.id)).all():
        own = rows.loc[rows["segment_list_id"] == row.id, ["gps_start", "gps_end"]].to_numpy()
        stored = SegmentList(row.detector, row.file_name, row.sha256, row.gps_start, row.gps_end, own)
        found.setdefault(row.change_id, []).append(stored)
    return found


def load_network_states(connection: sa.Connection, last_change: int) -> pd.DataFrame:
    """`gps_start` and `observing` as of a change, in time order. Each holds until the next."""
    states = network_states.c
    newest = sa.select(sa.func.max(states.change_id)).where(states.change_id <= last_change).correlate(None)
    query = sa.select(states.gps_start, states.observing).where(states.change_id == newest.scalar_subquery())
    return read_frame(connection, query.order_by(states.gps_start))


def load_observing(connection: sa.Connection, registry: Registry, revision: Revision) -> pd.Series:
    """By candidate id, the detectors that were observing: from the segments, or else as the revision states them.

    It is missing where neither says. A mock is not the sky, so it has no segments. The view `catalogue` repeats this.
    """
    query = sa.select(*candidates.c["id", "gps_time", "stated_observing"])
    found = read_frame(connection, query.where(candidates.c.revision_id == revision.id)).set_index("id").sort_index()
    stated = found["stated_observing"].rename("observing")
    if revision.is_mock:
        return stated
    states = load_network_states(connection, registry.last_change)
    positions = np.searchsorted(states["gps_start"], found["gps_time"], side="right") - 1
    known = states["observing"].reindex(positions).set_axis(found.index)
    return known.mask(known == "").fillna(stated)
