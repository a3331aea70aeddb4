"""What a report's revisions changed in the catalogue and the lists, and which of their events were dropped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import sqlalchemy as sa

from gwcatdb.candidates.table import Findings, Row
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import any_figure_reaches, load_scores
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.rows import records_by_index
from gwcatdb.history.causes import SAME_INPUTS, Step, trigger_causes
from gwcatdb.history.lineage import Lineage
from gwcatdb.history.trigger_changes import EventChanges
from gwcatdb.publish.report import Report

#: What `Step.cause` reads of a score.
_FIGURES = ("confidence", "max_p_astro", "combined_p_astro", "signal_rate_per_year")


@dataclass(frozen=True)
class Place:
    """Where a revision puts a candidate."""

    row: Row
    lists: tuple[str, ...]
    is_in_catalogue: bool


@dataclass(frozen=True)
class Move:
    """An event of the catalogue or the lists that differs between two revisions. None is a side that lacks it."""

    before: Place | None
    after: Place | None
    cause: str

    @property
    def row(self) -> Row:
        return next(filter(None, (self.after, self.before))).row

    @property
    def has_moved(self) -> bool:
        """Whether it entered or left the catalogue or a list."""
        was, now = (each and (each.lists, each.is_in_catalogue) for each in (self.before, self.after))
        return was != now


@dataclass(frozen=True)
class Changes:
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
    """An event of the catalogue or the lists that the revision `by` left out. It is gone unless it came back."""

    was: Place
    by: Revision
    is_gone: bool


def load_changes(connection: sa.Connection, report: Report) -> tuple[list[Changes], list[Drop]]:
    """The last step to each of the report's revisions, and the drops of every step, the newest first."""
    changes, drops = [], {}

    @lru_cache(maxsize=2)
    def candidate_ids(revision: Revision) -> dict[int, int]:
        held = load_candidates(connection, revision)
        return dict(zip(held["event_id"].tolist(), held.index.tolist(), strict=True))

    def event_ids(revision: Revision) -> frozenset[int]:
        return frozenset(candidate_ids(revision))

    for reported in report.findings:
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
            is_needed = is_last or any_figure_reaches(connection, runs, ids, *report.options.thresholds)
            earlier = lineage.findings(old) if is_needed else None
            if is_last:
                changes.append(_changes(connection, report, old, earlier, reported, moved))
            if earlier:
                for event_id, place in _places(earlier, dropped & _notable(earlier)).items():
                    drops[event_id, new.id] = Drop(place, new, event_id not in held)
    return changes, list(drops.values())


def _changes(
    connection: sa.Connection,
    report: Report,
    old: Revision,
    earlier: Findings | None,
    reported: Findings,
    ignored: frozenset[int],
) -> Changes:
    events = EventChanges(connection, report.registry, old, reported.revision)
    counts = events.events.drop(list(ignored)).query("cause != ''")["difference"].value_counts()
    added, dropped, changed = (int(counts.get(each, 0)) for each in ("added", "dropped", "changed"))
    moves, caveat = None, ""
    if earlier and len(earlier.all_runs) == len(reported.all_runs):
        moves = [each for each in _moves(connection, events, earlier, reported) if each.row.event_id not in ignored]
        caveat = "" if simulation_caveat(report.versions) else simulation_caveat(r.version for r in earlier.all_runs)
    return Changes(old, reported.revision, added, dropped, changed, moves, caveat)


def _moves(connection: sa.Connection, events: EventChanges, earlier: Findings, reported: Findings) -> list[Move]:
    notable = _notable(earlier) | _notable(reported)
    before, after = _places(earlier, notable), _places(reported, notable)
    of_triggers = events.events["cause"].loc[list(notable)].to_dict()
    moves = [Move(before.get(each), after.get(each), of_triggers[each]) for each in sorted(notable)]
    moves = [each for each in moves if each.has_moved or each.cause]
    shared = [each.row.event_id for each in moves if each.before and each.after]
    pairs = zip(earlier.all_runs, reported.all_runs, strict=True)
    others = [_other_causes(connection, events, runs, shared) for runs in pairs]

    def explained(move: Move) -> Move:
        causes = [move.cause, *(cause for each in others for cause in each.get(move.row.event_id, ()))]
        return replace(move, cause="; ".join(dict.fromkeys(filter(None, causes))))

    return sorted(map(explained, moves), key=_most_telling_first)


def _most_telling_first(move: Move) -> tuple[bool, bool, float]:
    was, now = (each and each.is_in_catalogue for each in (move.before, move.after))
    return was == now, not move.has_moved, move.row.gps_time


def _other_causes(
    connection: sa.Connection, events: EventChanges, runs: Sequence[ScoreRun], event_ids: list[int]
) -> dict[int, list[str]]:
    """Why these events' scores differ between two runs, apart from their triggers: a new version, say, or rate."""
    step = Step(*((run.revision, run.version) for run in runs))
    were, are = (
        records_by_index(
            events.by_event(run.revision, load_scores(connection, run).reindex(columns=_FIGURES)).loc[event_ids]
        )
        for run in runs
    )
    causes = {}
    for event_id in event_ids:
        of_triggers = events.of_triggers.get(event_id, frozenset())
        known = {SAME_INPUTS, *trigger_causes(of_triggers, step.compared)}
        cause = step.cause(of_triggers, were[event_id], are[event_id])
        causes[event_id] = [each for each in cause.split("; ") if each not in known]
    return causes


def _notable(findings: Findings) -> set[int]:
    """The events of its catalogue and its lists."""
    return {row.event_id for rows in (findings.catalogue, *findings.lists.values()) for row in rows}


def _places(findings: Findings, event_ids: Iterable[int]) -> dict[int, Place]:
    """Where a revision puts each of these events that it holds, in time order."""
    candidates, in_catalogue = findings.candidates, {row.candidate_id for row in findings.catalogue}
    return {
        row.event_id: Place(
            row, tuple(findings.lists_by_candidate.get(row.candidate_id, ())), row.candidate_id in in_catalogue
        )
        for row in findings.rows_under_every_model(candidates.index[candidates["event_id"].isin(list(event_ids))])
    }
