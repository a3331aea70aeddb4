"""What each step to a report's revisions changed in the catalogue and the lists, and which events were dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import any_figure_reaches
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import Revision
from gwcatdb.domain.rows import Record
from gwcatdb.history.changes import Changes, Move, notable_events, rows_of_events
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.lineage import Lineage, Transition

#: A comparison judges a whole revision. So the newest steps of a line are compared, up to this many candidates in all.
_MOST_STEPS, _MOST_CANDIDATES_COMPARED = 12, 250_000


@dataclass(frozen=True)
class Comparison:
    """What differs between the two stages of a step.

    The counts are of all candidates, and `n_changed` of their triggers. `moves` has the events of the catalogue and the
    lists that differ, those that have moved first. It is None where none of the report's models has scored both stages.
    `n_unnamed` more left them, which only retracted revisions brought. `caveat` says what is simulated in these scores,
    where the report's own does not.
    """

    n_added: int
    n_dropped: int
    n_changed: int
    moves: list[Move] | None
    n_unnamed: int
    caveat: str


@dataclass(frozen=True)
class RevisionChanges:
    """One step of a report's line, with what was `found` in it unless it is too far back to be compared."""

    step: Transition
    found: Comparison | None

    @property
    def old(self) -> Revision:
        return self.step.before.revision

    @property
    def new(self) -> Revision:
        return self.step.after.revision

    @property
    def diff_command(self) -> str:
        if self.old != self.new:
            return command("diff", self.old, self.new)
        return command("diff", *self.step.versions[0], "--release", self.new)


@dataclass(frozen=True)
class Drop:
    """An event that the revision `by` left out, with the row that it `was`.

    A report has named it: in the catalogue, in a list, or for a review or a retraction. It is gone unless it came back.
    """

    was: Record
    by: Revision
    is_gone: bool


def load_changes(connection: sa.Connection, report: Report) -> tuple[list[RevisionChanges], list[Drop]]:
    """Every step to each of the report's revisions, and their drops, the newest first."""
    changes, drops = dict[Transition, RevisionChanges](), dict[tuple[int, int], Drop]()
    for reported in report.candidate_tables:
        line = _Line(connection, report, reported)
        n_compared = min(_MOST_CANDIDATES_COMPARED // (reported.revision.n_candidates or 1), _MOST_STEPS)
        for place, step in enumerate(line.lineage.transitions()):
            # Reported revisions may share a part of their line.
            if step.is_latest or step not in changes:
                found = line.compare(step) if step.is_latest or place < n_compared else None
                changes[step] = RevisionChanges(step, found)
            drops |= {(drop.was["event_id"], drop.by.id): drop for drop in line.drops(step)}
    return list(changes.values()), list(drops.values())


class _Line:
    """Reads the steps of one reported revision. One step starts where the next ends, so each is read once."""

    def __init__(self, connection: sa.Connection, report: Report, reported: CandidateTable) -> None:
        self._connection, self._report, self._reported = connection, report, reported
        self.lineage = Lineage(connection, report, reported)
        self._table = lru_cache(maxsize=3)(self.lineage.table)
        self._candidates = lru_cache(maxsize=3)(self._load_candidates)
        self._held = frozenset(reported.facts["event_id"].tolist())

    def compare(self, step: Transition) -> Comparison:
        changes = Changes(self._connection, *map(self._table, step.comparable))
        ignored = self._with_siblings(step)
        counts = changes.events["difference"].loc[list(changes.of_data.keys() - ignored)].value_counts()
        added, dropped, changed = (int(counts.get(word, 0)) for word in ("added", "dropped", "changed"))
        if self._reported.runs and not changes.before.runs:
            return Comparison(added, dropped, changed, None, 0, "")
        pairs = [(old.version, new.version) for old, new in zip(changes.before.runs, changes.after.runs, strict=True)]
        moves = [move for move in changes.moves(pairs) if move.row["event_id"] not in ignored]
        unnamed = self._never_stood(step, moves)
        moves = sorted((move for move in moves if move.row["event_id"] not in unnamed), key=_most_telling_first)
        versions = (version for pair in pairs for version in pair)
        caveat = "" if simulation_caveat(self._report.versions) else simulation_caveat(versions)
        return Comparison(added, dropped, changed, moves, len(unnamed), caveat)

    def drops(self, step: Transition) -> Iterator[Drop]:
        old, new, thresholds = step.before.revision, step.after.revision, self._report.options.thresholds
        if old.is_retracted or old.id == new.id:
            return
        dropped = self._event_ids(old) - self._event_ids(new) - self._with_siblings(step)
        candidates, last = self._candidates(old).loc[list(dropped)], self.lineage.current(old)
        is_decided = candidates.index.isin(list(self._reported.reviews)) | candidates["superevent_status"].notna()
        decided = set(candidates.index[is_decided].tolist())
        # Judging a whole revision is slow, and most dropped candidates are too weak to have been in any list.
        runs, ids = filter(None, last.runs), candidates["id"].tolist()
        if decided or any_figure_reaches(self._connection, runs, ids, thresholds.confidence, thresholds.p_astro):
            earlier = self._table(last)
            for event_id, row in rows_of_events(earlier, decided | (dropped & notable_events(earlier))).items():
                yield Drop(row, new, event_id not in self._held)

    def _with_siblings(self, step: Transition) -> frozenset[int]:
        """Where releases are split or merged, the events that only went to or came from a sibling."""
        old, new, report = step.before.revision, step.after.revision, self._report
        if old.release == new.release:
            return frozenset()
        heirs = [each for each in report.revisions if each.release in report.registry.successors(old.release)]
        others = [each for each in (*self.lineage.previous(new), *heirs) if each not in (old, new)]
        return (self._event_ids(old) ^ self._event_ids(new)) & frozenset().union(*map(self._event_ids, others))

    def _never_stood(self, step: Transition, moves: Sequence[Move]) -> set[int]:
        """The events that left with a retracted revision, and that no standing one of the line or the report holds."""
        left = {move.row["event_id"] for move in moves if step.before.revision.is_retracted and not move.after}
        for revision in (*self._report.revisions, *self.lineage.revisions) if left else ():
            left -= self._event_ids(revision)
        return left

    def _event_ids(self, revision: Revision) -> frozenset[int]:
        return frozenset(self._candidates(revision).index.tolist())

    def _load_candidates(self, revision: Revision) -> pd.DataFrame:
        return load_candidates(self._connection, revision).reset_index().set_index("event_id")


def _most_telling_first(move: Move) -> tuple[bool, bool, float]:
    was, now = (row and row["in_catalogue"] for row in (move.before, move.after))
    return was == now, not move.has_moved, move.row["gps_time"]
