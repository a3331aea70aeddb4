"""The up-ranked and down-ranked tables, and those of the flagged and the secure: Appendix C of arXiv:2607.07272."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gwcatdb.candidates.fields import OF_A_CANDIDATE
from gwcatdb.candidates.table import Findings, Row
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.thresholds import SECURE_P_ASTRO
from gwcatdb.domain.verdicts import LISTS, TAKEN_FROM
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.paper import fields
from gwcatdb.publish.paper.caveats import table_caveat
from gwcatdb.publish.paper.search_letters import SearchLetters
from gwcatdb.publish.report import Report


def ranked_table(report: Report, name: str, findings: Sequence[Findings]) -> Table:
    """One of the report's lists, for these of its releases, in time order."""
    pairs = sorted(((row, each) for each in findings for row in each.lists[name]), key=lambda pair: pair[0].gps_time)
    rows, records = [row for row, _ in pairs], [_record(report, row, each) for row, each in pairs]
    title, letters = f"{LISTS[name]} candidates from {fields.names(report, findings)}", SearchLetters(report, rows)
    return Table(
        name=name,
        title=title,
        caption=_caption(report, name, title, records),
        caveat=table_caveat(report, shows_confidence=bool(rows), shows_beside=bool(rows)),
        fields=_fields(report, name, records, letters),
        data=records,
        notes=[letters.note, *_notes(report, name, rows)],
        when_empty=_nothing_listed(report, name, findings),
    )


def _caption(report: Report, name: str, title: str, records: Sequence[Record]) -> Latex:
    masses = fields.printed_masses(records)
    return join(
        Latex("%s: %s.").fill(title, fields.list_criterion(report, name, " (bold)")),
        name == "flagged" and "Their triggers lie far outside the training data, so the scores cannot be trusted.",
        name == "secure" and Latex("Yet the combined %s is %s or more.").fill(fields.P_ASTRO, SECURE_P_ASTRO),
        Latex("The pipeline%s of the maximum %s%s.").fill(
            Latex(" and the detector-frame %s are those").fill(masses) if masses else " is that",
            fields.P_ASTRO,
            " among the searches of the models in bold" * report.models_differ_in_pipelines,
        ),
    )


def _nothing_listed(report: Report, name: str, findings: Sequence[Findings]) -> Latex:
    releases = fields.names(report, findings)
    if all(each.n_without_verdict == each.n_scored for each in findings):
        return Latex("No scored candidate of %s has a known %s, so none can be %s.").fill(
            releases, fields.P_ASTRO, name
        )
    moved = (other for other, source in TAKEN_FROM.items() if source == name and any(f.lists[other] for f in findings))
    by = " by every model" * report.options.unanimous
    return join(f"No candidate of {releases} is {name}{by}{''.join(f', but for {each} ones' for each in moved)}.")


def _record(report: Report, row: Row, findings: Findings) -> dict[str, Any]:
    assert row.best, "a verdict needs a p_astro"
    record = {
        "row": row,
        "candidate": row.event,
        "data": report.data_label(row),
        "pipeline": printed_pipeline(row.best.pipeline),
        "chirp_mass": row.best.chirp_mass,
        "total_mass": row.best.total_mass,
        "pipelines": row.pipelines,
        "best_far_per_year": row.far_per_year,
        "best_far_bound": row.far_bound,
        "p_astro": row.best.p_astro,
        "p_astro_bound": row.best.bound,
        "outside_search": "; ".join(f"{printed_pipeline(c.pipeline)} {c.bound or ''}{c.p_astro}" for c in row.outside),
        "flag": row.flag,
        "unsteady": "; ".join(
            each.model for each, cell in zip(report.columns, row.cells, strict=True) if cell.is_unsteady
        ),
        "review": report.review_status(row.event_id),
        "superevent_status": row.superevent_status,
        "gps_time": row.gps_time,
        "release": row.revision.release,
        "revision": row.revision.number,
        "observing": row.observing,
        **fields.beside_record(report, row),
        **fields.data_source(findings.all_runs),
        **row.combined,
    }
    for column, cell in zip(report.columns, row.cells, strict=True):
        record[f"confidence_{column.model}"] = cell.confidence
        record[f"low_{column.model}"], record[f"high_{column.model}"] = cell.confidence_low, cell.confidence_high
    return record


