"""The catalogue: every candidate whose best or combined p_astro reaches the threshold."""

from collections.abc import Sequence
from dataclasses import replace

from gwcatdb.domain.prose import listed
from gwcatdb.reporting.glossary import OF_A_CANDIDATE
from gwcatdb.reporting.latex import Latex, join
from gwcatdb.reporting.paper import fields
from gwcatdb.reporting.table import Field, Record, Table
from gwcatdb.results.findings import Findings, Row
from gwcatdb.results.report import Report


def catalogue_table(report: Report, findings: Sequence[Findings]) -> Table:
    """For these of the report's releases, in time order."""
    records = [_record(report, row, each) for each in findings for row in each.catalogue]
    revisions, threshold = listed(each.revision for each in findings), report.options.p_astro_threshold
    criterion = Latex("a best or combined %s of %s or more").fill(fields.P_ASTRO, threshold)
    meaning = (
        "The best figures are the lowest FAR and the highest %s of any search. The combined ones come from all the "
        "searches together. The mass is that of the template with the lowest FAR, in the detector frame."
    )
    return Table(
        name="catalogue",
        title=f"Catalogue of {revisions}",
        caption=join(
            Latex("Candidates from %s with %s.").fill(revisions, criterion),
            Latex(meaning).fill(fields.P_ASTRO),
            *(f"{each.revision} is combined by {each.combined_run.version}." for each in findings if each.combined_run),
            report.caveat,
        ),
        fields=_fields(report, records),
        records=sorted(records, key=lambda record: record["gps_time"]),
        notes=[
            *(f"{each.revision}: {report.combined_sentence(each)}" for each in findings),
            *[Latex(r"$^\ddagger$Far outside the classifiers' training data.")] * any(each["flag"] for each in records),
            *fields.observing_notes(each["row"] for each in records),
            *fields.beside_notes(report),
        ],
        when_empty=join(Latex("No candidate of %s has %s.").fill(revisions, criterion), report.caveat),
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


def _fields(report: Report, records: Sequence[Record]) -> list[Field]:
    def any_has(name: str) -> bool:
        return any(record[name] is not None for record in records)

    def candidate(record: Record) -> Latex:
        marks = r"\ddagger" * bool(record["flag"]) + fields.observing_mark(record["row"])
        return fields.marked(record["candidate"], marks)

    def best_p_astro(record: Record) -> str | None:
        p_astro = record["best_p_astro"]
        return None if p_astro is None else report.options.show_p_astro(p_astro, record["best_p_astro_bound"])

    # One kind of mass is printed: the chirp mass, unless fewer have it.
    mass = max(("chirp_mass", "total_mass"), key=lambda name: sum(record[name] is not None for record in records))
    headings = {"chirp_mass": Latex(r"$\mathcal{M}/M_\odot$"), "total_mass": Latex(r"$M/M_\odot$")}
    return [
        replace(fields.CANDIDATE, show=candidate),
        Field("data", "Observing run, or release", heading="Data"),
        Field("pipelines", "Searches that found it"),
        *(
            Field(
                name,
                f"Detector-frame {name.replace('_', ' ')} of the template with the lowest FAR",
                float,
                heading if name == mass and any_has(name) else None,
                "solMass",
                1,
            )
            for name, heading in headings.items()
        ),
        fields.far_field("best_far_per_year", "best_far_bound", "Lowest FAR of any search", "Best"),
        Field("best_p_astro", "Highest p_astro of any search", float, ("Best", fields.P_ASTRO), show=best_p_astro),
        fields.combined_far_field(),
        fields.combined_p_astro_field(report),
        Field("listed_as", "up, down, flagged or secure", heading="Listed" if any_has("listed_as") else None),
        replace(fields.REVIEW, heading="Review" if any_has("review") else None),
        OF_A_CANDIDATE["best_far_bound"],
        OF_A_CANDIDATE["best_p_astro_bound"],
        *fields.COMBINED_BOUNDS,
        Field("flag", "Why it lies far outside the training data of the classifiers"),
        fields.GPS_TIME,
        fields.RELEASE,
        fields.REVISION,
        fields.MODELS,
        fields.TRAINED_ON,
        fields.OBSERVING,
        *fields.beside_fields(report),
    ]
