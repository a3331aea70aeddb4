"""gwcatdb's own exports, given back to it: the view `event_triggers`, and an event's `history`."""

from dataclasses import replace

import pandas as pd

from gwcatdb.readers.columns import FileColumn, Table
from gwcatdb.readers.headers import understand
from gwcatdb.readers.numbers import flags
from gwcatdb.readers.request import Reading
from gwcatdb.readers.searches import squashed

#: As `history` has it, and the tables of a report, which may put it in brackets after a release.
_SIMULATED = r"(?:.*\()?simulated(?: mock)?\)?"
_MOCK = r"(?:.*\()?mock\)?"


def trigger_rows(table: Table) -> tuple[Table, int]:
    """The table without a history's scores, reviews and the like, and the number of those."""
    named = _named(table)
    if not named.keys() >= {"kind", "change", "recordedat"}:
        return table, 0
    is_trigger = named["kind"].text().eq("trigger")
    # Most of its columns are for those others.
    kept = [column for column in table if understand(column.name) or column.cells[is_trigger].notna().any()]
    return [column.only(is_trigger) for column in kept], int((~is_trigger).sum())


def mark_columns(table: Table) -> dict[str, FileColumn]:
    """The columns that say what kind of release the rows came from. Other tables have a `data` of their own."""
    marks = {key: column for key, column in _named(table).items() if key in ("ismock", "data")}
    if "data" in marks and not marks["data"].text().str.fullmatch(f"real|{_MOCK}|{_SIMULATED}", case=False).any():
        del marks["data"]
    return marks


def is_export(table: Table) -> bool:
    """Whether its names are those that a database showed, and not those that the triggers came with."""
    return _named(table).keys() >= {"event", "release", "revision", "isloudest"}


def with_marks(reading: Reading, marks: dict[str, FileColumn]) -> Reading:
    """The reading, marked as simulated or as a mock's where these columns say so.

    A mock's triggers are marked as GraceDB's test events are, so that they enter no real release.
    """
    are_mock = [flags(marks["ismock"]).eq(1)] if "ismock" in marks else []
    if "data" in marks:
        kinds = marks["data"].text()
        are_mock.append(kinds.str.fullmatch(_MOCK, case=False))
        if kinds.str.fullmatch(_SIMULATED, case=False).any():
            reading = replace(reading, is_simulated=True)
    if reading.triggers is None or not are_mock:
        return reading
    is_mock = reading.triggers["row"].map(pd.concat(are_mock, axis=1).any(axis=1))
    return replace(reading, triggers=reading.triggers.assign(is_test=is_mock | reading.triggers.get("is_test", False)))


def _named(table: Table) -> dict[str, FileColumn]:
    return {squashed(column.name): column for column in table}
