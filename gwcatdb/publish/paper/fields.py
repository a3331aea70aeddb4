"""Columns and phrases that several of the paper's tables have."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gwcatdb.candidates.fields import MODELS, TRAINED_ON, data_source, other_release_fields
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.columns import COLUMNS, SCORE_COLUMNS, SEARCH_COLUMNS, TEMPLATE_COLUMNS, Column
from gwcatdb.domain.detectors import ONE_LIGO_NOTE
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import NOT_SEARCHED
from gwcatdb.domain.rounding import catalogue_far_text
from gwcatdb.output.latex import Latex, escape, join
from gwcatdb.output.table import Field, Record
from gwcatdb.publish.report import Report

P_ASTRO, FAR = Latex(r"$p_\mathrm{astro}$"), Latex(r"FAR (yr$^{-1}$)")

CANDIDATE = Field("candidate", "Name of the event", heading="Candidate")
DATA = Field("data", "Observing run, or release", heading="Data")
GPS_TIME, RELEASE, REVISION, OBSERVING = (
    Field.of(COLUMNS[n]) for n in ("gps_time", "release", "revision", "observing")
)
MAX_P_ASTRO, CONFIDENCE = (Field.of(SCORE_COLUMNS[name]) for name in ("max_p_astro", "confidence"))
P_ASTRO_BOUND = Field.of(SEARCH_COLUMNS["p_astro_bound"])
REVIEW = Field("review", "Decision of the editors on the event", heading="Review")
#: Where a candidate and its scores come from, as the data files say it.
ORIGIN = (GPS_TIME, RELEASE, REVISION, MODELS, TRAINED_ON)
COMBINED_BOUNDS = (Field.of(COLUMNS["combined_far_bound"]), Field.of(COLUMNS["combined_p_astro_bound"]))
COMBINED_DATA = (Field.of(COLUMNS["combined_p_astro"]), Field.of(COLUMNS["combined_far_per_year"]), *COMBINED_BOUNDS)
_MASS_HEADINGS = {"chirp_mass": Latex(r"$\mathcal{M}/M_\odot$"), "total_mass": Latex(r"$M/M_\odot$")}


def printed_only(field: Field) -> Field:
    """The field for LaTeX alone, for a column that has one place there and another in the data files."""
    return replace(field, is_data=False)


def data_only(field: Field) -> Field:
    return replace(field, heading=None)


def names(report: Report, tables: Iterable[CandidateTable]) -> str:
    return listed(report.name_of(table.revision) for table in tables)


def mass_fields(records: Sequence[Record], whose: str) -> tuple[Field, Field]:
    """The chirp mass and the total mass. The second is printed only where some row has no other."""
    is_needed = any(record["chirp_mass"] is None and record["total_mass"] is not None for record in records)
    chirp, total = (
        Field.of(column, description=f"{column.description} {whose}", heading=_MASS_HEADINGS[name], decimals=1)
        for name, column in TEMPLATE_COLUMNS.items()
        if name in _MASS_HEADINGS
    )
    return chirp, total if is_needed else data_only(total)


def printed_masses(records: Sequence[Record]) -> Latex:
    """The masses that `mass_fields` prints, in words such as "total mass M". Empty if it prints none."""
    symbols = {"chirp_mass": r"chirp mass $\mathcal{M}$", "total_mass": "total mass $M$"}
    shown = (each.name for each in mass_fields(records, "") if each.heading)
    return Latex(listed(symbols[name] for name in shown if any(record[name] is not None for record in records)))


def printed_far(column: Column, heading: str) -> Field:
    """The field of a FAR per year."""
    as_printed = replace(column, printer=lambda far_per_year, bound, _: catalogue_far_text(far_per_year, bound))

    def show(record: Record) -> Latex | None:
        text = as_printed.text(record)
        return _in_powers_of_ten(text) if text else None

    return Field.of(column, heading=heading, show=show, group=FAR)


def printed_p_astro(report: Report, column: Column, heading: str) -> Field:
    show = partial(column.text, thresholds=report.options.thresholds)
    return Field.of(column, heading=heading, show=show, group=P_ASTRO)


def _in_powers_of_ten(number: str) -> Latex:
    mantissa, _, exponent = number.partition("e")
    return Latex(rf"${{{mantissa[0]}}}{mantissa[1:]}" + (rf"\times10^{{{int(exponent)}}}$" if exponent else "$"))


def max_p_astro_field(report: Report) -> Field:
    return printed_p_astro(report, SCORE_COLUMNS["max_p_astro"], "Max.")


def best_far_field() -> Field:
    """The column of the best FAR, for a table that prints no other."""
    return replace(printed_far(COLUMNS["best_far_per_year"], Latex(r"(yr$^{-1}$)")), group="Best FAR")


def combined_far_field() -> Field:
    return printed_far(COLUMNS["combined_far_per_year"], "Combined")


def combined_p_astro_field(report: Report, heading: str = "Combined") -> Field:
    return printed_p_astro(report, COLUMNS["combined_p_astro"], heading)


def listing_p_astro_field(report: Report) -> Field:
    """The combined p_astro, in bold where it is what lists the row."""

    def show(record: Record) -> Latex | None:
        text = report.options.show_combined_p_astro(record)
        return emphasised(text, record["by_combined"]) if text else None

    return replace(combined_p_astro_field(report, "Comb."), show=show, is_data=False)


def under_confidence(report: Report, field: Field, heading: str) -> Field:
    """A model's column. Where every model is named after one recipe, as in LR-paper, that is said once above them."""
    recipe = report.columns[0].newest.settings.recipe
    if all(each.heading.endswith(f"-{recipe}") for each in report.columns):
        return replace(field, heading=heading.removesuffix(f"-{recipe}"), group=f"Confidence, {recipe} recipe")
    return replace(field, heading=heading, group="Confidence")


