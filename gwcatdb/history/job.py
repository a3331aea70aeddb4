"""History: all that the catalogue has said of one event. Nothing here loads pandas."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from gwcatdb.candidates.find import find_event, only_a_name
from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.listings import SOURCE_MASSES
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import COMBINED_COLUMNS, SOURCE_CLASSES
from gwcatdb.domain.records import AsOf, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS
from gwcatdb.domain.verdicts import FOUND_ELSEWHERE, lists_by_combined
from gwcatdb.history.causes import Causes, telling_causes
from gwcatdb.history.present import Present, present
from gwcatdb.history.records import history_records

log = logging.getLogger(__name__)

_COLUMNS = (
    "event", "kind", "change", "recorded_at", "user", "release", "revision", "data",
    "pipeline", "gps_time", "far_bound", "far_per_year", "snr", "p_astro_bound", "p_astro", "chirp_mass", "is_loudest",
    "model", "version", "recipe", "trained_on", "training_data", "probability", "confidence", "confidence_low",
    "confidence_high", "outlier_reason", "max_p_astro", "verdict", "cause", "is_retracted", "status", "note", "reason",
    "max_p_astro_bound", *COMBINED_COLUMNS, "total_mass", "is_public", "decided_by", "observing", "triggered",
    *SOURCE_CLASSES, "catalogue", "catalogue_version", "listed_name", *SOURCE_MASSES, "may_be_clipped",
    "superevent_status",
)  # fmt: skip
_STANDING_OF_A_SCORE = ("is_revision_retracted", "is_version_retracted", "left_out")


@dataclass(frozen=True)
class History(Rows):
    """A row for each entry of an event's history, and where that has left it.

    `causes` has, by change, release and revision, what the causes of all the models' scores come to.
    """

    causes: Mapping[tuple[int, str, int], str] = field(kw_only=True)
    present: Present = field(kw_only=True)


def history(database: Database, event: str | float, as_of: AsOf) -> History:
    with snapshot(database, as_of) as (connection, registry):
        found = find_event(connection, event, registry.last_change)
        records = history_records(connection, registry, found)
    if not any(record["kind"] == "trigger" for record in records):
        log.warning(only_a_name(found))
    runs = {run.id: run for run in registry.runs}
    by_step: dict[tuple[int, str, int], list[Causes]] = {}
    # In this table a score's bound is `max_p_astro_bound`.
    for score in (record for record in records if record["kind"] == "score"):
        by_step.setdefault((score["change"], score["release"], score["revision"]), []).append(score["cause"])
        score |= {"p_astro_bound": None, "cause": str(score["cause"])}
        if score["words"] == FOUND_ELSEWHERE:
            score["note"] = f"found by {listed(map(printed_pipeline, score['found_elsewhere']))}, which it did not read"
        elif score["combined_list"] and _makes_lists(registry, runs[score["score_run_id"]]):
            score["note"] = f"{score['combined_list']} by its combined p_astro"
            score["note"] += ", but left out" if score["left_out"] else ""
    run_ids = {record.get("score_run_id") for record in records}
    versions = [run.version for run in registry.runs if run.id in run_ids]
    figures = (version.outputs[0].name for version in versions if version.outputs)
    columns = dict.fromkeys([*_COLUMNS, *TEMPLATE_COLUMNS, *figures, *_STANDING_OF_A_SCORE])
    rows = Rows.from_records(list(columns), records)
    causes = {step: str(telling_causes(own)) for step, own in by_step.items()}
    now = present(registry, found.name, records)
    return History(rows.columns, rows.values, simulation_caveat(versions), causes=causes, present=now)


def _makes_lists(registry: Registry, run: ScoreRun) -> bool:
    """Whether a run of `combined` lists candidates, beside the classifiers that its revision now has."""
    others = [each.version for each in registry.runs_of(run.revision) if each.version.gives("confidence")]
    return lists_by_combined(run.version, registry.voters(run.revision) or others, USUAL_THRESHOLDS)
