"""The tables of reviews, of the selection at a stated false discovery rate, and of selection functions."""

from collections.abc import Iterator
from dataclasses import replace

from gwcatdb.analysis.selection.selection import Selection
from gwcatdb.analysis.sensitivity.tables import list_sentences, volumes_table
from gwcatdb.candidates.fields import TRAINED_ON, with_recipe
from gwcatdb.candidates.published import telling_reviews
from gwcatdb.domain.columns import SCORE_COLUMNS, SEARCH_COLUMNS
from gwcatdb.domain.prose import counted, listed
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
        for review in telling_reviews(reviews)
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
    """Of a report that has a selection."""
    selection, fdr = report.selection, report.options.fdr
    assert selection and fdr
    runs = {(part.run.revision.release, part.run.revision.number): part.run for part in selection.parts}
    records = [
        {
            **row,
            "candidate": row["event"],
            "printed_release": report.name_of(run.revision),
            "model": with_recipe(run.version),
            "trained_on": run.version.trained_on,
            "printed_q_value": q_value_text(row["q_value"], fdr),
        }
        for row in Rows.from_frame(selection.rows).records()
        for run in [runs[row["release"], row["revision"]]]
    ]
    rate = f"a false discovery rate of {100 * fdr:g}%"
    title = f"Candidates from {listed(report.name_of(run.revision) for run in runs.values())} selected at {rate}"
    notes = [*_selection_notes(report, selection), *_absence_notes(report, selection)]
    if any(record["outlier_reason"] for record in records):
        notes.append(Latex(r"$^\ddagger$Far outside the training data."))
    return Table(
        name="selection",
        title=title,
        caption=join(f"{title}.", Latex("The $q$-value is the lowest rate at which a candidate is selected.")),
        caveat=table_caveat(report, shows_confidence=any(record["confidence"] is not None for record in records)),
        fields=_selection_fields(report),
        data=records,
        notes=notes,
        when_empty=join(f"No candidate is selected at {rate}.", *_absence_notes(report, selection)),
    )


def sensitivity_tables(report: Report) -> list[Table]:
    """One for each stored selection function, with the decisions as they stand now."""
    facts, tables = {each.revision.id: each.facts for each in report.candidate_tables}, []
    for number, found in enumerate(report.sensitivities, start=1):
        notes = list_sentences(found, [facts[run.revision.id] for run in found.runs], report.review_status)
        tables.append(volumes_table(found, "sensitivity" if number == 1 else f"sensitivity-{number}", notes))
    return tables


def _selection_notes(report: Report, selection: Selection) -> Iterator[str]:
    parts = [part for part in selection.parts if not part.hindrance]
    method = ", by FAR alone" if selection.is_baseline else ""
    yield (
        f"{counted(len(selection.rows), 'candidate')}{method}. The expected number of noise events is "
        f"{selection.printed_noise}, for honest FARs over {selection.livetime_days:,.4g} days. {selection.doubt}"
    ).strip()
    if any(part.n_claimed for part in parts):
        order = ", ".join(report.name_of(part.run.revision) for part in parts)
        yield f"Time that two releases searched belongs to the first, whatever its figures, in the order {order}."


def _absence_notes(report: Report, selection: Selection) -> Iterator[str]:
    for part in (each for each in selection.parts if each.hindrance):
        yield f"Nothing can be selected from {report.name_of(part.run.revision)}, whose live time is not known."
    if unscored := [table for table in report.candidate_tables if not table.runs]:
        yield f"Nothing is selected from {fields.names(report, unscored)}, which no model has scored."
    if selection.left_out:
        names = listed(selection.left_out, most=10)
        yield f"Taken out afterwards, as rejected, or as retracted in the release that has their time: {names}."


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
