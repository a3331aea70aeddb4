"""An event's scores as a sequence of states, each with all of a report's models side by side."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gwcatdb.domain.columns import COLUMNS
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record, grouped
from gwcatdb.domain.thresholds import Thresholds
from gwcatdb.domain.verdicts import is_secure, list_of, listed_as, lists_by_combined, lists_of, unlisted_words
from gwcatdb.history.causes import Causes, Topic, only, telling_causes


@dataclass(frozen=True)
class State:
    """One step of an event's history: its scores in one revision, until a model scored it anew.

    Scores that were retracted make states of their own. `scores` has a record of `score_records` by model name, and
    `fresh` those that are new in this state. `by_combined` says that the combined p_astro puts the event in a list.
    """

    scores: Mapping[str, Record]
    fresh: Sequence[Record]
    verdict: str
    by_combined: bool

    @property
    def is_retracted(self) -> bool:
        return bool(self.fresh[0]["is_retracted"])

    @property
    def is_left_out(self) -> bool:
        return bool(self.fresh[0]["left_out"])

    @property
    def telling(self) -> Causes:
        return telling_causes(score["cause"] for score in self.fresh)

    @property
    def cause(self) -> Causes:
        causes = [score["cause"] for score in self.fresh]
        by_interest = (only(Topic.FIRST_SCORE), only(Topic.RATE), *causes)
        return self.telling or next(own for own in by_interest if own in causes)


def load_states(
    registry: Registry,
    histories: Mapping[int, Sequence[Record]],
    reported: Collection[ScoreRun],
    thresholds: Thresholds,
) -> dict[int, list[State]]:
    """The states of each event that has changed, under the models of the reported runs, up to those runs."""
    runs, reported_ids = {run.id: run for run in registry.runs}, {run.id for run in reported}
    found = {}
    for event_id, history in histories.items():
        scores = _up_to(history, reported_ids)
        if states := _changed(_states(scores, runs, thresholds), thresholds):
            found[event_id] = states
    return found


def _key(score: Record) -> tuple[int, int]:
    return score["score_run_id"], score["candidate_id"]


def _up_to(history: Sequence[Record], run_ids: Collection[int]) -> list[Record]:
    """Each model's scores as far as its last reported one, and the retracted ones that came later."""
    last = {score["model"]: place for place, score in enumerate(history) if score["score_run_id"] in run_ids}
    return [
        score
        for place, score in enumerate(history)
        if score["model"] in last and (place <= last[score["model"]] or score["is_retracted"])
    ]


def _states(scores: Sequence[Record], runs: Mapping[int, ScoreRun], thresholds: Thresholds) -> list[State]:
    """An event's scores, gathered into states, in order.

    Where any classifier has scored the event, a state with only `combined` is passed over, unless that lists it.
    """
    places, states = {_key(score): place for place, score in enumerate(scores)}, []
    for is_retracted, part in grouped(scores, "is_retracted").items():
        by_revision: dict[int, dict[str, Record]] = {}
        for batch in _batches(part):
            earlier = {} if is_retracted else by_revision.get(batch[0]["revision_id"], {})
            by_revision[batch[0]["revision_id"]] = together = earlier | {score["model"]: score for score in batch}
            states.append(_state(together, batch, runs, thresholds))
    if any(map(_has_confidence, states)):
        states = [each for each in states if each.by_combined or _has_confidence(each)]
    return sorted(states, key=lambda state: places[_key(state.fresh[0])])


def _has_confidence(state: State) -> bool:
    return any(score["confidence"] is not None for score in state.scores.values())


def _changed(states: Sequence[State], thresholds: Thresholds) -> list[State]:
    """The states that are worth showing, or none if the event has not changed.

    They are the first, the first that stands, each with a cause of its own or a new verdict, and the last that stands
    if it reads differently. So a new rate of signals, which moves every event, counts only where it moves the verdict.
    """

    def combined(state: State) -> list[str | None]:
        return [COLUMNS["combined_p_astro"].text(score, thresholds) for score in state.scores.values()]

    kept, before = list(states[:1]), next((each for each in states[:1] if not each.is_retracted), None)
    for state in states[1:]:
        is_moved = before and before.scores.keys() == state.scores.keys() and before.verdict != state.verdict
        if state.telling or is_moved:
            kept.append(state)
        before = before if state.is_retracted else state
    if len(kept) < 2:
        return []
    kept = sorted([*kept, *[each for each in states if not each.is_retracted][:1]], key=states.index)
    last_kept = next((each for each in reversed(kept) if not each.is_retracted), None)
    if before and not (last_kept and combined(last_kept) == combined(before) and last_kept.verdict == before.verdict):
        kept.append(before)
    return [state for state in states if any(state is each for each in kept)]


def _batches(history: Sequence[Record]) -> Iterator[list[Record]]:
    """The scores in batches. A new one starts with each revision, and where a model scores the same revision again."""
    batch: list[Record] = []
    for score in history:
        if any(each["revision_id"] != score["revision_id"] or each["model"] == score["model"] for each in batch):
            yield batch
            batch = []
        batch.append(score)
    if batch:
        yield batch


def _state(
    scores: Mapping[str, Record], fresh: Sequence[Record], runs: Mapping[int, ScoreRun], thresholds: Thresholds
) -> State:
    secure = any(is_secure(score["combined_p_astro"] or 0) for score in scores.values())
    given = [(runs[score["score_run_id"]].version, score) for score in scores.values()]
    judged = [(version, score) for version, score in given if score["confidence"] is not None]
    votes = [
        list_of(version, score["shown_verdict"], bool(score["outlier_reason"]), secure, bool(score["found_elsewhere"]))
        for version, score in judged
    ]
    classifiers = [version for version, _ in judged]
    by_combined = [
        score["combined_list"] for version, score in given if lists_by_combined(version, classifiers, thresholds)
    ]
    is_flagged = any(score["outlier_reason"] and version.settings.qualifies_verdicts for version, score in judged)
    names = lists_of(votes, by_combined, is_flagged, unanimous=thresholds.unanimous)
    words = ", ".join(map(listed_as, names)) or unlisted_words(score["words"] for _, score in judged)
    if fresh[0]["left_out"]:
        names, words = (), "left out"
    return State(scores, fresh, words, by_combined=bool(names) and any(by_combined))
