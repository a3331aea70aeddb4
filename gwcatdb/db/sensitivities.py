"""Storing selection functions, and reading them back."""

import hashlib
import json
from collections.abc import Iterable, Iterator

import sqlalchemy as sa

from gwcatdb.db.changes import add_row, log_change
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.segments import load_network_states
from gwcatdb.db.tables.campaigns import sensitive_volumes, sensitivities
from gwcatdb.domain.coverage import RUN_EDGES
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.runs import nearest_run
from gwcatdb.domain.sensitivity import Rule, SelectionFunction, Volume


def add_sensitivity(connection: sa.Connection, found: SelectionFunction, as_of_change: int) -> None:
    """Store it, unless the last one of the same releases is its equal. A report shows the last."""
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
    stored = connection.execute(sensitivities.select().order_by(sensitivities.c.id)).all()
    run_ids = {run.id for run in found.runs}
    last = next((each for each in reversed(stored) if set(each.score_run_ids) == run_ids), None)
    if not last or last.sha256 != sha256 or _segments_differ(connection, found, last.change_id, as_of_change):
        change_id = log_change(connection, "sensitivity", found.title)
        number = add_row(connection, sensitivities, **row, sha256=sha256, change_id=change_id)
        volumes = [volume._asdict() | {"position": position} for position, volume in enumerate(found.volumes)]
        connection.execute(sensitive_volumes.insert().values(sensitivity_id=number), volumes)


def load_sensitivities(
    connection: sa.Connection, registry: Registry, runs: Iterable[ScoreRun]
) -> Iterator[SelectionFunction]:
    """The selection functions that rest on some of these runs alone, and still hold, oldest first."""
    run_by_id = {run.id: run for run in runs}
    standing = {revision.id: revision for revision in registry.revisions if not revision.is_retracted}
    query = sensitivities.select().where(sensitivities.c.change_id <= registry.last_change)
    for row in connection.execute(query.order_by(sensitivities.c.id)).all():
        own = tuple(run_by_id[run_id] for run_id in row.score_run_ids if run_id in run_by_id)
        if not own or len(own) < len(row.score_run_ids) or row.campaign_revision_id not in standing:
            continue
        columns = sa.select(*sensitive_volumes.c[Volume._fields]).where(sensitive_volumes.c.sensitivity_id == row.id)
        volumes = connection.execute(columns.order_by(sensitive_volumes.c.position))
        found = SelectionFunction(
            campaign=standing[row.campaign_revision_id],
            runs=own,
            rule=Rule(row.rule, row.threshold),
            volumes=tuple(Volume(*volume) for volume in volumes),
            false_alarms_per_year=row.false_alarms_per_year,
            candidate_ids=tuple(row.candidate_ids),
            expected_noise=row.expected_noise,
            remarks=tuple(row.remarks),
        )
        if not _segments_differ(connection, found, row.change_id, registry.last_change):
            yield found


def _segments_differ(connection: sa.Connection, found: SelectionFunction, one_change: int, other_change: int) -> bool:
    """Segments of the releases' observing runs decide which injections count, and `select`'s rates. A mock has none."""
    both = [load_network_states(connection, change) for change in (one_change, other_change)]
    if both[0].equals(both[1]):
        return False
    real = [run.revision for run in found.runs if not run.revision.is_mock]
    for name in {nearest_run(time) for each in real for time in load_candidates(connection, each)["gps_time"]}:
        one, other = (states[states["gps_start"].between(*RUN_EDGES[name])].reset_index(drop=True) for states in both)
        if not one.equals(other):
            return True
    return False
