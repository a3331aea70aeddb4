"""The catalogue: every candidate whose best or combined p_astro reaches the threshold, or that is accepted."""

from collections.abc import Sequence
from dataclasses import replace

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.columns import COLUMNS, TEMPLATE_COLUMNS
from gwcatdb.domain.reviews import ACCEPTED
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.paper import fields
from gwcatdb.publish.paper.also_in import ALSO_IN, also_in_notes
from gwcatdb.publish.paper.caveats import table_caveat
from gwcatdb.publish.paper.search_letters import SearchLetters
from gwcatdb.publish.report import Report


def catalogue_table(report: Report, tables: Sequence[CandidateTable]) -> Table:
    """The catalogue of these of the report's releases, in time order."""
    records = [fields.paper_record(report, row) for row in report.catalogue(tables)]
    releases = fields.names(report, tables)
    letters = SearchLetters(report, records)
    masses = fields.printed_masses(records)
    is_combined = any(table.combined_run for table in tables)
    criterion = Latex("a %s %s of %s or more").fill(
        "best or combined" if is_combined else "best", fields.P_ASTRO, report.options.p_astro_threshold
    )
    elsewhere = report.elsewhere_sentence("catalogue", tables)
    is_accepted = any(record["review"] == ACCEPTED for record in records)
    notes: list[str] = [letters.note, *also_in_notes(records), *filter(None, [elsewhere])]
    if any(record["flag"] for record in records):
        notes.append(Latex(r"$^\ddagger$Far outside the classifiers' training data."))
    caveats = table_caveat(report, beside_rows=records), report.sharing_sentence, report.trials_sentence
    return Table(
        name="catalogue",
        title=f"Catalogue of {releases}",
        caption=join(
            Latex("Candidates from %s with %s%s.").fill(
                releases, criterion, ", or that the editors have accepted" if is_accepted else ""
            ),
            f"The best figures are those of any one search{'; the combined ones use them all' if is_combined else ''}.",
            any(row["table"] in tables for row in report.left_out) and "Rejected or retracted ones are left out.",
            masses and Latex("The detector-frame %s is that of the template with the best FAR.").fill(masses),
        ),
        caveat=" ".join(filter(None, caveats)),
        fields=_fields(report, records, letters),
        data=records,
        notes=[*notes, *fields.observing_notes(records)],
        when_empty=Latex("No candidate of %s has %s%s.").fill(
            releases, criterion, ", but for those in other tables" if any(len(t.likely_ids) for t in tables) else ""
        ),
    )


def _fields(report: Report, records: Sequence[Record], letters: SearchLetters) -> list[Field]:
    def candidate(record: Record) -> Latex:
        return fields.marked(record["candidate"], {r"\ddagger": record["flag"], r"\S": record["has_one_ligo"]})

    laid_out = [
        replace(fields.CANDIDATE, show=candidate),
        fields.DATA,
        fields.printed_only(ALSO_IN),
        Field.of(COLUMNS["pipelines"]),
        letters.field,
        *fields.mass_fields(records, "of the template with the lowest FAR"),
        fields.printed_far(COLUMNS["best_far_per_year"], "Best"),
        fields.printed_only(fields.combined_far_field()),
        fields.printed_p_astro(report, COLUMNS["best_p_astro"], "Best"),
        fields.data_only(fields.combined_far_field()),
        fields.combined_p_astro_field(report),
        *fields.printed_beside(report),
        Field.of(COLUMNS["listed_as"], heading="Listed"),
        fields.REVIEW,
        Field.of(COLUMNS["best_far_bound"]),
        Field.of(COLUMNS["best_p_astro_bound"]),
        *fields.COMBINED_BOUNDS,
        Field("flag", "Why it lies far outside the training data of the classifiers"),
        *fields.ORIGIN,
        fields.OBSERVING,
        *fields.beside_data(report),
    ]
    placed = {field.name for field in laid_out}
    return [
        *laid_out,
        *(Field.of(COLUMNS[name]) for name in TEMPLATE_COLUMNS if name not in placed),
        fields.data_only(ALSO_IN),
    ]
