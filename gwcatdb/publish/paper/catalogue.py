"""The catalogue: every candidate whose best or combined p_astro reaches the threshold."""

from collections.abc import Sequence
from dataclasses import replace

from gwcatdb.candidates.fields import OF_A_CANDIDATE
from gwcatdb.candidates.table import Findings, Row
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.paper import fields
from gwcatdb.publish.paper.caveats import table_caveat
from gwcatdb.publish.paper.search_letters import SearchLetters
from gwcatdb.publish.report import Report


def catalogue_table(report: Report, findings: Sequence[Findings]) -> Table:
    """The catalogue of these of the report's releases, in time order."""
    records = [_record(report, row, each) for each in findings for row in each.catalogue]
    rows, releases = [record["row"] for record in records], fields.names(report, findings)
    letters, masses = SearchLetters(report, rows), fields.printed_masses(records)
    is_combined = any(each.combined_run for each in findings)
    criterion = Latex("a best%s %s of %s or more").fill(
        " or combined" * is_combined, fields.P_ASTRO, report.options.p_astro_threshold
    )
    return Table(
        name="catalogue",
        title=f"Catalogue of {releases}",
        caption=join(
            Latex("Candidates from %s with %s.").fill(releases, criterion),
            "The best figures are those of any one search" + "; the combined ones use them all" * is_combined + ".",
            any(len(each.retracted) for each in findings) and "Superevents that GraceDB has retracted are left out.",
            masses and Latex("The detector-frame %s is that of the template with the best FAR.").fill(masses),
        ),
        caveat=table_caveat(report, shows_beside=True),
        fields=_fields(report, records, letters),
        data=sorted(records, key=lambda record: record["gps_time"]),
        notes=[
            letters.note,
            *[Latex(r"$^\ddagger$Far outside the classifiers' training data.")] * any(row.flag for row in rows),
            *fields.observing_notes(rows),
        ],
        when_empty=Latex("No candidate of %s has %s.").fill(releases, criterion),
    )


def _record(report: Report, row: Row, findings: Findings) -> Record:
    best = row.best_of_all
    return {
        "row": row,
        "candidate": row.event,
        "data": report.data_label(row),
        "pipelines": row.pipelines,
        "chirp_mass": row.chirp_mass,
        "total_mass": row.total_mass,
        "best_far_per_year": row.far_per_year,
        "best_far_bound": row.far_bound,
        "best_p_astro": best and best.p_astro,
        "best_p_astro_bound": best and best.bound,
        **row.combined,
        "listed_as": findings.listed_as(row.candidate_id),
        "flag": row.flag,
        "review": report.review_status(row.event_id),
        "gps_time": row.gps_time,
        "release": row.revision.release,
        "revision": row.revision.number,
        "observing": row.observing,
        **fields.beside_record(report, row),
        **fields.data_source(findings.all_runs),
    }


def _fields(report: Report, records: Sequence[Record], letters: SearchLetters) -> list[Field]:
    def candidate(record: Record) -> Latex:
        marks = r"\ddagger" * bool(record["flag"]) + fields.observing_mark(record["row"])
        return fields.marked(record["candidate"], marks)

    best_far = fields.printed_far(fields.BEST_FAR, "best_far_bound", "Best")
    best = Field("best_p_astro", "Highest p_astro of any search", float)
    return [
        replace(fields.CANDIDATE, show=candidate),
        fields.DATA,
        OF_A_CANDIDATE["pipelines"],
        letters.field,
        *fields.mass_fields(records, "of the template with the lowest FAR"),
        best_far,
        fields.printed_only(fields.combined_far_field()),
        fields.printed_p_astro(report, best, "best_p_astro_bound", "Best"),
        fields.data_only(fields.combined_far_field()),
        fields.combined_p_astro_field(report),
        *fields.printed_beside(report),
        Field("listed_as", "up, down, flagged or secure", heading="Listed"),
        fields.REVIEW,
        OF_A_CANDIDATE["best_far_bound"],
        OF_A_CANDIDATE["best_p_astro_bound"],
        *fields.COMBINED_BOUNDS,
        Field("flag", "Why it lies far outside the training data of the classifiers"),
        *fields.ORIGIN,
        fields.OBSERVING,
        *fields.beside_data(report),
    ]
