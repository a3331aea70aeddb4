"""The tables of reviews, of the selection at a stated false discovery rate, and of selection functions."""

from dataclasses import replace

from gwcatdb.analysis.selection.selection import Selection
from gwcatdb.analysis.sensitivity.tables import list_sentences, volumes_table
from gwcatdb.candidates.fields import TRAINED_ON, with_recipe
from gwcatdb.domain.columns import SCORE_COLUMNS, SEARCH_COLUMNS
from gwcatdb.domain.prose import counted
from gwcatdb.domain.reviews import ABOUT_THE_EVENT
from gwcatdb.domain.rounding import q_value_text
from gwcatdb.domain.rows import Rows
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.paper import fields
from gwcatdb.publish.paper.caveats import table_caveat
from gwcatdb.publish.report import Report


def reviews_table(report: Report) -> Table:
    records = [
        {**review, "candidate": review["event"], "date": f"{review['recorded_at']:%Y-%m-%d}"}
        for reviews in sorted(report.reviews.values(), key=lambda reviews: reviews[0]["event"])
        for review in reviews
    ]
    title = f"Reviews of candidates from {fields.names(report, report.candidate_tables)}"
    return Table(
        name="reviews",
        title=title,
        caption=f"{title}. {ABOUT_THE_EVENT} The last one stands, and none alters a score.",
        fields=[
            fields.CANDIDATE,
            Field("status", "Decision", heading="Decision"),
            Field("date", "Day of the decision, in UTC", heading="Date"),
            Field("note", "Reason given, where it is public", heading="Note"),
        ],
        data=records,
        when_empty="No candidate has been reviewed.",
    )


def selection_table(report: Report) -> Table:
    fdr = report.options.fdr or 0
    event_ids = {key: value for each in report.candidate_tables for key, value in each.facts["event_id"].items()}
    records = [
        {
            **row,
            "candidate": row["event"],
            "event_id": event_ids[row["candidate_id"]],
            "review": report.review_status(event_ids[row["candidate_id"]]),
            "printed_release": report.name_of(each.run.revision),
            "release": each.run.revision.release,
            "revision": each.run.revision.number,
            "model": with_recipe(each.run.version),
            "trained_on": each.run.version.trained_on,
            "printed_q_value": q_value_text(row["q_value"], fdr),
        }
        for each in report.selections.values()
        for row in Rows.from_frame(each.rows).records()
    ]
    rate = f"a false discovery rate of {100 * fdr:g}%"
    title = f"Candidates from {fields.names(report, report.candidate_tables)} selected at {rate}"
    notes = [_selection_note(report, each) for each in report.selections.values()]
    is_flagged = any(record["outlier_reason"] for record in records)
    shows_confidence = any(record["confidence"] is not None for record in records)
    return Table(
        name="selection",
        title=title,
        caption=join(f"{title}.", Latex("The $q$-value is the lowest rate at which a candidate is selected.")),
        caveat=table_caveat(report, shows_confidence=shows_confidence),
        fields=_selection_fields(report),
        data=records,
        notes=[*notes, Latex(r"$^\ddagger$Far outside the training data.")] if is_flagged else notes,
        when_empty=join(
            f"No candidate is selected at {rate}.",
            *(note for note, each in zip(notes, report.selections.values(), strict=True) if not each.livetime_days),
        ),
    )


def sensitivity_tables(report: Report) -> list[Table]:
    """One for each stored selection function, with the decisions as they stand now."""
    facts, tables = {each.revision.id: each.facts for each in report.candidate_tables}, []
    for number, found in enumerate(report.sensitivities, start=1):
        notes = list_sentences(found, [facts[run.revision.id] for run in found.runs], report.review_status)
        tables.append(volumes_table(found, "sensitivity" if number == 1 else f"sensitivity-{number}", notes))
    return tables


def _selection_note(report: Report, selection: Selection) -> str:
    release = report.name_of(selection.run.revision)
    if not selection.livetime_days:
        return f"Nothing can be selected from {release}, whose live time is not known."
    if selection.rows.empty:
        return f"{release}: none is selected."
    method = ", by FAR alone" if selection.is_baseline else ""
    return (
        f"{release}: {counted(len(selection.rows), 'candidate')}{method}. The "
        f"expected number of noise events is {selection.printed_noise}, for honest FARs over "
        f"{selection.livetime_days:,.4g} days. {selection.doubt}"
    ).strip()


def _selection_fields(report: Report) -> list[Field]:
    def confidence(record: Record) -> str | None:
        return None if record["confidence"] is None else report.options.show_confidence(record["confidence"])

    lowest_far = replace(SEARCH_COLUMNS["far_per_year"], name="min_far_per_year", description="Lowest FAR")
    printed = [
        fields.printed_far(lowest_far, "Lowest"),
        fields.combined_far_field(),
        fields.max_p_astro_field(report),
        fields.combined_p_astro_field(report),
        replace(fields.CONFIDENCE, heading="Confidence", show=confidence),
    ]
    return [
        replace(fields.CANDIDATE, show=lambda r: fields.marked(r["candidate"], {r"\ddagger": r["outlier_reason"]})),
        replace(fields.RELEASE, heading="Release", show=lambda record: record["printed_release"]),
        fields.REVISION,
        Field(
            "q_value",
            "Lowest false discovery rate at which the candidate is selected",
            float,
            Latex("$q$-value"),
            show=lambda record: record["printed_q_value"],
        ),
        *map(fields.printed_only, printed),
        fields.CONFIDENCE,
        fields.MAX_P_ASTRO,
        fields.P_ASTRO_BOUND,
        Field.of(lowest_far),
        Field.of(SEARCH_COLUMNS["far_bound"]),
        Field.of(SCORE_COLUMNS["outlier_reason"]),
        fields.GPS_TIME,
        Field("model", "Model version, with its recipe"),
        TRAINED_ON,
        *fields.COMBINED_DATA,
        fields.REVIEW,
    ]
