"""Review: record an editor's decision on an event. Nothing here loads pandas."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from gwcatdb.candidates.find import find_event
from gwcatdb.candidates.reviews import review_records
from gwcatdb.db.changes import log_change, user_name
from gwcatdb.db.database import Database
from gwcatdb.db.decisions import add_review
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.records import Event
from gwcatdb.domain.result import Result
from gwcatdb.domain.reviews import decider, review_status
from gwcatdb.domain.rows import Record
from gwcatdb.text import checked_text, one_line


@dataclass(frozen=True, repr=False)
class Review(Result):
    """A decision on an event, which `user` recorded and `by` made.

    `recorded_at` is in UTC. `is_new` is false where the event's latest review already said this.
    """

    event: str
    status: str
    note: str | None
    user: str
    by: str
    recorded_at: datetime
    change: int
    is_new: bool
    is_public: bool

    def __str__(self) -> str:
        reach = "Reports and freezes will show the note." if self.is_public else "The note is private."
        return (
            f"{self.event}: {self.status}, {f'decided by {self.by} and ' if self.by != self.user else ''}"
            f"{'recorded' if self.is_new else 'already recorded'} by {self.user} at "
            f"{self.recorded_at:%Y-%m-%d %H:%M:%S} UTC (change {self.change}).{f' {reach}' if self.note else ''}"
        )


def review(
    database: Database, reference: str | float, status: str, note: str | None, by: str | None, is_public: bool
) -> Review:
    """Record a decision on an event, unless it repeats the latest.

    The latest decision stands, and the earlier ones stay in the history.
    """
    decision = checked_decision(status, note, by, is_public)
    with database.reading() as connection:
        event = find_event(connection, reference)
    with database.writing() as connection:
        earlier = review_records(connection, load_registry(connection), [event.id])[-1:]
        if is_new := not any((decision | {"user": user_name()}).items() <= each.items() for each in earlier):
            store_decision(connection, event, decision)
        latest = review_records(connection, load_registry(connection), [event.id])[-1]
    stamp = {name: latest[name] for name in ("status", "note", "user", "recorded_at", "change", "is_public")}
    return Review(event=event.name, by=decider(latest), is_new=is_new, **stamp)


def checked_decision(status: str, note: str | None, by: str | None, is_public: bool) -> Record:
    return {
        "status": review_status(status),
        "note": checked_text("note", note or "") or None,
        "decided_by": checked_decider(by),
        "is_public": bool(is_public),
    }


def checked_decider(by: str | None) -> str | None:
    return one_line(checked_text("name of who decided", by or "")) or None


def store_decision(connection: sa.Connection, event: Event, decision: Record) -> int:
    by = f", decided by {decision['decided_by']}" if decision["decided_by"] else ""
    change_id = log_change(connection, "review", f"{event.name}: {decision['status']}{by}")
    add_review(connection, event, decision, change_id)
    return change_id
