"""The part of a diff that is the event's own, whatever the model: its name, its review and its place."""

from collections.abc import Sequence

import pandas as pd

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.best import best_p_astro, reaches
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.rows import Rows, grouped
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.history.causes import Causes, Topic, only
from gwcatdb.history.changes import Changes
from gwcatdb.history.diff.result import OF_THE_EVENT


class Standing:
    """Where each event stood on each side. Its frames and series are in step with `changes.events`."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._before, self._after = self._of(changes.before), self._of(changes.after)

    @property
    def combined_figures(self) -> pd.DataFrame:
        return side_by_side(*(side[list(COMBINED_FIGURES)] for side in (self._before, self._after)))

    def described(self, event_ids: pd.Index) -> pd.DataFrame:
        """`OF_THE_EVENT` on each side, for these events alone: the best p_astro of all would be slow to find."""
        sides = (self._before, self._changes.before), (self._after, self._changes.after)
        return side_by_side(*(side.join(_best_p_astro(table, event_ids))[list(OF_THE_EVENT)] for side, table in sides))

    def is_flipped(self, before: pd.Series, after: pd.Series) -> pd.Series:
        """Whether figures, such as a model's lists, moved each event. They move none that is left out."""
        return differs(before, after) & differs(*self.unless_left_out(before, after))

    def unless_left_out(self, before: pd.Series, after: pd.Series) -> tuple[pd.Series, pd.Series]:
        return before.where(self._before["left_out"].isna()), after.where(self._after["left_out"].isna())

    def has_crossed(self, before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
        """Whether the combined p_astro in these figures reaches the threshold on one side alone."""
        was, now = (reaches(figures, P_ASTRO_THRESHOLD, "combined_p_astro") for figures in (before, after))
        return self.is_flipped(was.where(was), now.where(now))

    def own_rows(self, under_models: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """A row without a model for each event. It has no cause if these rows under models say all.

        They never tell of a decision. One that is a flip also shows whether its event entered or left the catalogue.
        """
        changes = self._changes
        tables = changes.before, changes.after
        has_crossed = self.has_crossed(self._before, self._after) & all(table.combining for table in tables)
        has_moved = has_crossed | differs(self._before["in_catalogue"], self._after["in_catalogue"])
        is_by_figures = has_crossed | differs(self._before["is_likely"], self._after["is_likely"])
        is_untold = has_moved & (is_by_figures | (changes.events["difference"] != "changed"))
        for rows in under_models:
            is_untold &= ~rows["is_flipped"] | rows["cause"].isna()
        causes = changes.of_decisions | ({} if under_models else changes.causes(changes.of_data))
        causes |= self._causes_of_moves(is_untold.index[is_untold].tolist())
        return changes.events.join(self.combined_figures).assign(
            list_before=self._before["list"],
            list_after=self._after["list"],
            cause=pd.Series({event: str(own) for event, own in causes.items()}, dtype="str"),
            is_flipped=has_moved | changes.events.index.isin(list(changes.of_decisions)),
            is_by_rate_alone=False,
        )

    def _causes_of_moves(self, event_ids: Sequence[int]) -> dict[int, Causes]:
        changes = self._changes
        old, new = changes.before.combining, changes.after.combining
        found = changes.causes(event_ids, [(old, new)] if old and new else [])
        return {event: own or combined_cause(changes) for event, own in found.items()}

    def _of(self, table: CandidateTable) -> pd.DataFrame:
        first_lists = pd.Series({key: names[0] for key, names in table.lists_by_candidate.items()}, dtype="str")
        frame = (
            table.facts[["event"]]
            .join(table.combined)
            .assign(
                list=first_lists,
                left_out=pd.Series(table.left_out, dtype="str"),
                in_catalogue=table.facts.index.isin(table.catalogue_ids),
                is_likely=table.facts.index.isin(table.likely_ids),
            )
        )
        frame = self._changes.by_event(table, frame)
        return frame.assign(
            review=pd.Series(table.reviews, dtype="str"),
            in_catalogue=frame["in_catalogue"].eq(True),
            is_likely=frame["is_likely"].eq(True),
        )


def _best_p_astro(table: CandidateTable, event_ids: pd.Index) -> pd.DataFrame:
    triggers = table.triggers[["pipeline", "far_hz", "p_astro", "p_astro_bound"]]
    triggers = triggers.assign(event_id=table.triggers["candidate_id"].map(table.facts["event_id"]))
    records = grouped(Rows.from_frame(triggers[triggers["event_id"].isin(event_ids)]).records())
    return pd.DataFrame(map(best_p_astro, records.values()), list(records), ["best_p_astro", "best_p_astro_bound"])


def combined_cause(changes: Changes) -> Causes:
    """The cause of a move that only the combined p_astro explains."""
    lacking = [table.revision for table in (changes.before, changes.after) if not table.combining]
    return only(Topic.NO_COMBINED, listed(dict.fromkeys(lacking))) if lacking else only(Topic.COMBINED)


def side_by_side(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    return before.add_suffix("_before").join(after.add_suffix("_after"))


def differs(before: pd.Series, after: pd.Series) -> pd.Series:
    return (before != after) & (before.notna() | after.notna())
