"""The column of the other releases that list an event."""

from collections.abc import Sequence

from gwcatdb.output.table import Field, Record

ALSO_IN = Field("also_in", "Other releases that list the event, whatever their figures", heading="Also in")


def also_in_notes(records: Sequence[Record]) -> list[str]:
    note = "Also in: other releases that list the event, at any significance."
    return [note] if any(record["also_in"] for record in records) else []
