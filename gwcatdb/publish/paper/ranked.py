"""The up-ranked and down-ranked tables, and those of the flagged and the secure: Appendix C of arXiv:2607.07272."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.columns import COLUMNS, SEARCH_COLUMNS, TEMPLATE_COLUMNS
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.thresholds import SECURE_P_ASTRO
from gwcatdb.domain.verdicts import LISTS
from gwcatdb.output.latex import Latex, join
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.paper import fields
from gwcatdb.publish.paper.also_in import ALSO_IN, also_in_notes
from gwcatdb.publish.paper.caveats import table_caveat
from gwcatdb.publish.paper.search_letters import SearchLetters
from gwcatdb.publish.report import Report


def ranked_table(report: Report, name: str, tables: Sequence[CandidateTable]) -> Table:
    """One of the report's lists, for these of its releases."""
    rows = report.rows(name, tables)
    records = [_record(report, row) for row in rows]
    noise, elsewhere = report.noise_sentence(rows), report.elsewhere_sentence(name, tables)
    title, letters = f"{LISTS[name]} candidates from {fields.names(report, tables)}", SearchLetters(report, rows)
    return Table(
        name=name,
        title=title,
        caption=_caption(report, name, tables, title, records),
        caveat=table_caveat(report, shows_confidence=bool(rows and report.columns), beside_rows=rows),
        fields=_fields(report, name, records, letters),
        data=records,
        notes=[
            letters.note,
            *also_in_notes(records),
            *([_whose_trigger(report, records)] if noise else []),
            *_notes(report, name, rows),
            *filter(None, [elsewhere]),
        ],
        when_empty=join(_nothing_listed(report, name, tables), elsewhere),
        provenance=[noise] if noise else [],
    )


def _caption(
    report: Report, name: str, tables: Sequence[CandidateTable], title: str, records: Sequence[dict[str, Any]]
) -> Latex:
    return join(
        Latex("%s: %s.").fill(title, fields.typeset(report.criterion(name, " (bold)"))),
        name == "flagged" and "Their triggers lie far outside the training data, so the scores cannot be trusted.",
        name == "secure" and Latex("Yet the combined %s is %s or more.").fill(fields.P_ASTRO, SECURE_P_ASTRO),
        report.set_apart_sentence(name, tables),
        fields.typeset(report.noise_sentence(records)) or _whose_trigger(report, records),
    )


def _whose_trigger(report: Report, records: Sequence[Record]) -> Latex:
    """It is a note where the caption has the expected noise instead."""
    masses = fields.printed_masses(records)
    return Latex("The pipeline%s of the maximum %s%s.").fill(
        Latex(" and the detector-frame %s are those").fill(masses) if masses else " is that",
        fields.P_ASTRO,
        " among the searches of the models in bold" if report.models_differ_in_pipelines else "",
    )


def _nothing_listed(report: Report, name: str, tables: Sequence[CandidateTable]) -> Latex:
    releases = fields.names(report, tables)
    if not any(table.can_list for table in tables):
        return Latex("No scored candidate of %s has a known %s, so none can be %s.").fill(
            releases, fields.P_ASTRO, name
        )
    moved = list(report.set_apart(name, tables))
    by = " by every model" if report.options.unanimous else ""
    return join(f"No candidate of {releases} is {name}{by}{f', but for {listed(moved)} ones' if moved else ''}.")


def _record(report: Report, row: Record) -> dict[str, Any]:
    """Its pipeline, p_astro and masses are those of the trigger on which the verdict rests."""
    leading, scores = row["leading"], list(zip(report.columns, report.scores_of(row), strict=True))
    outside = (f"{printed_pipeline(t['pipeline'])} {t['p_astro_bound'] or ''}{t['p_astro']}" for t in row["outside"])
    meant = (column.model for column, score in scores if score["is_meant"])
    record = fields.paper_record(report, row) | {
        **{name: leading[name] for name in ("p_astro", "p_astro_bound", *TEMPLATE_COLUMNS)},
        "scores": report.scores_of(row),
        "pipeline": printed_pipeline(leading["pipeline"]),
        "outside_search": "; ".join(outside),
        "listed_by": "; ".join([*meant, *([row["table"].combining.name] if row["by_combined"] else [])]),
        "unsteady": "; ".join(column.model for column, score in scores if score["is_unsteady"]),
    }
    for column, score in scores:
        record[f"confidence_{column.model}"] = score["confidence"]
        record[f"low_{column.model}"] = score["confidence_low"]
        record[f"high_{column.model}"] = score["confidence_high"]
    return record


def _fields(report: Report, name: str, records: Sequence[dict[str, Any]], letters: SearchLetters) -> list[Field]:
    def candidate(record: Record) -> Latex:
        marks = {
            r"\dagger": record["outside"],
            r"\ddagger": record["flag"] and name != "flagged",
            r"\S": record["has_one_ligo"],
        }
        return fields.marked(record["candidate"], marks)

    def confidence(position: int, record: Record) -> Latex | None:
        score = record["scores"][position]
        if score["confidence"] is None:
            return None
        text = fields.emphasised(report.options.show_confidence(score["confidence"]), score["is_meant"])
        # The star hangs outside the column, so that the digits stay aligned.
        return Latex(text + r"\rlap{$^\ast$}") if score["is_unsteady"] else text

    chirp_mass, total_mass = fields.mass_fields(records, "from that pipeline")
    combined, *other_combined = fields.COMBINED_DATA
    noise = report.noise_sentence(records)
    p_astro = replace(SEARCH_COLUMNS["p_astro"], description="Highest p_astro over the pipelines of the models")
    return [
        replace(fields.CANDIDATE, show=candidate),
        fields.DATA,
        fields.printed_only(ALSO_IN),
        letters.field,
        fields.printed_only(fields.best_far_field()),
        Field("pipeline", "Pipeline with the highest p_astro", heading="Pipeline"),
        chirp_mass,
        fields.printed_only(total_mass),
        fields.printed_p_astro(report, p_astro, "Max."),
        fields.listing_p_astro_field(report),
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
        # The machine-readable format has room for the expected noise only here.
        replace(combined, description=f"{combined.description}. {noise}") if noise else combined,
        *other_combined,
        fields.OBSERVING,
        *fields.beside_data(report),
        Field.of(COLUMNS["pipelines"]),
        Field.of(COLUMNS["best_far_per_year"]),
        Field.of(COLUMNS["best_far_bound"]),
        fields.data_only(total_mass),
        Field.of(COLUMNS["superevent_status"]),
        Field("listed_by", "Models that put it in this list", is_data=report.has_list_rule),
        fields.data_only(ALSO_IN),
    ]


def _notes(report: Report, name: str, rows: Sequence[Record]) -> list[str]:
    notes: list[str] = []
    if outside := sorted({printed_pipeline(trigger["pipeline"]) for row in rows for trigger in row["outside"]}):
        notes.append(
            Latex(r"$^\dagger$A search that the classifiers do not read (%s) gives a %s of %s or more.").fill(
                ", ".join(outside), fields.P_ASTRO, report.options.p_astro_threshold
            )
        )
    notes += fields.observing_notes(rows)
    if any(score["is_unsteady"] for row in rows for score in row["scores"]):
        notes.append(Latex(r"$^\ast$The 90\% interval holds the threshold: another mock could change this verdict."))
    mark = Latex("" if name == "flagged" else r"$^\ddagger$")
    flag = Latex("%s%s lies far outside the training data: %s.")
    return [*notes, *(flag.fill(mark, row["event"], row["flag"]) for row in rows if row["flag"])]
