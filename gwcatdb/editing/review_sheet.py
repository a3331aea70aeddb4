"""Review --from: record the decisions in a filled-in table, all of them or none."""

import logging
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.find import REACH_S, find_event
from gwcatdb.candidates.reviews import review_records
from gwcatdb.db.changes import user_name
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.errors import GwcatdbError, InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.result import Result
from gwcatdb.domain.reviews import decider
from gwcatdb.domain.rows import Record, Rows, grouped
from gwcatdb.editing.review import EFFECTS, checked_decider, checked_decision, store_decision
from gwcatdb.editing.review_rows import FilledRow, new_decision
from gwcatdb.files import HeldTable
from gwcatdb.readers import read_event_rows
from gwcatdb.text import printable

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
        public = [each for each in records if each["is_public"]]
        lines = [
            f"  {each['event']}: {each['status']}" + (f" (was {each['was']})" if each["was"] else "")
            for each in records[:_MOST_SHOWN]
        ]
        if len(records) > _MOST_SHOWN:
            lines.append(f"  ... and {len(records) - _MOST_SHOWN:,} more")
        lines += [effect for status, effect in EFFECTS.items() if status in set(self.rows["status"])]
        if public:
            lines.append("Reports and freezes will show these notes, and no other of them:")
        lines += [f"  {each['event']}: {printable(each['note'])}" for each in public]
        return "\n".join([f"Recorded {counted(len(records), 'decision')}. Unchanged: {self.n_unchanged:,}.", *lines])


def review_sheet(
    database: Database, source: Path | HeldTable, by: str | None, is_public: bool, overrule: bool
) -> Reviews:
    records, by = Rows.from_frame(read_event_rows(source, "reviews").frame).records(), checked_decider(by)
    with database.reading() as connection:
        rows = [_filled(connection, each) for each in records if each["review"] or each.get("review_note")]
    if cleared := [each["row"] for each in records if each.get("review_number") and not each["review"]]:
        log.warning("A decision cannot be removed, only replaced. These rows were left: %s.", listed(cleared, most=10))
    by_event: dict[int, list[FilledRow]] = {}
    for row in rows:
        by_event.setdefault(row.event.id, []).append(row)
    recorded = []
    with database.writing() as connection:
        stored = grouped(review_records(connection, load_registry(connection), by_event))
        for event_id, own in by_event.items():
            reviews, event = stored.get(event_id, []), own[0].event
            if decision := new_decision(own, reviews, by, is_public, overrule):
                stamp = {"change": store_decision(connection, event, decision), "event": event.name}
                was = {"was": reviews[-1]["status"] if reviews else None}
                recorded.append(decision | stamp | was | {"by": decider(decision | {"user": user_name()})})
    return Reviews(Rows.from_records(_COLUMNS, recorded).to_frame(), len(by_event) - len(recorded))


def _filled(connection: sa.Connection, cells: Record) -> FilledRow:
    where, gps_time, flag = f"{cells['file']}, row {cells['row']}", cells["gps_time"], cells.get("review_is_public")
    try:
        if not cells["review"]:
            raise InputError("There is a note, but no decision. Fill in the column review.")
        said = checked_decision(cells["review"], cells.get("review_note"), cells.get("review_by"), is_public=False)
        event = find_event(connection, cells["name"] or gps_time)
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
