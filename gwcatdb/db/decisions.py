"""Reviews and retractions. A caller that stores one holds the writer lock."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from gwcatdb.db.changes import load_change, log_change
from gwcatdb.db.tables import changes
from gwcatdb.db.tables.editorial import retractions, reviews
from gwcatdb.domain.records import Event, ModelVersion, Revision
from gwcatdb.domain.rows import Record


def load_review_statuses(connection: sa.Connection, last_change: int) -> dict[int, str]:
    """By event id, the status of the review that stood at a change."""
    query = sa.select(*reviews.c["event_id", "status"]).where(reviews.c.change_id <= last_change)
    return {row.event_id: row.status for row in connection.execute(query.order_by(reviews.c.change_id))}


def add_reviews(connection: sa.Connection, decisions: Sequence[tuple[Event, Record, str]]) -> range:
    """Store each decision on its event as a change of its own, with its summary for the log. Returns those changes.

    A decision has the `status`, the `note`, `is_public` and `decided_by`.
    """
    if not decisions:
        return range(0)
    first_summary, *summaries = (summary for *_, summary in decisions)
    first = load_change(connection, log_change(connection, "review", first_summary))
    # Each change has a time of its own, in the order of the sequence.
    later = [
        vars(first) | {"id": first.id + step, "made_at": first.made_at + timedelta(microseconds=step), "summary": text}
        for step, text in enumerate(summaries, start=1)
    ]
    if later:
        connection.execute(changes.insert(), later)
    ids = range(first.id, first.id + len(decisions))
    rows = [
        decision | {"change_id": change_id, "event_id": event.id}
        for change_id, (event, decision, _) in zip(ids, decisions, strict=True)
    ]
    connection.execute(reviews.insert(), rows)
    return ids


def add_retraction(connection: sa.Connection, subject: Revision | ModelVersion, reason: str, change_id: int) -> None:
    link = "revision_id" if isinstance(subject, Revision) else "model_version_id"
    connection.execute(retractions.insert().values({"change_id": change_id, link: subject.id, "reason": reason}))
