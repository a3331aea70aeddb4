"""Storing selection functions, and reading them back."""

import hashlib
import json
from collections.abc import Iterable

import sqlalchemy as sa

from gwcatdb.db.changes import add_row, log_change
from gwcatdb.db.segments import observing_differs
from gwcatdb.db.tables.campaigns import sensitive_volumes, sensitivities
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.sensitivity import Rule, SelectionFunction, Volume


def add_sensitivity(connection: sa.Connection, found: SelectionFunction) -> None:
    """Store it, unless its equal is there."""
    row = {
        "campaign_revision_id": found.campaign.id,
        "score_run_ids": [run.id for run in found.runs],
        "rule": found.rule.kind,
        "threshold": found.rule.threshold,
        "candidate_ids": found.candidate_ids,
        "expected_noise": found.expected_noise,
        "false_alarms_per_year": found.false_alarms_per_year,
        "remarks": found.remarks,
    }
    sha256 = hashlib.sha256(json.dumps([row, found.volumes]).encode()).hexdigest()
    if not connection.scalar(sa.select(sensitivities.c.id).where(sensitivities.c.sha256 == sha256)):
        change_id = log_change(connection, "sensitivity", found.title)
        number = add_row(connection, sensitivities, **row, sha256=sha256, change_id=change_id)
        volumes = [volume._asdict() | {"position": position} for position, volume in enumerate(found.volumes)]
        connection.execute(sensitive_volumes.insert().values(sensitivity_id=number), volumes)


def load_sensitivities(
    connection: sa.Connection, registry: Registry, runs: Iterable[ScoreRun]
) -> list[SelectionFunction]:
    """The selection functions that rest on these runs alone, and still hold: the newest for each list and campaign."""
    run_by_id = {run.id: run for run in runs}
    standing = {revision.id: revision for revision in registry.revisions if not revision.is_retracted}
    query = sensitivities.select().where(sensitivities.c.change_id <= registry.last_change)
    found = {}
    for row in connection.execute(query.order_by(sensitivities.c.id)).all():
        own = tuple(run_by_id[run_id] for run_id in row.score_run_ids if run_id in run_by_id)
        if not own or len(own) < len(row.score_run_ids) or row.campaign_revision_id not in standing:
            continue
        # Other segments give `select` another live time, and so another list.
        if row.rule == "fdr" and observing_differs(connection, row.change_id, registry, (run.revision for run in own)):
            continue
        campaign, rule = standing[row.campaign_revision_id], Rule(row.rule, row.threshold)
        columns = sa.select(*sensitive_volumes.c[Volume._fields]).where(sensitive_volumes.c.sensitivity_id == row.id)
        volumes = tuple(
            Volume(*volume) for volume in connection.execute(columns.order_by(sensitive_volumes.c.position))
        )
        found[campaign.release, rule, *row.score_run_ids] = SelectionFunction(
            campaign=campaign,
            runs=own,
            rule=rule,
            volumes=volumes,
            false_alarms_per_year=row.false_alarms_per_year,
            candidate_ids=tuple(row.candidate_ids),
            expected_noise=row.expected_noise,
            remarks=tuple(row.remarks),
        )
    return list(found.values())
