"""An event's scores as a sequence of states, each with all of a report's models side by side."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.rows import Record
from gwcatdb.results.causes import RATE_CHANGED, telling_causes
from gwcatdb.results.options import ReportOptions
from gwcatdb.results.verdicts import LISTS, is_listed, is_secure, list_of, listed_as, unlisted_words, verdict_words


@dataclass(frozen=True)
class State:
    """What stood for an event in one revision, until a model scored it anew.

    `scores` has a record of `score_records` by model name, and `causes` says how they differ from those before.
    """

    scores: Mapping[str, Record]
    verdict: str
    causes: tuple[str, ...]

    @property
    def is_retracted(self) -> bool:
        return any(score["is_retracted"] for score in self.scores.values())


def changed_states(
    history: Sequence[Record], reported: Collection[ScoreRun], runs: Mapping[int, ScoreRun], options: ReportOptions
) -> list[State]:
    """Under the models of the reported runs: the first state, each that differs from the last, and those reported.

    Empty if none differs. A new rate of signals counts only where it moves the verdict.
    """
    models, reported_ids = {run.version.name for run in reported}, {run.id for run in reported}
    states: list[State] = []
    standing: dict[int, dict[str, Record]] = {}
    n_changes = 0
    for batch in _batches([score for score in history if score["model"] in models]):
        revision_id = batch[0]["revision_id"]
        standing[revision_id] = scores = standing.get(revision_id, {}) | {score["model"]: score for score in batch}
        causes = [score["cause"] for score in batch]
        telling, quiet = telling_causes(causes), RATE_CHANGED if RATE_CHANGED in causes else causes[0]
        state = State(scores, _verdict(list(scores.values()), runs, options), telling or (quiet,))
        has_changed = bool(states) and (bool(telling) or state.verdict != states[-1].verdict)
        n_changes += has_changed
        if not states or has_changed or any(score["score_run_id"] in reported_ids for score in batch):
            states.append(state)
    return states if n_changes else []


def _batches(history: Sequence[Record]) -> Iterator[list[Record]]:
    """A new one starts with each revision, and where a model scores the same revision again."""
    batch: list[Record] = []
    for score in history:
        if any(each["revision_id"] != score["revision_id"] or each["model"] == score["model"] for each in batch):
            yield batch
            batch = []
        batch.append(score)
    if batch:
        yield batch


def _verdict(scores: Sequence[Record], runs: Mapping[int, ScoreRun], options: ReportOptions) -> str:
    secure = any(is_secure(score["combined_p_astro"] or 0) for score in scores)
    judged = [score for score in scores if score["confidence"] is not None]
    lists = [
        list_of(runs[each["score_run_id"]].version, each["shown_verdict"], bool(each["outlier_reason"]), secure)
        for each in judged
    ]
    names = [listed_as(name) for name in LISTS if is_listed(name, lists, unanimous=options.unanimous)]
    words = (verdict_words(each["shown_verdict"], each["confidence"], options.threshold) for each in judged)
    return ", ".join(names) or unlisted_words(words)
