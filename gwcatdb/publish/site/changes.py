"""What a report's revisions changed in the catalogue and the lists, and which of their events were dropped."""

from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa

from gwcatdb.candidates.loading import load_table
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import any_figure_reaches
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.records import Revision
from gwcatdb.domain.rows import Record
from gwcatdb.history.changes import Changes, Move, notable_events, rows_of_events
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.lineage import Lineage


@dataclass(frozen=True)
class RevisionChanges:
    """What changed from an earlier revision to a reported one.

    The counts are of all candidates, and `n_changed` of their triggers. `moves` has the events of the catalogue and the
    lists that differ, those that have moved first. It is None where the earlier revision lacks the scores of one of the
    report's models, since lists under other models would differ for that reason alone. `caveat` says what is simulated
    in the earlier scores, where the report's own does not.
    """

    old: Revision
    new: Revision
    n_added: int
    n_dropped: int
    n_changed: int
    moves: list[Move] | None
    caveat: str


@dataclass(frozen=True)
class Drop:
    """An event of the catalogue or the lists that the revision `by` left out, with the row that it `was`.

    It is gone unless it came back.
    """

    was: Record
    by: Revision
    is_gone: bool


def load_changes(connection: sa.Connection, report: Report) -> tuple[list[RevisionChanges], list[Drop]]:
    """The last step to each of the report's revisions, and the drops of every step, the newest first."""
    changes, drops, thresholds = [], {}, report.options.thresholds

    @lru_cache(maxsize=2)
    def candidate_ids(revision: Revision) -> dict[int, int]:
        held = load_candidates(connection, revision)
        return dict(zip(held["event_id"].tolist(), held.index.tolist(), strict=True))

    def event_ids(revision: Revision) -> frozenset[int]:
        return frozenset(candidate_ids(revision))

    for reported in report.candidate_tables:
        lineage, held = Lineage(connection, report, reported), event_ids(reported.revision)
        for old, new in lineage.steps():
            kept, is_last = event_ids(new), new == reported.revision
            # Where releases are split or merged, an event that only went to or came from a sibling has not changed.
            moved: frozenset[int] = frozenset()
            if old.release != new.release:
                heirs = [each for each in report.revisions if each.release in report.registry.successors(old.release)]
                others = [each for each in (*lineage.previous(new), *heirs) if each not in (old, new)]
                moved = (event_ids(old) ^ kept) & frozenset().union(*map(event_ids, others))
            dropped = event_ids(old) - kept - moved
            # Judging a whole revision is slow, and most dropped candidates are too weak to have been in any list.
            runs, ids = filter(None, lineage.runs(old)), [candidate_ids(old)[each] for each in dropped]
            is_needed = is_last or any_figure_reaches(connection, runs, ids, thresholds.confidence, thresholds.p_astro)
            earlier = lineage.table(old) if is_needed else None
            if is_last:
                before = earlier or load_table(connection, report.registry, old)
                changes.append(_summed_up(report, Changes(connection, before, reported), moved))
            if earlier:
                for event_id, row in rows_of_events(earlier, dropped & notable_events(earlier)).items():
                    drops[event_id, new.id] = Drop(row, new, event_id not in held)
    return changes, list(drops.values())


def _summed_up(report: Report, changes: Changes, ignored: frozenset[int]) -> RevisionChanges:
    before, after = changes.before, changes.after
    counts = changes.events["difference"].loc[list(changes.of_data.keys() - ignored)].value_counts()
    added, dropped, changed = (int(counts.get(word, 0)) for word in ("added", "dropped", "changed"))
    moves, caveat = None, ""
    if len(before.runs) == len(after.runs):
        pairs = [(old.version, new.version) for old, new in zip(before.runs, after.runs, strict=True)]
        moves = [move for move in changes.moves(pairs) if move.row["event_id"] not in ignored]
        moves.sort(key=_most_telling_first)
        if not simulation_caveat(report.versions):
            caveat = simulation_caveat(run.version for run in before.runs)
    return RevisionChanges(before.revision, after.revision, added, dropped, changed, moves, caveat)


def _most_telling_first(move: Move) -> tuple[bool, bool, float]:
    was, now = (row and row["in_catalogue"] for row in (move.before, move.after))
    return was == now, not move.has_moved, move.row["gps_time"]
