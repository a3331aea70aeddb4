"""A change is the comparison of two tables of candidates. `diff`, `refresh` and the site all tell of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.lookups import loudest_triggers
from gwcatdb.db.revisions import load_triggers
from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.frames import TRIGGER_DETAILS
from gwcatdb.domain.quantities import NETWORK_QUANTITIES, QUANTITIES
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.rows import Record, records_by_index
from gwcatdb.history.causes import Cause, Causes, Topic, only
from gwcatdb.history.step import Step, TriggerChanges, trigger_causes, trigger_changes


@dataclass(frozen=True)
class Move:
    """An event of the catalogue or the lists that differs between two tables: its row in each, or None."""

    before: Record | None
    after: Record | None
    causes: Causes

    @property
    def row(self) -> Record:
        return next(filter(None, (self.after, self.before)))

    @property
    def has_moved(self) -> bool:
        """Whether it entered or left the catalogue or a list."""
        was, now = (row and (row["lists"], row["in_catalogue"]) for row in (self.before, self.after))
        return was != now


class Changes:
    """How two tables of candidates differ, event by event. They may hold one revision, under other versions.

    `events` has the name and the time of every event of either table, by its id, with its `difference`: "added",
    "dropped", or "changed" for the `shared` ones. `of_data` has the causes for those that differ whatever the model,
    and `of_triggers` the changes of those whose loudest triggers do. `of_decisions` has the causes for those whose
    review, name or status in GraceDB differs.
    """

    def __init__(self, connection: sa.Connection, before: CandidateTable, after: CandidateTable) -> None:
        self.before, self.after = before, after
        old, new = (
            table.facts.rename_axis("candidate_id").reset_index().set_index("event_id") for table in (before, after)
        )
        self.shared = new.index.intersection(old.index)
        added, dropped = new.index.difference(self.shared), old.index.difference(self.shared)
        events = pd.concat([new, old.drop(index=self.shared)])[["event", "gps_time"]]
        is_in_one = [events.index.isin(added), events.index.isin(dropped)]
        self.events = events.assign(difference=np.select(is_in_one, ["added", "dropped"], "changed"))
        self.of_triggers: dict[int, TriggerChanges] = {}
        self.of_data = dict.fromkeys(added.tolist(), only(Topic.ABSENT, str(before.revision)))
        self.of_data |= dict.fromkeys(dropped.tolist(), only(Topic.ABSENT, str(after.revision)))
        if before.revision.id != after.revision.id:
            self._compare_triggers(connection, old.loc[self.shared], new.loc[self.shared])
        self.of_decisions = self._compare_decisions(old.loc[self.shared], new.loc[self.shared])

    def differing_in(self, compared: tuple[Pair, ...]) -> list[int]:
        """The events whose triggers differ in these pairs."""
        return [event for event, changes in self.of_triggers.items() if trigger_causes(changes, compared)]

    def by_event(self, table: CandidateTable, by_candidate: pd.DataFrame) -> pd.DataFrame:
        """A frame of one table's candidates, in step with `events`."""
        event_ids = table.facts["event_id"]
        return by_candidate.reindex(event_ids.index).set_axis(pd.Index(event_ids)).reindex(self.events.index)

    def score_causes(self, step: Step, before: pd.DataFrame, after: pd.DataFrame) -> dict[int, Causes]:
        """Why each of these scores differs. Both frames have the same events, as `by_event` gives them."""
        were, are = records_by_index(before), records_by_index(after)
        times = self.events["gps_time"].to_dict()
        return {
            event: step.causes(self.of_triggers.get(event, frozenset()), were[event], are[event], times[event])
            for event in were
        }

    def moves(self, pairs: Iterable[tuple[ModelVersion, ModelVersion]] = ()) -> list[Move]:
        """The events of either catalogue or of any list that moved or whose data differ, in order of id.

        Their `causes` are under these pairs of versions.
        """
        notable = notable_events(self.before) | notable_events(self.after)
        were, are = rows_of_events(self.before, notable), rows_of_events(self.after, notable)
        moves = {key: Move(were.get(key), are.get(key), self.of_data.get(key, Causes())) for key in sorted(notable)}
        causes = self.causes([key for key, move in moves.items() if move.has_moved or move.causes], pairs)
        return [replace(moves[key], causes=own) for key, own in causes.items()]

    def causes(
        self, event_ids: Collection[int], pairs: Iterable[tuple[ModelVersion, ModelVersion]] = ()
    ) -> dict[int, Causes]:
        """Why each of these events differs: by decisions, by its data, and then under these pairs of versions."""
        found = {key: [*self.of_decisions.get(key, ()), *self.of_data.get(key, ())] for key in event_ids}
        shared = [key for key in event_ids if key in self.shared]
        for old, new in pairs:
            for key, others in self._other_causes(old, new, shared).items():
                found[key] += others
        return {key: Causes(dict.fromkeys(own)) for key, own in found.items()}

    def _other_causes(self, old: ModelVersion, new: ModelVersion, event_ids: Sequence[int]) -> dict[int, list[Cause]]:
        """Why these events' scores differ between two versions, apart from their triggers: a new seed, say, or rate."""
        step = Step((self.before.revision, old), (self.after.revision, new))
        before, after = (
            self.by_event(table, table.scores[version.id]).loc[list(event_ids)]
            for table, version in ((self.before, old), (self.after, new))
        )
        found = {}
        for event, causes in self.score_causes(step, before, after).items():
            known = trigger_causes(self.of_triggers.get(event, frozenset()), step.compared)
            found[event] = [cause for cause in causes if cause not in known and cause.topic is not Topic.SAME_INPUTS]
        return found

    def _compare_decisions(self, old: pd.DataFrame, new: pd.DataFrame) -> dict[int, Causes]:
        """The facts are the shared events'. A review is of the event, and may change though one table lacks it."""
        found: dict[int, list[Cause]] = defaultdict(list)
        for event in self.events.index.intersection(list({*self.before.reviews, *self.after.reviews})):
            was, now = self.before.reviews.get(event), self.after.reviews.get(event)
            if was != now:
                found[event].append(Cause(Topic.REVIEW, f"{was} to {now or 'none'}" if was else str(now)))
        is_retracted = new["superevent_status"].notna()
        for event in self.shared[old["superevent_status"].notna() != is_retracted]:
            found[event].append(Cause(Topic.RETRACTED if is_retracted[event] else Topic.NOT_RETRACTED))
        for event in self.shared[old["event"] != new["event"]]:
            found[event].append(Cause(Topic.RENAMED, old["event"][event]))
        return {event: Causes(own) for event, own in found.items()}

    def _compare_triggers(self, connection: sa.Connection, old: pd.DataFrame, new: pd.DataFrame) -> None:
        """Fill in `of_triggers` and `of_data` for the shared events, whose facts on each side these are."""
        pairs = self.before.revision.coverage.pairs | self.after.revision.coverage.pairs
        known = {*NETWORK_QUANTITIES, *(pair.quantity for pair in pairs)}
        quantities = dict.fromkeys([*(name for name in QUANTITIES if name in known), *TEMPLATE_COLUMNS])
        # The status in GraceDB is the event's, and among `of_decisions`.
        details = (name for name in TRIGGER_DETAILS if name != "superevent_status")
        columns = [*quantities, "gps_time", "dq_status", *details]
        was, now = (
            _checksums(connection, table, columns).loc[facts["candidate_id"]].set_axis(self.shared)
            for table, facts in ((self.before, old), (self.after, new))
        )
        differs = was != now
        old_ids, new_ids = (facts["candidate_id"][differs["loudest"]] for facts in (old, new))
        loudest = loudest_triggers(connection, pd.concat([old_ids, new_ids]), columns)
        for event, old_id, new_id in zip(old_ids.index, old_ids, new_ids, strict=True):
            self.of_triggers[event] = trigger_changes(loudest[old_id], loudest[new_id], columns)
        everything = tuple(Pair(pipeline, column) for pipeline in pipelines_of(pairs) for column in columns)
        causes = {event: list(trigger_causes(changes, everything)) for event, changes in self.of_triggers.items()}
        has_new_label = old["label"].fillna(-1) != new["label"].fillna(-1)
        for is_changed, topic in ((differs["quieter"], Topic.QUIETER_TRIGGER), (has_new_label, Topic.LABEL)):
            for event in self.shared[is_changed]:
                causes.setdefault(event, []).append(Cause(topic))
        self.of_data |= {event: Causes(own) for event, own in causes.items() if own}


