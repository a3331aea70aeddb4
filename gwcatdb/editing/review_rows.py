"""What a row of a filled-in table adds to its event's reviews, which may have moved on since the export."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from gwcatdb.db.changes import user_name
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Event
from gwcatdb.domain.reviews import decider
from gwcatdb.domain.rows import Record
from gwcatdb.editing.review_rules import JOINT, deciding_position, is_anothers, kept_decision, overruling_refused
from gwcatdb.readers.columns import trimmed
from gwcatdb.text import ascii_escaped, one_line

log = logging.getLogger(__name__)

_MOST_NAMED = 5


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
    has_note_column: bool
    is_private_export: bool

    def says(self, review: Record | None) -> bool:
        """Whether the row says nothing that this review does not."""
        return review is not None and (
            self.status == review["status"]
            and (not self.note or _is_same_text(self.note, review["note"]))
            and (not self.by or _is_same_text(self.by, decider(review)))
            and (self.public_flag(review) is None or not review["note"])
        )

    def seen(self, reviews: Sequence[Record]) -> Sequence[Record]:
        """The reviews that whoever filled in the row can have known of."""
        return reviews[: self.number]

    def shown_note(self, exported: Record | None) -> str | None:
        """The note that the row is known to have had, when it was exported with this review."""
        if exported is None or self.number is None or not self.has_note_column:
            return None
        return exported["note"] if exported["is_public"] or self.is_private_export else None

    def public_flag(self, exported: Record | None) -> bool | None:
        """`is_public` where it was set, and not just exported. Beside an empty cell, it publishes nothing."""
        old_note = exported["note"] if exported else None
        if exported and old_note and self.is_public == exported["is_public"]:
            return None
        if not self.note and (self.is_public or not old_note):
            return None
        return self.is_public


@dataclass(frozen=True)
class _Edit:
    """What a row changes of the review that it was exported with. None is for what it leaves."""

    status: str
    note: str | None
    by: str | None
    is_public: bool | None
    emptied_note: str | None


class Remarks:
    """What the editor should know of some rows. Each is said once, however many events it holds for."""

    def __init__(self) -> None:
        self._events: dict[str, list[str]] = {}

    def add(self, remark: str, event: Event) -> None:
        """`remark` has {} for the event's name."""
        self._events.setdefault(remark, []).append(event.name)

    def log(self) -> None:
        for remark, (first, *others) in self._events.items():
            too = f" The same goes for {listed(others, most=_MOST_NAMED)}." if others else ""
            log.warning("%s%s", remark.format(first), too)
            if len(others) > _MOST_NAMED:
                log.debug("The rest are %s.", listed(others[_MOST_NAMED:]))


def new_decision(
    rows: Sequence[FilledRow],
    reviews: Sequence[Record],
    by: str | None,
    is_public: bool,
    overrule: bool,
    remarks: Remarks,
) -> Record | None:
    """The decision that one event's rows add to its reviews, or None if they add none.

    An event has a row in each of its releases, of which one may have been filled in. `reviews` are oldest first.
    """
    edited = [row for row in rows if not row.says(_last(row.seen(reviews)))]
    edits = [_edit(row, _last(row.seen(reviews))) for row in edited]
    for other in (row for row, each in zip(edited, edits, strict=True) if each != edits[0]):
        raise InputError(f"{edited[0].where} and {other.where} differ on {other.event.name}. Make them agree.")
    row = (edited or rows)[0]
    newer = reviews[len(row.seen(reviews)) :]
    if not edited or any(_repeats(edits[0], each) for each in newer):
        _note_what_stands(row, reviews[-1], remarks)
        return None
    edit = edits[0]
    decision = _decision(row, edit, reviews, by, overrule)
    if edit.note is None:
        note, is_public = _old_note(row, edit, reviews)
    elif newer and _holds(newer[-1], edit.note):
        # The table was given before, and has been edited again. A joined note holds words that it did not show.
        note, is_public = newer[-1]["note"], newer[-1]["is_public"]
        if edit.is_public is not None and _is_same_text(edit.note, note):
            is_public = edit.is_public
    else:
        is_ours = not reviews or not is_anothers(reviews[-1], edit.by or by)
        note, is_public = _new_note(row, edit.note, edit.is_public, reviews, is_public, is_ours, remarks)
    decision |= {"note": note, "is_public": bool(is_public and note)}
    # A row that only agrees with someone else's decision adds nothing to it.
    is_repeat = any(decision.items() <= (latest | kept_decision(latest)).items() for latest in reviews[-1:])
    return None if is_repeat else decision


def _edit(row: FilledRow, exported: Record | None) -> _Edit:
    note, by, is_public = row.note, row.by, row.public_flag(exported)
    if exported and _is_same_text(note, exported["note"]):
        note = None
    # A name that was left as it was exported belongs to the earlier decision.
    if exported and row.number is not None and _is_same_text(by, decider(exported)):
        by = None
    # An empty cell may only be hiding a private note, but a public one was there to see.
    is_emptied = exported and exported["is_public"] and not row.note and is_public is None
    return _Edit(row.status, note, by, is_public, row.shown_note(exported) if is_emptied else None)


