"""Events' triggers and scores across releases, grouped by event."""

from collections.abc import Collection, Iterable
from typing import Any

import sqlalchemy as sa

from gwcatdb.domain.registry import Registry
from gwcatdb.jobs.history import score_records, trigger_records

Records = dict[int, list[dict[str, Any]]]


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


_SIGNS = {"<": -1, None: 0, ">": 1}
