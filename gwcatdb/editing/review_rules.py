"""What `review` and a sheet share: whose decision stands, who may replace it, and how a note is added to it."""

from collections.abc import Sequence

from gwcatdb.db.changes import user_name
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import Event
from gwcatdb.domain.reviews import decider
from gwcatdb.domain.rows import Record

#: Between a note, and one that was added to it.
JOINT = " | "


def deciding_position(reviews: Sequence[Record]) -> int:
    """Which of an event's reviews made the decision that stands. Any later ones only changed its note."""
    said = [(review["status"], decider(review)) for review in reviews]
    return max(position for position, each in enumerate(said) if not position or each != said[position - 1])


def is_anothers(review: Record, by: str | None) -> bool:
    """Whether someone else made this decision than `by` or, with no name, than the login."""
    return decider(review) != (by or user_name())


def kept_decision(review: Record) -> Record:
    """A review's decision, to be stored again with another note. It stays that of whoever made it."""
    return {"status": review["status"], "decided_by": decider(review) if is_anothers(review, None) else None}


def overruling_refused(cause: str, event: Event, decision: Record) -> RefusedError:
    line = f"{review_command(event, decision)} --overrule"
    return RefusedError(f"{cause} Nothing was recorded. To replace that decision:\n  {line}")


def review_command(event: Event, decision: Record) -> str:
    words = ["review", event.name, "--status", decision["status"]]
    words += ["--note", decision["note"]] if decision.get("note") else []
    words += ["--public"] if decision.get("is_public") else []
    words += ["--by", decision["decided_by"]] if decision["decided_by"] else []
    return command(*words)
