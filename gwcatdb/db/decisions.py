"""Storing reviews and retractions. The caller holds the writer lock."""

import sqlalchemy as sa

from gwcatdb.db.tables.editorial import retractions, reviews
from gwcatdb.domain.records import Event, ModelVersion, Revision


def add_review(connection: sa.Connection, event: Event, status: str, note: str | None, change_id: int) -> None:
    connection.execute(reviews.insert().values(change_id=change_id, event_id=event.id, status=status, note=note))


def add_retraction(connection: sa.Connection, subject: Revision | ModelVersion, reason: str, change_id: int) -> None:
    link = "revision_id" if isinstance(subject, Revision) else "model_version_id"
    connection.execute(retractions.insert().values({"change_id": change_id, link: subject.id, "reason": reason}))
