"""Storing freezes, and listing them. Nothing here loads pandas."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from gwcatdb.db.changes import add_row
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.tables import changes
from gwcatdb.db.tables.editorial import freeze_files, freezes, frozen_runs
from gwcatdb.domain.rows import Rows

_LISTING = ("freeze", "change", "frozen_at", "user", "as_of", "revisions", "models", "trained_on", "sha256")


@dataclass(frozen=True)
class StoredFreeze:
    """`as_of_change_id` is the last change that the freeze saw."""

    id: int
    name: str
    sha256: str
    content_sha256: str
    caveat: str
    as_of_change_id: int
    change_id: int


def load_freezes(connection: sa.Connection) -> dict[str, StoredFreeze]:
    """By name, oldest first."""
    rows = connection.execute(freezes.select().order_by(freezes.c.id))
    return {row.name: StoredFreeze(**row._asdict()) for row in rows}


def load_file(connection: sa.Connection, freeze: StoredFreeze) -> bytes:
    """The freeze's file as it was first written, or nothing where a damaged database has lost it."""
    return connection.scalar(sa.select(freeze_files.c.content).where(freeze_files.c.freeze_id == freeze.id)) or b""


def add_freeze(connection: sa.Connection, file: bytes, is_reported: Mapping[int, bool], **values: object) -> None:
    """`is_reported` is by score run id, and `values` are the fields of `StoredFreeze` but for its id."""
    freeze_id = add_row(connection, freezes, **values)
    connection.execute(freeze_files.insert().values(freeze_id=freeze_id, content=file))
    connection.execute(
        frozen_runs.insert(),
        [{"freeze_id": freeze_id, "score_run_id": run, "is_reported": flag} for run, flag in is_reported.items()],
    )


def list_freezes(database: Database, as_of: str | int | None = None) -> Rows:
    """A row for each freeze, with the revisions and model versions that its tables report."""
    with database.reading() as connection:
        registry = load_registry(connection, as_of)
        query = sa.select(freezes, changes.c.made_at, changes.c.user_name).join(
            changes, changes.c.id == freezes.c.change_id
        )
        rows = connection.execute(query.where(changes.c.id <= registry.last_change).order_by(freezes.c.id)).all()
        query = sa.select(*frozen_runs.c["freeze_id", "score_run_id"]).where(frozen_runs.c.is_reported)
        reported = {tuple(row) for row in connection.execute(query)}
    values = []
    for row in rows:
        runs = [run for run in registry.runs if (row.id, run.id) in reported]
        names = (
            [str(run.revision) for run in runs],
            [str(run.version) for run in runs],
            [f"{run.version.training} ({run.version.training.kind})" for run in runs],
        )
        joined = ("; ".join(dict.fromkeys(each)) for each in names)
        values.append((row.name, row.change_id, row.made_at, row.user_name, row.as_of_change_id, *joined, row.sha256))
    return Rows(_LISTING, values)
