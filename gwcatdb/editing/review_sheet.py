"""Review --from: record the decisions in a filled-in table, all of them or none."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gwcatdb.candidates.find import REACH_S, event_finder
from gwcatdb.candidates.reviews import review_records
from gwcatdb.db.changes import user_name
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.errors import GwcatdbError, InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Event
from gwcatdb.domain.result import Result
from gwcatdb.domain.reviews import decider
from gwcatdb.domain.rows import Record, Rows, grouped
from gwcatdb.editing.review import EFFECTS, checked_decider, checked_decision, store_decisions
from gwcatdb.editing.review_rows import FilledRow, Remarks, new_decision
from gwcatdb.files import HeldTable
from gwcatdb.readers import read_event_rows
from gwcatdb.text import printable

log = logging.getLogger(__name__)

_COLUMNS = ("event", "status", "was", "note", "by", "is_public", "change")
_MOST_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Reviews(Result):
    """What a table of decisions changed. `rows` has each that was recorded, with the status that it `was`."""

    rows: pd.DataFrame
    n_unchanged: int

    def __str__(self) -> str:
        return self._text(_MOST_SHOWN)

    def account(self) -> str:
        return self._text(len(self.rows))

    def _text(self, most_shown: int) -> str:
        """More decisions than `most_shown` are counted, and so are more public notes."""
        lines = [f"Recorded {counted(len(self.rows), 'decision')}. Unchanged: {self.n_unchanged:,}."]
        counts, public = self.rows["status"].value_counts(), self.rows[self.rows["is_public"].astype(bool)]
        if len(self.rows) <= most_shown:
            for event, status, was in Rows.from_frame(self.rows[["event", "status", "was"]]).values:
                lines.append(f"  {event}: {status}" + (f" (was {was})" if was else ""))
            lines += [effect for status, effect in EFFECTS.items() if status in counts]
        else:
            lines += [f"  {counts[each]:,} {each}. {effect}" for each, effect in EFFECTS.items() if each in counts]
        if len(public) > most_shown:
            lines.append(f"Reports and freezes will show {len(public):,} of the notes. `export` has those too.")
        elif len(public):
            lines.append("Reports and freezes will show these notes, and no other of them:")
            lines += [f"  {event}: {printable(note)}" for event, note in public[["event", "note"]].to_numpy()]
        return "\n".join(lines)


def review_sheet(
    database: Database, source: Path | HeldTable, by: str | None, is_public: bool, overrule: bool
) -> Reviews:
    records, by = Rows.from_frame(read_event_rows(source, "reviews").frame).records(), checked_decider(by)
    filled = [each for each in records if each["review"] or each.get("review_note")]
    with database.reading() as connection:
        find = event_finder(connection, (each["name"] for each in filled if each["name"]))
        rows = [_filled(find, each) for each in filled]
    if cleared := [each["row"] for each in records if each.get("review_number") and not each["review"]]:
        log.warning("A decision cannot be removed, only replaced. These rows were left: %s.", listed(cleared, most=10))
    by_event: dict[int, list[FilledRow]] = {}
    for row in rows:
        by_event.setdefault(row.event.id, []).append(row)
    decisions, remarks = [], Remarks()
    with database.writing() as connection:
        stored = grouped(review_records(connection, load_registry(connection), by_event))
        for event_id, own in by_event.items():
            if decision := new_decision(own, stored.get(event_id, []), by, is_public, overrule, remarks):
                decisions.append((own[0].event, decision))
        changes = store_decisions(connection, decisions)
    remarks.log()
    recorded, user = [], user_name()
    for (event, decision), change in zip(decisions, changes, strict=True):
        was = stored[event.id][-1]["status"] if event.id in stored else None
        stamp = {"change": change, "event": event.name, "was": was, "by": decider(decision | {"user": user})}
        recorded.append(decision | stamp)
    return Reviews(Rows.from_records(_COLUMNS, recorded).to_frame(), len(by_event) - len(recorded))


def _filled(find: Callable[[str | float], Event], cells: Record) -> FilledRow:
    where, gps_time, flag = f"{cells['file']}, row {cells['row']}", cells["gps_time"], cells.get("review_is_public")
    try:
        if not cells["review"]:
            raise InputError("There is a note, but no decision. Fill in the column review.")
        said = checked_decision(cells["review"], cells.get("review_note"), cells.get("review_by"), is_public=False)
        event = find(cells["name"] or gps_time)
        if gps_time is not None and abs(gps_time - event.gps_time) > REACH_S:
            raise InputError(
                f"The time is {gps_time:.3f}, but {event.name} is at {event.gps_time:.3f}. "
                "Check that the columns are in step, or remove gps_time."
            )
    except GwcatdbError as error:
        raise InputError(f"{where}: {error} Nothing was recorded.") from None
    number = max(0, int(cells["review_number"] or 0)) if "review_number" in cells else None
    is_public = None if flag is None else bool(flag)
    return FilledRow(
        where,
        event,
        said["status"],
        said["note"],
        said["decided_by"],
        is_public,
        number,
        "review_note" in cells,
        bool(cells.get("is_private_export")),
    )
