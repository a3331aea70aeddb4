"""The table of what editors have rejected or GraceDB has retracted, and is therefore in no other."""

from itertools import takewhile

from gwcatdb.candidates.published import telling_reviews
from gwcatdb.domain.columns import COLUMNS
from gwcatdb.domain.reviews import REJECTED
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.paper import fields
from gwcatdb.publish.paper.caveats import table_caveat
from gwcatdb.publish.report import Report


def rejected_table(report: Report) -> Table:
    records = [_record(report, row) for row in report.left_out]
    releases = fields.names(report, report.candidate_tables)
    title = f"Rejected or retracted candidates from {releases}"
    return Table(
        name="rejected",
        title=title,
        caption=f"{title}. They are in no catalogue, list or selection, whatever their figures.",
        caveat=table_caveat(report) if records else "",
        fields=[
            fields.CANDIDATE,
            fields.DATA,
            fields.best_far_field(),
            fields.printed_p_astro(report, COLUMNS["best_p_astro"], "Best"),
            fields.combined_p_astro_field(report),
            Field("would_be", "The catalogue and the lists that its figures put it in", heading="Would be"),
            Field("reason", "rejected by the editors, or retracted in GraceDB", heading="Reason"),
            Field("note", "The public notes on the rejection", heading="Note"),
            *(Field.of(COLUMNS[name]) for name in ("best_far_bound", "best_p_astro_bound", "combined_p_astro_bound")),
            fields.data_only(fields.REVIEW),
            *fields.ORIGIN,
        ],
        data=records,
        when_empty=f"No candidate of {releases} is rejected or retracted.",
    )


def _record(report: Report, row: Record) -> Record:
    table, key, reviews = row["table"], row["candidate_id"], telling_reviews(report.reviews.get(row["event_id"], ()))
    since_rejected = list(takewhile(lambda review: review["status"] == REJECTED, reversed(reviews)))[::-1]
    places = [*(["catalogue"] if key in table.likely_ids else []), *table.lists_by_figures.get(key, ())]
    return fields.paper_record(report, row) | {
        "would_be": ", ".join(places) or None,
        "reason": row["left_out"],
        "note": "; ".join(review["note"] for review in since_rejected if review["note"]) or None,
    }