def _old_note(row: FilledRow, edit: _Edit, reviews: Sequence[Record]) -> tuple[str | None, bool]:
    """The note that goes on to a decision for which none was typed, and whether it is public."""
    exported, latest = _last(row.seen(reviews)), _last(reviews)
    if exported and latest and edit.is_public is not None:
        if latest["note"] not in (None, exported["note"]):
            raise RefusedError(
                f"{row.where} sets review_is_public, but {row.event.name} has had another note since the export. "
                "Nothing was recorded. Export the release again with --private, and set it there."
            )
        return exported["note"], edit.is_public
    if latest is None or latest["note"] == edit.emptied_note:
        return None, False
    # The public reason for one decision would be published as that for another, unless the row repeats it.
    if latest["is_public"] and edit.status != latest["status"] and not _is_same_text(row.note, latest["note"]):
        return None, False
    return latest["note"], latest["is_public"]


def _new_note(
    row: FilledRow,
    typed: str,
    flag: bool | None,
    reviews: Sequence[Record],
    is_public: bool,
    is_ours: bool,
    remarks: Remarks,
) -> tuple[str, bool]:
    """The note to store for one that was typed, and whether it is public. `is_ours` is of the decision that stands."""
    exported, latest = _last(row.seen(reviews)), _last(reviews)
    standing = latest["note"] if latest else None
    since = reviews[max(0, len(row.seen(reviews)) - 1) :]
    private = {each["note"] for each in since if each["note"] and not each["is_public"]}
    is_hidden = (row.number is not None or not is_ours) and standing in private and standing != row.shown_note(exported)
    if standing and is_hidden and not typed.startswith(standing):
        remarks.add(
            "{} has a private note that the table did not show. Yours was added to it, and both are private. "
            "To edit them, export with --private.",
            row.event,
        )
        return f"{standing}{JOINT}{typed}", False
    if flag is not None:
        return typed, flag
    # An edited note may still hold the private words.
    return typed, is_public and not private


def _holds(review: Record, typed: str) -> bool:
    """Whether the review's note is this one, or had this one added to it."""
    return _is_same_text(typed, review["note"]) or (review["note"] or "").endswith(JOINT + typed)


def _repeats(edit: _Edit, review: Record) -> bool:
    """Whether this review already holds the edit, as it does when a table is given twice."""
    was_added = edit.note is not None and not _is_same_text(edit.note, review["note"])
    return (
        edit.status == review["status"]
        and (edit.note is None or _holds(review, edit.note))
        and (edit.by is None or _is_same_text(edit.by, decider(review)))
        and (edit.is_public in (None, review["is_public"]) or was_added)
    )


def _note_what_stands(row: FilledRow, latest: Record, remarks: Remarks) -> None:
    if row.status != latest["status"]:
        remarks.add(f"{{}} has a newer decision than the table's, which stands: {latest['status']}.", row.event)
    elif row.number and row.has_note_column and not row.note and latest["note"] and latest["is_public"]:
        remarks.add(
            "The note on {} stays public. To take it back, export with --private and set review_is_public to false.",
            row.event,
        )


def _decision(row: FilledRow, edit: _Edit, reviews: Sequence[Record], by: str | None, overrule: bool) -> Record:
    """The status, and who decided. Without `overrule`, another's decision is replaced only by a row that showed it."""
    ours = {"status": edit.status, "decided_by": edit.by or by}
    if not reviews:
        return ours
    position = deciding_position(reviews)
    standing, is_shown = reviews[position], row.number is not None and position < row.number
    is_theirs = is_anothers(standing, ours["decided_by"])
    if edit.status == standing["status"] and is_theirs and not (edit.by and (is_shown or overrule)):
        return kept_decision(standing)
    if overrule or is_shown:
        return ours
    # Colleagues who decide under one name can still hold stale copies.
    if row.number is not None and (is_theirs or standing["user"] != user_name()):
        cause = f"since the export {decider(standing)} has decided"
    elif is_theirs:
        cause = f"{decider(standing)} has decided"
    elif row.number is None and edit.status != standing["status"] and any(map(row.says, reviews)):
        cause = f"the table may be stale: that was decided before, and then {decider(standing)} decided"
    else:
        return ours
    raise overruling_refused(
        f"{row.where} says {row.status}, but {cause} on {row.event.name}: {standing['status']}. Empty its review to "
        "leave that, or give --overrule to let every row stand.",
        row.event,
        ours,
    )


def _last(reviews: Sequence[Record]) -> Record | None:
    return reviews[-1] if reviews else None


def _is_same_text(cell: str | None, stored: str | None) -> bool:
    """Whether a cell holds the stored text, but for what a round trip through a file does.

    That can change spaces and quotes, and a character that the file cannot hold.
    """
    found, expected = _plain(cell or ""), _plain(stored or "")
    if found == expected or expected.isascii():
        return found == expected
    pattern = (
        re.escape(each) if each.isascii() else rf"(?:{each}|{re.escape(ascii_escaped(each))}|\?)" for each in expected
    )
    return bool(re.fullmatch("".join(pattern), found))


def _plain(text: str) -> str:
    # A note may be a word, such as "None", that would leave any other cell empty.
    text = trimmed(one_line(text)) or text
    return " ".join(unicodedata.normalize("NFC", text).split())
