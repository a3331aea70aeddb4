"""Reviews and retractions. A caller that stores one holds the writer lock."""

from collections.abc import Mapping

import sqlalchemy as sa

from gwcatdb.db.tables.editorial import retractions, reviews
from gwcatdb.domain.records import Event, ModelVersion, Revision


def load_review_statuses(connection: sa.Connection, last_change: int) -> dict[int, str]:
    """By event id, the status of the review that stood at a change."""
    query = sa.select(*reviews.c["event_id", "status"]).where(reviews.c.change_id <= last_change)
    return {row.event_id: row.status for row in connection.execute(query.order_by(reviews.c.change_id))}


def add_review(connection: sa.Connection, event: Event, decision: Mapping[str, object], change_id: int) -> None:
    """Store a decision on an event. `decision` has the `status`, the `note`, `is_public` and `decided_by`."""
    connection.execute(reviews.insert().values(change_id=change_id, event_id=event.id, **decision))


def add_retraction(connection: sa.Connection, subject: Revision | ModelVersion, reason: str, change_id: int) -> None:
    link = "revision_id" if isinstance(subject, Revision) else "model_version_id"
    connection.execute(retractions.insert().values({"change_id": change_id, link: subject.id, "reason": reason}))
