"""Review --from: record the decisions in a filled-in table, all of them or none."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.changes import user_name
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.errors import GwcatdbError, InputError, RefusedError
from gwcatdb.domain.prose import command, counted, listed
from gwcatdb.domain.records import Event
from gwcatdb.domain.result import Result
from gwcatdb.domain.reviews import decider
from gwcatdb.domain.rows import Record, Rows, grouped
from gwcatdb.files import HeldTable
from gwcatdb.jobs.find import find_event
from gwcatdb.jobs.review import checked_decision, store_decision
from gwcatdb.readers import read_event_rows
from gwcatdb.readers.columns import trimmed
from gwcatdb.results.history import review_records
from gwcatdb.text import ascii_escaped, one_line

log = logging.getLogger(__name__)

_COLUMNS = ("event", "status", "was", "note", "by", "is_public", "change")
_MOST_SHOWN = 20


@dataclass(frozen=True, repr=False)
class Reviews(Result):
    """What a table of decisions changed. `rows` has each that was recorded, with the status that it `was`."""

    rows: pd.DataFrame
    n_unchanged: int

    def __str__(self) -> str:
        records = Rows.from_frame(self.rows).records()
        lines = [
            f"  {each['event']}: {each['status']}" + f" (was {each['was']})" * bool(each["was"])
            for each in records[:_MOST_SHOWN]
        ]
        lines += [f"  ... and {len(records) - _MOST_SHOWN:,} more"] * (len(records) > _MOST_SHOWN)
        n_public = sum(bool(each["note"] and each["is_public"]) for each in records)
        lines += [f"Reports and freezes will show {counted(n_public, 'note')} of these."] * bool(n_public)
        return "\n".join([f"Recorded {counted(len(records), 'decision')}. Unchanged: {self.n_unchanged:,}.", *lines])


@dataclass(frozen=True)
class _Entry:
    """A row with a decision. `cells` has the table's own columns, and `decision` what they say, with no name added."""

    where: str
    event: Event
    cells: Record
    decision: Record

    def exported(self, reviews: Sequence[Record]) -> Record | None:
        """The review that the row showed when it was exported. A table that does not say is taken to be fresh."""
        if "review_change" not in self.cells:
            return reviews[-1] if reviews else None
        return next((each for each in reviews if each["change"] == self.cells["review_change"]), None)

    def says(self, review: Record | None) -> bool:
        """An empty note or name says nothing, so a copy without the private ones takes none away."""
        return review is not None and (
            self.decision["status"] == review["status"]
            and (not self.decision["note"] or _is_same_text(self.decision["note"], review["note"]))
            and (not self.decision["decided_by"] or _is_same_text(self.decision["decided_by"], decider(review)))
        )


def review_sheet(database: Database, source: Path | HeldTable, by: str | None, is_public: bool) -> Reviews:
    rows = Rows.from_frame(read_event_rows(source, "reviews").frame).records()
    with database.reading() as connection:
        entries = [_entry(connection, row) for row in rows if row["review"] or row.get("review_note")]
    if cleared := [row["row"] for row in rows if row.get("review_change") and not row["review"]]:
        log.warning("A decision cannot be removed, only replaced. These rows were left: %s.", listed(cleared, most=10))
    by_event: dict[int, list[_Entry]] = {}
    for entry in entries:
        by_event.setdefault(entry.event.id, []).append(entry)
    recorded = []
    with database.writing() as connection:
        stored = grouped(review_records(connection, load_registry(connection), by_event))
        for event_id, own in by_event.items():
            reviews, event = stored.get(event_id, []), own[0].event
            if decision := _new_decision(own, reviews, by, is_public):
                stamp = {"change": store_decision(connection, event, decision), "event": event.name}
                was = {"was": reviews[-1]["status"] if reviews else None}
                recorded.append(decision | stamp | was | {"by": decider(decision | {"user": user_name()})})
    return Reviews(Rows.from_records(_COLUMNS, recorded).to_frame(), len(by_event) - len(recorded))


def _entry(connection: sa.Connection, row: Record) -> _Entry:
    where = f"{row['file']}, row {row['row']}"
    try:
        if not row["review"]:
            raise InputError("There is a note, but no decision. Fill in the column review.")
        decision = checked_decision(row["review"], row.get("review_note"), row.get("review_by"), is_public=False)
        return _Entry(where, find_event(connection, row["name"] or row["gps_time"]), row, decision)
    except GwcatdbError as error:
        raise InputError(f"{where}: {error} Nothing was recorded.") from None


def _new_decision(
    entries: Sequence[_Entry], reviews: Sequence[Record], by: str | None, is_public: bool
) -> Record | None:
    """What an event's rows add to its reviews. It has a row in each release, of which one may have been filled in."""
    latest, event = reviews[-1] if reviews else None, entries[0].event
    edited = [each for each in entries if not each.says(each.exported(reviews))]
    if other := next((each for each in edited if each.decision != edited[0].decision), None):
        raise InputError(f"{edited[0].where} and {other.where} differ on {event.name}. Make them agree.")
    if not edited and latest and not entries[0].says(latest):
        log.warning("%s is as it was exported, so its newer decision stands: %s.", event.name, latest["status"])
    if not edited:
        return None
    entry, exported = edited[0], edited[0].exported(reviews)
    note, named = entry.decision["note"], entry.decision["decided_by"]
    # A name that was left in the row is that of the earlier decision.
    if exported and _is_same_text(named, decider(exported)):
        named = None
    decision = checked_decision(entry.decision["status"], note, named or by, is_public)
    if replace(entry, decision=decision | {"decided_by": named}).says(latest):
        return None
    if exported and note and _is_same_text(note, exported["note"]):
        decision |= {"note": exported["note"], "is_public": _is_public_now(note, reviews)}
    if latest and latest is not exported and decider(latest) != decider(decision | {"user": user_name()}):
        raise RefusedError(
            f"{entry.where} says {decision['status']}, but since the export {decider(latest)} has decided on "
            f"{event.name}: {latest['status']}. Nothing was recorded. Empty the row's review, or overrule that "
            f"first:\n  {command('review', event.name, '--status', decision['status'])}"
        )
    return decision


def _is_public_now(note: str, reviews: Sequence[Record]) -> bool:
    """A note that was made private after the export stays so."""
    return bool(next(each for each in reversed(reviews) if _is_same_text(note, each["note"]))["is_public"])


def _is_same_text(cell: str | None, stored: str | None) -> bool:
    """But for what a round trip through a file does to spaces, quotes and accents."""
    first, second = (" ".join(ascii_escaped(trimmed(one_line(text or "")) or "").split()) for text in (cell, stored))
    return first == second
