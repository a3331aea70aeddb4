"""Events' triggers and scores across releases, grouped by event."""

from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa

from gwcatdb.domain.registry import Registry
from gwcatdb.domain.settings import P_ASTRO_THRESHOLD
from gwcatdb.domain.verdicts import verdict
from gwcatdb.jobs.history import score_records, trigger_records
from gwcatdb.reporting.findings import Findings
from gwcatdb.reporting.options import ReportOptions

Records = dict[int, list[dict[str, Any]]]

_SIGNS = {"<": -1, None: 0, ">": 1}


def grouped(records: Iterable[dict[str, Any]], key: str = "event_id") -> Records:
    groups: Records = {}
    for record in records:
        groups.setdefault(record[key], []).append(record)
    return groups


def load_histories(
    connection: sa.Connection, registry: Registry, event_ids: Collection[int]
) -> tuple[Records, Records]:
    """The triggers, and the scores. A score gains `p_astro_bound` and `far_bound`, from the triggers behind it."""
    triggers = trigger_records(connection, registry, event_ids)
    scores = score_records(connection, registry, event_ids)
    loudest = grouped((each for each in triggers if each["is_loudest"]), "candidate_id")
    pipelines = {version.id: version.pipelines for version in registry.versions}
    for score in scores:
        used = [
            each for each in loudest[score["candidate_id"]] if each["pipeline"] in pipelines[score["model_version_id"]]
        ]
        highest = max(used, key=lambda each: (each["p_astro"] or 0, _SIGNS[each["p_astro_bound"]]))
        lowest = min(used, key=lambda each: (each["far_hz"], _SIGNS[each["far_bound"]]))
        score.update(p_astro_bound=highest["p_astro_bound"], far_bound=lowest["far_bound"])
    return grouped(triggers), grouped(scores)


def add_verdicts(connection: sa.Connection, registry: Registry, histories: Records, options: ReportOptions) -> None:
    """Give each score its `shown_verdict`, at the report's thresholds."""
    runs = {run.id: run for run in registry.runs}
    for run_id, scores in grouped((score for each in histories.values() for score in each), "score_run_id").items():
        # Whether a bound or a gap settles the matter is stored for the usual threshold alone.
        is_stored = options.p_astro_threshold == P_ASTRO_THRESHOLD
        found = None if is_stored else Findings(connection, [runs[run_id]], options).scores[0]["verdict"].dropna()
        for score in scores:
            score["shown_verdict"] = (
                verdict(score["max_p_astro"], score["confidence"], threshold=options.threshold)
                if found is None or score["confidence"] is None
                else found.get(score["candidate_id"])
            )