def emphasised(text: str, is_bold: bool) -> Latex:
    """The text, in bold if asked. This bold is no wider than plain type, so the digits stay aligned."""
    return Latex(r"{\fontseries{b}\selectfont %s}").fill(text) if is_bold else escape(text)


def observing_notes(rows: Iterable[Record]) -> list[Latex]:
    return [Latex(r"$^\S$%s").fill(ONE_LIGO_NOTE)] if any(row["has_one_ligo"] for row in rows) else []


def paper_record(report: Report, row: Record) -> dict[str, Any]:
    """A row of the table of candidates, with the columns that a paper names or words in its own way."""
    said = zip(report.beside, row["beside"], strict=True)
    return {
        **row,
        "candidate": row["event"],
        "data": report.data_label(row),
        "pipelines": row["seen_by"],
        "review": report.review_status(row["event_id"]),
        "also_in": report.also_in(row),
        **{f"{name}_{other.label}": value for other, figures in said for name, value in figures.items()},
        **data_source(row["table"].runs),
    }


def printed_beside(report: Report) -> list[Field]:
    """Each other release's p_astro, or else whether it lists the event. One that searched for no row is left out."""

    def show(position: int, record: Record) -> str:
        return report.options.show_evidence(record["beside"][position])

    return [
        Field(
            each.label, "", float, each.label, show=partial(show, n), is_data=False, group=P_ASTRO, blank=NOT_SEARCHED
        )
        for n, each in enumerate(report.beside)
    ]


def beside_data(report: Report) -> list[Field]:
    return [field for each in report.beside for field in other_release_fields(each)]


def typeset(text: str) -> str:
    """A sentence of ours, with p_astro as a symbol."""
    parts = re.split(r"(?<= )p_astro\b(?![@-])", text)
    return text if len(parts) == 1 else Latex(P_ASTRO.join(map(escape, parts)))


def marked(text: object, marks: Mapping[str, object]) -> Latex:
    """Text with those of these superscript marks whose condition holds."""
    shown = "".join(mark for mark, holds in marks.items() if holds)
    return Latex(r"%s$^{" + shown + "}$").fill(text) if shown else join(text)
