"""The events that give a model other inputs in one revision than in another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_named_candidates
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.quantities import bound_column
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.units import UNIT_ROUNDING
from gwcatdb.models.loading import load_loudest


def events_with_changed_inputs(
    connection: sa.Connection, registry: Registry, old: Revision, new: Revision, inputs: Sequence[Pair]
) -> list[str]:
    """The names of the events in both that gain or lose one of these inputs, or have another value or bound for it."""
    before, after = (load_named_candidates(connection, registry, revision) for revision in (old, new))
    shared = after[after["event_id"].isin(before["event_id"])]
    was, now = (
        _inputs_by_event(load_loudest(connection, revision, inputs), candidates, inputs).reindex(shared["event_id"])
        for revision, candidates in ((old, before), (new, after))
    )
    is_same = was.eq(now) | (was.isna() & now.isna())
    for name in was.select_dtypes("float").columns:
        is_same[name] |= (was[name] - now[name]).abs() <= UNIT_ROUNDING * np.maximum(was[name].abs(), now[name].abs())
    return shared["event"][~is_same.all(axis=1).to_numpy()].tolist()


def _inputs_by_event(loudest: pd.DataFrame, candidates: pd.DataFrame, inputs: Sequence[Pair]) -> pd.DataFrame:
    """A column for each input, and for its bound. Every trigger has a FAR, so none comes or goes unseen."""
    loudest = loudest.set_axis(pd.Index(loudest["candidate_id"].map(candidates["event_id"])))
    columns = {
        f"{pipeline}.{name}": loudest[name][loudest["pipeline"] == pipeline]
        for pipeline, quantity in inputs
        for name in (quantity, bound_column(quantity))
        if name
    }
    return pd.DataFrame(columns)
