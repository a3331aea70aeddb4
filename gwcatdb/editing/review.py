"""Review: record an editor's decision on an event. Nothing here loads pandas."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from gwcatdb.candidates.find import find_event
from gwcatdb.candidates.reviews import review_records
from gwcatdb.db.changes import user_name
from gwcatdb.db.database import Database
from gwcatdb.db.decisions import add_reviews
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.records import Event
from gwcatdb.domain.result import Result
from gwcatdb.domain.reviews import ACCEPTED, REJECTED, decider, review_status
from gwcatdb.domain.rows import Record
from gwcatdb.editing.review_rules import JOINT, is_anothers, kept_decision, overruling_refused, review_command
from gwcatdb.text import checked_text, one_line

log = logging.getLogger(__name__)

EFFECTS = {
    ACCEPTED: "An accepted event is in the catalogue whatever its figures, unless GraceDB has retracted it.",
    REJECTED: "A rejected event is out of the catalogue, the lists and the selection.",
    "follow-up": "An event for follow-up goes by its figures.",
}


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
        return self._text("")

    def account(self) -> str:
        return self._text(f" at {self.recorded_at:%Y-%m-%d %H:%M:%S} UTC (change {self.change})")

    def _text(self, when: str) -> str:
        decided = f"decided by {self.by} and " if self.by != self.user else ""
        recorded = "recorded" if self.is_new else "already recorded"
        lines = [f"{self.event}: {self.status}, {decided}{recorded} by {self.user}{when}.", EFFECTS[self.status]]
        if self.note:
            lines.append("Reports and freezes will show the note." if self.is_public else "The note is private.")
        return "\n".join(lines)


def review(
    database: Database,
    reference: str | float,
    status: str | None,
    note: str | None,
    by: str | None,
    is_public: bool,
    overrule: bool,
) -> Review:
    """Record a decision on an event or, with no status, a note on the one that stands, unless it repeats the latest.

    The latest decision stands, and the earlier ones stay in the history.
    """
    said = checked_decision(status, note, by, is_public)
    if not said["status"] and not said["note"]:
        raise InputError("Give a --status to decide on the event, or a --note to add to the decision that stands.")
    with database.reading() as connection:
        event = find_event(connection, reference)
    with database.writing() as connection:
        reviews = review_records(connection, load_registry(connection), [event.id])
        if _is_only_a_note(event, said, reviews, overrule):
            kept = kept_decision(reviews[-1])
            notes = _notes_to_store(event, said["note"], said["is_public"], reviews)
            new = [kept | {"note": text, "is_public": is_shown} for text, is_shown in notes]
            summary = f"a note by {said['decided_by'] or user_name()}"
        else:
            is_repeat = any((said | {"user": user_name()}).items() <= each.items() for each in reviews[-1:])
            new, summary = [] if is_repeat else [said], None
            if reviews and reviews[-1]["note"] not in (None, said["note"]):
                where = "Reports still show it" if reviews[-1]["is_public"] else "`history` shows it"
                log.warning("The last note on %s went with the earlier decision. %s.", event.name, where)
        store_decisions(connection, ((event, decision) for decision in new), summary)
        latest = review_records(connection, load_registry(connection), [event.id])[-1]
    stamp = {name: latest[name] for name in ("status", "note", "user", "recorded_at", "change", "is_public")}
    return Review(event=event.name, by=decider(latest), is_new=bool(new), **stamp)


def _is_only_a_note(event: Event, said: Record, reviews: Sequence[Record], overrule: bool) -> bool:
    """Whether the decision that stands is left to whoever made it. To agree with someone else's takes nothing over."""
    if not said["status"]:
        if not reviews:
            line = review_command(event, said | {"status": "follow-up"})
            raise RefusedError(f"A note goes with a decision, and {event.name} has none. To keep it open:\n  {line}")
        return True
    if overrule or not reviews or not is_anothers(reviews[-1], said["decided_by"]):
        return False
    if said["status"] != (latest := reviews[-1])["status"]:
        raise overruling_refused(f"{decider(latest)} has decided on {event.name}: {latest['status']}.", event, said)
    return True


def _notes_to_store(
    event: Event, typed: str | None, is_public: bool, reviews: Sequence[Record]
) -> list[tuple[str | None, bool]]:
    """The notes that add this one to an event's, in order, each with whether it is public."""
    standing, is_standing_public = reviews[-1]["note"], reviews[-1]["is_public"]
    if not typed:
        return []
    if typed == standing:
        return [] if is_public == is_standing_public else [(typed, is_public)]
    if not is_public and {each["note"]: each["is_public"] for each in reviews}.get(typed):
        log.warning("That earlier note on %s is no longer public. The latest is as it was.", event.name)
        return [(typed, False), (standing, is_standing_public)]
    if not standing:
        return [(typed, is_public)]
    if is_standing_public:
        log.warning("The earlier note on %s stays in the reports' table of reviews.", event.name)
        # Joined, the earlier words could not be taken back by giving them again.
        if is_public:
            return [(typed, True)]
    elif is_public:
        log.warning("%s has a private note. Yours was added to it, and both are private.", event.name)
    return [] if standing.endswith(JOINT + typed) else [(f"{standing}{JOINT}{typed}", False)]


def checked_decision(status: str | None, note: str | None, by: str | None, is_public: bool) -> Record:
    return {
        "status": None if status is None else review_status(status),
        "note": checked_text("note", note or "") or None,
        "decided_by": checked_decider(by),
        "is_public": bool(is_public),
    }


def checked_decider(by: str | None) -> str | None:
    return one_line(checked_text("name of who decided", by or "")) or None


def store_decisions(
    connection: sa.Connection, decisions: Iterable[tuple[Event, Record]], summary: str | None = None
) -> range:
    """Store each decision on its event, and return the changes. The log says what was decided, or else `summary`."""

    def logged(event: Event, decision: Record) -> str:
        by = f", decided by {decision['decided_by']}" if decision["decided_by"] else ""
        return f"{event.name}: {summary or decision['status'] + by}"

    return add_reviews(connection, [(event, decision, logged(event, decision)) for event, decision in decisions])
