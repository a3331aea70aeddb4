"""An editor's decision on an event."""

import re

from gwcatdb.domain.rows import Record
from gwcatdb.domain.settings import choice

ACCEPTED, REJECTED = "accepted", "rejected"
REVIEW_STATUSES = (ACCEPTED, REJECTED, "follow-up")
ABOUT_THE_EVENT = "A decision is on the event itself, and not on how a model ranks it."


def review_status(text: str) -> str:
    return choice("review status", re.sub(r"(?i)^follow[ _]?up$", "follow-up", text.strip()), REVIEW_STATUSES)


def left_out_as(review: str | None, superevent_status: str | None) -> str | None:
    """Why a candidate is in no catalogue, list or selection: "rejected", "retracted" in GraceDB, or None.

    Acceptance overrules a candidate's figures, and not a retraction. The views repeat this rule in SQL.
    """
    return REJECTED if review == REJECTED else superevent_status


def decider(review: Record) -> str:
    """Whoever was named as having decided, or else whoever recorded it."""
    return str(review["decided_by"] or review["user"])