def notable_events(table: CandidateTable) -> set[int]:
    """The events of its catalogue and its lists."""
    return set(table.facts["event_id"].loc[[*table.catalogue_ids, *table.lists_by_candidate]].tolist())


def rows_of_events(table: CandidateTable, event_ids: Collection[int]) -> dict[int, Record]:
    """The row of each of these events that the table holds, in time order."""
    return {row["event_id"]: row for row in table.rows(table.facts.index[table.facts["event_id"].isin(event_ids)])}


def _checksums(connection: sa.Connection, table: CandidateTable, columns: list[str]) -> pd.DataFrame:
    """By candidate id, a checksum of each one's `loudest` triggers and of its `quieter` ones."""
    stored = ["pipeline", "is_loudest", "far_bound", "p_astro_bound", *columns]
    triggers = load_triggers(connection, table.revision, stored).set_index("candidate_id")
    # A FAR that comes back in another unit differs in its last bits. `trigger_changes` allows for that in the loudest.
    quieter = triggers[~triggers["is_loudest"]].assign(far_hz=lambda rows: np.log(rows["far_hz"]).round(10))
    checksums = {}
    for name, chosen in (("loudest", triggers[triggers["is_loudest"]]), ("quieter", quieter)):
        hashes = pd.util.hash_pandas_object(chosen, index=False)
        checksums[name] = hashes.groupby(level=0).sum().reindex(table.facts.index, fill_value=0)
    return pd.DataFrame(checksums)
