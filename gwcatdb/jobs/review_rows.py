"""What a row of a filled-in table adds to its event's reviews, which may have moved on since the export."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from gwcatdb.db.changes import user_name
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import Event
from gwcatdb.domain.reviews import decider
from gwcatdb.domain.rows import Record
from gwcatdb.readers.columns import trimmed
from gwcatdb.text import ascii_escaped, one_line

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FilledRow:
    """A row with a decision. An empty cell says nothing, so a copy without the private columns takes nothing away.

    `number` is how many reviews its event had at the export, and is None for a table that does not say.
    """

    where: str
    event: Event
    status: str
    note: str | None
    by: str | None
    is_public: bool | None
    number: int | None

    def says(self, review: Record | None) -> bool:
        """Whether the row says nothing that this review does not."""
        return review is not None and (
            self.status == review["status"]
            and (not self.note or _is_same_text(self.note, review["note"]))
            and (not self.by or _is_same_text(self.by, decider(review)))
            and (self.is_public in (None, review["is_public"]) or not review["note"])
        )

    def seen(self, reviews: Sequence[Record]) -> Sequence[Record]:
        """The reviews that whoever filled in the row can have known of."""
        return reviews[: self.number]


def new_decision(
    rows: Sequence[FilledRow], reviews: Sequence[Record], by: str | None, is_public: bool
) -> Record | None:
    """The decision that one event's rows add to its reviews, or None if they add none.

    An event has a row in each of its releases, of which one may have been filled in. `reviews` are oldest first.
    """
    edited = [row for row in rows if not row.says(_last(row.seen(reviews)))]
    decisions = [_decision(row, reviews, by, is_public) for row in edited]
    for other in (row for row, each in zip(edited, decisions, strict=True) if each != decisions[0]):
        raise InputError(f"{edited[0].where} and {other.where} differ on {other.event.name}. Make them agree.")
    row = (edited or rows)[0]
    newer = reviews[len(row.seen(reviews)) :]
    if not edited or any(_repeats(decisions[0], row, each) for each in newer):
        _note_what_stands(row, reviews[-1])
        return None
    _refuse_overruling(row, decisions[0], reviews)
    return decisions[0]


def _decision(row: FilledRow, reviews: Sequence[Record], by: str | None, is_public: bool) -> Record:
    shown, note, named = _last(row.seen(reviews)), row.note, row.by
    old_note, was_public = (shown["note"], bool(shown["is_public"])) if shown and shown["note"] else (None, None)
    # A name or a flag that was left as it was exported belongs to the earlier decision.
    if shown and row.number is not None and named and _is_same_text(named, decider(shown)):
        named = None
    if old_note and (_is_same_text(note, old_note) if note else was_public and row.is_public is False):
        note, is_public = old_note, next(each["is_public"] for each in reversed(reviews) if each["note"] == old_note)
    elif was_public is False:
        # An edited note may still hold the private words.
        is_public = False
    if row.is_public is False or (row.is_public and not was_public):
        is_public = row.is_public
    return {"status": row.status, "note": note, "decided_by": named or by, "is_public": bool(is_public and note)}


def _repeats(decision: Record, row: FilledRow, review: Record) -> bool:
    """Whether this review already holds the row's decision, as it does when a table is given twice."""
    is_by_the_same = not row.by or decision["decided_by"] != row.by or _is_same_text(row.by, decider(review))
    is_as_public = row.is_public is None or decision["is_public"] == review["is_public"] or not decision["note"]
    has_the_note = not decision["note"] or _is_same_text(decision["note"], review["note"])
    return decision["status"] == review["status"] and has_the_note and is_by_the_same and is_as_public


def _note_what_stands(row: FilledRow, latest: Record) -> None:
    if row.status != latest["status"]:
        log.warning("%s has a newer decision than the table's, which stands: %s.", row.event.name, latest["status"])
    elif row.number and not row.note and latest["note"] and latest["is_public"]:
        log.warning("The note on %s stays public. To take it back, set its review_is_public to false.", row.event.name)


def _refuse_overruling(row: FilledRow, decision: Record, reviews: Sequence[Record]) -> None:
    if not (latest := _last(reviews)):
        return
    ours = user_name(), decider(decision | {"user": user_name()})
    if len(row.seen(reviews)) < len(reviews) and (latest["user"], decider(latest)) != ours:
        cause = f"since the export {decider(latest)} has decided"
    elif row.number is None and row.status != latest["status"] and any(map(row.says, reviews)):
        cause = f"the table may be stale: that was decided before, and then {decider(latest)} decided"
    else:
        return
    raise RefusedError(
        f"{row.where} says {row.status}, but {cause} on {row.event.name}: {latest['status']}. Nothing was recorded. "
        f"Empty its review, or overrule that first:\n  {command('review', row.event.name, '--status', row.status)}"
    )


def _last(reviews: Sequence[Record]) -> Record | None:
    return reviews[-1] if reviews else None


def _is_same_text(cell: str | None, stored: str | None) -> bool:
    """Whether a cell holds the stored text, but for what a round trip through a file does.

    That can change spaces and quotes, and a character that the file cannot hold.
    """
    found, expected = (
        " ".join(unicodedata.normalize("NFC", trimmed(one_line(text or "")) or "").split()) for text in (cell, stored)
    )
    pattern = (
        re.escape(each) if each.isascii() else rf"(?:{each}|{re.escape(ascii_escaped(each))}|\?)" for each in expected
    )
    return bool(re.fullmatch("".join(pattern), found))
