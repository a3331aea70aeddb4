"""Storing validation studies, and reading them back as plain records."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.changes import add_row, log_change
from gwcatdb.db.tables import changes
from gwcatdb.db.tables.studies import studies, study_metrics

Record = Mapping[str, Any]


def add_study(connection: sa.Connection, study: Record, metrics: Sequence[Record], summary: str) -> tuple[int, bool]:
    """Store a study unless its equal is there. Returns its number, and whether it is new."""
    sha256 = hashlib.sha256(json.dumps([study, metrics], sort_keys=True).encode()).hexdigest()
    if number := connection.scalar(sa.select(studies.c.id).where(studies.c.sha256 == sha256)):
        return number, False
    change_id = log_change(connection, "evaluate", summary)
    number = add_row(connection, studies, **study, sha256=sha256, change_id=change_id)
    rows = [{"study_id": number, "position": position, **row} for position, row in enumerate(metrics)]
    connection.execute(study_metrics.insert(), rows)
    return number, True


def load_studies(connection: sa.Connection, last_change: int) -> list[dict[str, Any]]:
    """Every study up to that change, oldest first, with `made_at`."""
    query = sa.select(studies, changes.c.made_at).join(changes, changes.c.id == studies.c.change_id)
    return [
        dict(row)
        for row in connection.execute(query.where(changes.c.id <= last_change).order_by(studies.c.id)).mappings()
    ]


def load_metrics(connection: sa.Connection, number: int) -> list[dict[str, Any]]:
    query = study_metrics.select().where(study_metrics.c.study_id == number).order_by(study_metrics.c.position)
    return [dict(row) for row in connection.execute(query).mappings()]
