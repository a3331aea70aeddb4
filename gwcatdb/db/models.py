"""Storing model versions, and the choice of a training mock."""

from collections.abc import Mapping
from dataclasses import asdict

import sqlalchemy as sa

from gwcatdb.db.changes import add_row
from gwcatdb.db.tables import model_parts, model_versions, training_choices
from gwcatdb.domain.records import ModelVersion, Revision, TrainedModel
from gwcatdb.domain.units import NO_FAR_CUT


def add_version(connection: sa.Connection, model: TrainedModel, *, name: str, number: int, change_id: int) -> None:
    row = {column: value for column, value in vars(model).items() if column in model_versions.c} | {
        **asdict(model.settings),
        "heeds_far_cut": model.far_cut_hz is not None,
        "far_cut_hz": None if model.far_cut_hz == NO_FAR_CUT else model.far_cut_hz,
        "training_revision_id": model.training.id,
    }
    version_id = add_row(connection, model_versions, name=name, number=number, change_id=change_id, **row)
    connection.execute(
        model_parts.insert(),
        [{"model_version_id": version_id, "name": part, "content": data} for part, data in model.parts.items()],
    )


def load_parts(connection: sa.Connection, version: ModelVersion) -> Mapping[str, bytes]:
    """A version's members, calibration and background sample, by file name."""
    query = sa.select(*model_parts.c["name", "content"]).where(model_parts.c.model_version_id == version.id)
    return {row.name: row.content for row in connection.execute(query)}


def add_training_choice(connection: sa.Connection, mock: Revision, *, is_pinned: bool, change_id: int) -> None:
    connection.execute(
        training_choices.insert().values(
            change_id=change_id, release_id=mock.release_id, revision_id=mock.id if is_pinned else None
        )
    )
