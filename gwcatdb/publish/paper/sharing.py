"""What a table says of the events that several of a report's releases have."""

from collections.abc import Sequence

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.prose import counted
from gwcatdb.output.table import Field, Record
from gwcatdb.publish.report import Report

ALSO_IN = Field("also_in", "Other releases that list the event, whatever their figures", heading="Also in")


def also_in_notes(records: Sequence[Record]) -> list[str]:
    note = "Also in: other releases that list the event, at any significance."
    return [note] if any(record["also_in"] for record in records) else []


def sharing_notes(report: Report, tables: Sequence[CandidateTable]) -> list[str]:
    """For the catalogue of some of the releases: how many of their events are in another's table."""
    shown = {row["event_id"] for row in report.catalogue(tables)}
    elsewhere = {row["event_id"] for table in tables for row in table.catalogue} - shown
    return [f"Left out, since another release gives the row: {counted(len(elsewhere), 'event')}."] if elsewhere else []
