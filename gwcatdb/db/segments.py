"""Storing observing segments, and reading which detectors were observing when."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.bulk import read_frame
from gwcatdb.db.tables import candidates
from gwcatdb.db.tables.detectors import network_states
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry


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
