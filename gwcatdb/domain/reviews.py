"""An editor's decision on an event."""

import re

from gwcatdb.domain.rows import Record
from gwcatdb.domain.settings import choice

REVIEW_STATUSES = ("accepted", "rejected", "follow-up")
ABOUT_THE_EVENT = "A decision is on the event itself, and not on how a model ranks it."


def review_status(text: str) -> str:
    return choice("review status", re.sub(r"(?i)^follow[ _]?up$", "follow-up", text.strip()), REVIEW_STATUSES)


def decider(review: Record) -> str:
    """Whoever was named as having decided, or else whoever recorded it."""
    return str(review["decided_by"] or review["user"])
