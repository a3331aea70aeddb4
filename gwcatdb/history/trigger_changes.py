"""How the events of two revisions differ, whatever the model."""

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.lookups import loudest_triggers
from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.frames import TRIGGER_DETAILS
from gwcatdb.domain.quantities import NETWORK_QUANTITIES, QUANTITIES
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.history.causes import trigger_causes, trigger_changes


class EventChanges:
    """Which events were added, dropped or given other triggers from one revision to another.

    `events` has every event of either side, indexed by id, with its `difference` and the `cause` of that. `shared` are
    those in both, and `of_triggers` has the changes of those whose loudest triggers differ.
    """

    def __init__(self, connection: sa.Connection, registry: Registry, old: Revision, new: Revision) -> None:
        self.old, self.new = old, new
        pairs = old.coverage.pairs | new.coverage.pairs
        known = {*NETWORK_QUANTITIES, *(pair.quantity for pair in pairs)}
        columns = [*(each for each in QUANTITIES if each in known), "gps_time", "dq_status", *TRIGGER_DETAILS]
        self._candidates = {each.id: _candidates(connection, registry, each, columns) for each in {old, new}}
        before, after = self._candidates[old.id], self._candidates[new.id]
        self.shared = after.index.intersection(before.index)
        differs = before.loc[self.shared].fillna({"label": -1}) != after.loc[self.shared].fillna({"label": -1})

        ids = [side["candidate_id"][self.shared[differs["loudest"]]] for side in (before, after)]
        loudest = loudest_triggers(connection, pd.concat(ids), columns)
        self.of_triggers = {
            event: trigger_changes(loudest[was], loudest[now], columns)
            for event, was, now in zip(ids[0].index, *ids, strict=True)
        }
        everything = tuple(Pair(pipeline, column) for pipeline in pipelines_of(pairs) for column in columns)
        causes = {event: [*trigger_causes(changes, everything)] for event, changes in self.of_triggers.items()}
        for column, cause in (("quieter", "a quieter trigger changed"), ("label", "label changed")):
            for event in self.shared[differs[column]]:
                causes.setdefault(event, []).append(cause)

        events = pd.concat([after, before.drop(index=self.shared)])[["event", "gps_time"]]
        is_in_one = [~events.index.isin(side.index) for side in (before, after)]
        of_shared = ["; ".join(causes.get(event, ())) for event in events.index]
        self.events = events.assign(
            difference=np.select(is_in_one, ["added", "dropped"], "changed"),
            cause=np.select(is_in_one, [f"not in {old}", f"not in {new}"], np.array(of_shared, dtype=object)),
        ).astype({"cause": "str"})

    def differing_in(self, compared: tuple[Pair, ...]) -> list[int]:
        return [event for event, changes in self.of_triggers.items() if trigger_causes(changes, compared)]

    def by_event(self, revision: Revision, by_candidate: pd.DataFrame) -> pd.DataFrame:
        """A frame of one side's candidates, in step with `events`."""
        ids = self._candidates[revision.id]["candidate_id"]
        return by_candidate.reindex(ids).set_axis(ids.index).reindex(self.events.index)


def _candidates(connection: sa.Connection, registry: Registry, revision: Revision, columns: list[str]) -> pd.DataFrame:
    """The candidates by event id, with a checksum of each one's `loudest` triggers and of its `quieter` ones."""
    candidates = load_named_candidates(connection, registry, revision)
    triggers = load_triggers(connection, revision, ["pipeline", "is_loudest", "far_bound", "p_astro_bound", *columns])
    triggers = triggers.set_index("candidate_id")
    # A FAR that comes back in another unit differs in its last bits. `trigger_changes` allows for that in the loudest.
    quieter = triggers[~triggers["is_loudest"]].assign(far_hz=lambda each: np.log(each["far_hz"]).round(10))
    for name, chosen in (("loudest", triggers[triggers["is_loudest"]]), ("quieter", quieter)):
        hashes = pd.util.hash_pandas_object(chosen, index=False)
        candidates[name] = hashes.groupby(level=0).sum().reindex(candidates.index, fill_value=0)
    return candidates.rename_axis("candidate_id").reset_index().set_index("event_id")
