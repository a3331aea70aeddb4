"""How the triggers of the events in two revisions differ."""

from collections.abc import Collection, Iterable
from functools import reduce

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.domain.causes import ROUNDING, bound_column, trigger_cause
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.quantities import NETWORK_QUANTITIES, QUANTITIES
from gwcatdb.domain.records import Revision


class TriggerChanges:
    """`before` and `after` hold each side's candidates, indexed by event id. `shared` is the events in both."""

    def __init__(self, connection: sa.Connection, old: Revision, new: Revision) -> None:
        covered = {quantity for revision in (old, new) for _, quantity in revision.coverage.pairs}
        measured = [each for each in QUANTITIES if each in covered or each in NETWORK_QUANTITIES]
        self._quantities = [*measured, "gps_time", "dq_status"]
        self._pipelines = pipelines_of(old.coverage.pairs | new.coverage.pairs)
        sides = {revision.id: self._load(connection, revision) for revision in (old, new)}
        (self.before, self._old), (self.after, self._new) = sides[old.id], sides[new.id]
        self.shared = self.after.index.intersection(self.before.index)

    def _load(self, connection: sa.Connection, revision: Revision) -> tuple[pd.DataFrame, pd.DataFrame]:
        candidates = load_named_candidates(connection, revision)
        columns = ["pipeline", "is_loudest", "far_bound", "p_astro_bound", *self._quantities]
        triggers = load_triggers(connection, revision, columns)
        triggers = triggers.set_index(triggers.pop("candidate_id").map(candidates["event_id"]).rename("event_id"))
        return candidates.rename_axis("candidate_id").reset_index().set_index("event_id"), triggers

    def causes(self, compared: Collection[Pair]) -> pd.Series:
        """For each shared event, how its loudest triggers differ in these pairs. Empty where they do not."""
        return joined(
            self.shared,
            (
                self._of_pipeline(pipeline, [quantity for owner, quantity in compared if owner == pipeline])
                for pipeline in pipelines_of(compared)
            ),
        )

    def all_causes(self) -> pd.Series:
        """As `causes`, for all that the revisions say of an event: its label and its quieter triggers too."""
        loudest = self.causes([Pair(pipeline, each) for pipeline in self._pipelines for each in self._quantities])
        quieter = (self._quieter(side) for side in (self._old, self._new))
        labels = (side["label"].loc[self.shared] for side in (self.before, self.after))
        others = {"a quieter trigger changed": differs(*quieter), "label changed": differs(*labels)}
        return joined(self.shared, [loudest, *(each.map({True: text, False: ""}) for text, each in others.items())])

    def _quieter(self, triggers: pd.DataFrame) -> pd.Series:
        """A checksum, for each shared event, of the triggers that no model reads."""
        hashes = pd.util.hash_pandas_object(triggers[~triggers["is_loudest"]], index=False)
        return hashes.groupby(level=0).sum().reindex(self.shared, fill_value=0)

    def _of_pipeline(self, pipeline: str, quantities: list[str]) -> pd.Series:
        old, new = (
            side[side["is_loudest"] & (side["pipeline"] == pipeline)].reindex(self.shared)
            for side in (self._old, self._new)
        )
        flags = [old["pipeline"].notna(), new["pipeline"].notna()]
        for quantity in quantities:
            bound = bound_column(quantity) or quantity
            flags.append(differs(old[quantity], new[quantity]) | differs(old[bound], new[bound]))
        # Events fall into a few patterns, so each pattern is put into words once.
        patterns = pd.Series(np.column_stack(flags) @ (1 << np.arange(len(flags))), self.shared)

        def words(pattern: int) -> str:
            changed = [quantity for bit, quantity in enumerate(quantities, start=2) if pattern >> bit & 1]
            return trigger_cause(pipeline, bool(pattern & 1), bool(pattern & 2), changed)

        return patterns.map({pattern: words(pattern) for pattern in patterns.unique()})


def joined(index: pd.Index, causes: Iterable[pd.Series | str]) -> pd.Series:
    """Each row's causes that are not empty, with semicolons between them."""

    def join(left: pd.Series, right: pd.Series | str) -> pd.Series:
        right = pd.Series(right, index, dtype="str")
        return (left + "; " + right).where((left != "") & (right != ""), left + right)

    return reduce(join, causes, pd.Series("", index, dtype="str"))


def differs(old: pd.Series, new: pd.Series) -> pd.Series:
    """Where two columns differ by more than rounding. Two missing values are alike."""
    if old.dtype == np.float64:
        return pd.Series(~np.isclose(old, new, rtol=ROUNDING, atol=0, equal_nan=True), old.index)
    return (old != new) & (old.notna() | new.notna())