def _fields(report: Report, name: str, records: Sequence[Record], letters: SearchLetters) -> list[Field]:
    def candidate(record: Record) -> Latex:
        is_marked = record["flag"] and name != "flagged"
        marks = r"\dagger" * bool(record["outside_search"]) + r"\ddagger" * bool(is_marked)
        return fields.marked(record["candidate"], marks + fields.observing_mark(record["row"]))

    def confidence(position: int, record: Record) -> Latex | None:
        cell = record["row"].cells[position]
        if cell.confidence is None:
            return None
        text = fields.emphasised(report.options.show_confidence(cell.confidence), record["row"].voters[position])
        # The star hangs outside the column, so that the digits stay aligned.
        return Latex(text + r"\rlap{$^\ast$}" * cell.is_unsteady)

    chirp_mass, total_mass = fields.mass_fields(records, "from that pipeline")
    p_astro = Field("p_astro", "Highest p_astro over the pipelines of the models", float)
    return [
        replace(fields.CANDIDATE, show=candidate),
        fields.DATA,
        letters.field,
        fields.printed_only(fields.best_far_field()),
        Field("pipeline", "Pipeline with the highest p_astro", heading="Pipeline"),
        chirp_mass,
        fields.printed_only(total_mass),
        fields.printed_p_astro(report, p_astro, "p_astro_bound", "Max."),
        fields.printed_only(fields.combined_p_astro_field(report, "Comb.")),
        *fields.printed_beside(report),
        *(
            fields.under_confidence(
                report,
                Field(f"confidence_{each.model}", f"Confidence from {each.model}", float, show=partial(confidence, n)),
                each.heading,
            )
            for n, each in enumerate(report.columns)
        ),
        fields.P_ASTRO_BOUND,
        Field("outside_search", "Searches outside the models whose p_astro reaches the threshold"),
        Field("flag", "Why it lies far outside the training data"),
        Field("unsteady", "Models whose verdict could change if the mock were drawn again"),
        fields.REVIEW,
        *(
            Field(f"{end}_{each.model}", f"{word} end of the 90% interval of the confidence from {each.model}", float)
            for each in report.columns
            for end, word in (("low", "Lower"), ("high", "Upper"))
        ),
        *fields.ORIGIN,
        *fields.COMBINED_DATA,
        fields.OBSERVING,
        *fields.beside_data(report),
        OF_A_CANDIDATE["pipelines"],
        fields.BEST_FAR,
        OF_A_CANDIDATE["best_far_bound"],
        fields.data_only(total_mass),
        replace(OF_A_CANDIDATE["superevent_status"], heading="GraceDB"),
    ]


def _notes(report: Report, name: str, rows: Sequence[Row]) -> list[str]:
    notes: list[str] = []
    if outside := sorted({printed_pipeline(claim.pipeline) for row in rows for claim in row.outside}):
        notes.append(
            Latex(r"$^\dagger$A search that the classifiers do not read (%s) gives a %s of %s or more.").fill(
                ", ".join(outside), fields.P_ASTRO, report.options.p_astro_threshold
            )
        )
    notes += fields.observing_notes(rows)
    if any(cell.is_unsteady for row in rows for cell in row.cells):
        notes.append(Latex(r"$^\ast$The 90\% interval holds the threshold: another mock could change this verdict."))
    mark = Latex(r"$^\ddagger$" * (name != "flagged"))
    flag = Latex("%s%s lies far outside the training data: %s.")
    return [*notes, *(flag.fill(mark, row.event, row.flag) for row in rows if row.flag)]
