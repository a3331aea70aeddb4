"""Columns and phrases that several of the paper's tables have."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from gwcatdb.candidates.fields import OF_A_CANDIDATE, evidence_fields
from gwcatdb.candidates.table import Findings, Row
from gwcatdb.domain.detectors import ONE_LIGO_NOTE
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, ScoreRun
from gwcatdb.domain.rounding import far_text
from gwcatdb.domain.verdicts import LIST_VERDICTS
from gwcatdb.output.latex import Latex, escape, join
from gwcatdb.output.table import Field, Record
from gwcatdb.publish.report import Report

P_ASTRO, FAR = Latex(r"$p_\mathrm{astro}$"), Latex(r"FAR (yr$^{-1}$)")

CANDIDATE = Field("candidate", "Name of the event", heading="Candidate")
DATA = Field("data", "Observing run, or release", heading="Data")
GPS_TIME, RELEASE, REVISION, OBSERVING = (OF_A_CANDIDATE[n] for n in ("gps_time", "release", "revision", "observing"))
MAX_P_ASTRO = Field("max_p_astro", "Highest p_astro over the pipelines of the model", float)
P_ASTRO_BOUND = Field("p_astro_bound", "< or > where p_astro is a bound")
CONFIDENCE = Field("confidence", "Confidence", float)
REVIEW = Field("review", "Decision of the editors on the event", heading="Review")
MODELS = Field("models", "Model versions, with their recipes")
TRAINED_ON = Field("trained_on", "Mock that the models were trained on")
#: Where a candidate and its scores come from, as the data files say it.
ORIGIN = (GPS_TIME, RELEASE, REVISION, MODELS, TRAINED_ON)
_COMBINED_P_ASTRO = Field("combined_p_astro", "p_astro from all the searches together", float)
_COMBINED_FAR = Field("combined_far_per_year", "FAR from all the searches together", float, unit="1/yr")
COMBINED_BOUNDS = (OF_A_CANDIDATE["combined_far_bound"], OF_A_CANDIDATE["combined_p_astro_bound"])
COMBINED_DATA = (_COMBINED_P_ASTRO, _COMBINED_FAR, *COMBINED_BOUNDS)
BEST_FAR = Field("best_far_per_year", "Lowest FAR of any search", float, unit="1/yr")
_MASS_HEADINGS = {"chirp_mass": Latex(r"$\mathcal{M}/M_\odot$"), "total_mass": Latex(r"$M/M_\odot$")}


def printed_only(field: Field) -> Field:
    """The field for LaTeX alone, for a column that has one place there and another in the data files."""
    return replace(field, is_data=False)


def data_only(field: Field) -> Field:
    return replace(field, heading=None)


def names(report: Report, findings: Iterable[Findings]) -> str:
    return listed(report.name_of(each.revision) for each in findings)


def list_criterion(report: Report, name: str, mark: str = "") -> Latex:
    """What puts a candidate into a list, as a clause. `mark` follows the word "confidence"."""
    options = report.options
    sides = ("at least", "below") if LIST_VERDICTS[name] == "down" else ("below", "at least")
    which = "the" if len(report.columns) == 1 else "every" if options.unanimous else "a"
    return Latex("the maximum %s is %s %s, but %s confidence%s is %s %s").fill(
        P_ASTRO, sides[0], options.p_astro_threshold, which, mark, sides[1], options.threshold
    )


def mass_fields(records: Sequence[Record], whose: str) -> tuple[Field, Field]:
    """The chirp mass and the total mass. The second is printed only where some row has no other."""
    is_needed = any(record["chirp_mass"] is None and record["total_mass"] is not None for record in records)
    chirp, total = (
        Field(name, f"Detector-frame {name.replace('_', ' ')} {whose}", float, heading, "solMass", 1)
        for name, heading in _MASS_HEADINGS.items()
    )
    return chirp, total if is_needed else data_only(total)


def printed_masses(records: Sequence[Record]) -> Latex:
    """The masses that `mass_fields` prints, in words such as "total mass M". Empty if it prints none."""
    symbols = {"chirp_mass": r"chirp mass $\mathcal{M}$", "total_mass": "total mass $M$"}
    shown = (each.name for each in mass_fields(records, "") if each.heading)
    return Latex(listed(symbols[name] for name in shown if any(record[name] is not None for record in records)))


def printed_far(field: Field, bound: str, heading: str) -> Field:
    """A FAR per year, with the sign in the field `bound`."""

    def show(record: Record) -> Latex | None:
        return None if record[field.name] is None else far_latex(record[field.name], record[bound])

    return replace(field, heading=heading, show=show, group=FAR)


def printed_p_astro(report: Report, field: Field, bound: str, heading: str) -> Field:
    def show(record: Record) -> str | None:
        return None if record[field.name] is None else report.options.show_p_astro(record[field.name], record[bound])

    return replace(field, heading=heading, show=show, group=P_ASTRO)


def far_latex(far_per_year: float, bound: str | None) -> Latex:
    mantissa, _, exponent = far_text(far_per_year, bound).partition("e")
    return Latex(rf"${{{mantissa[0]}}}{mantissa[1:]}" + (rf"\times10^{{{int(exponent)}}}$" if exponent else "$"))


def max_p_astro_field(report: Report) -> Field:
    return printed_p_astro(report, MAX_P_ASTRO, "p_astro_bound", "Max.")


def best_far_field() -> Field:
    """The column of the best FAR, for a table that prints no other."""
    return replace(printed_far(BEST_FAR, "best_far_bound", Latex(r"(yr$^{-1}$)")), group="Best FAR")


def combined_far_field() -> Field:
    return printed_far(_COMBINED_FAR, "combined_far_bound", "Combined")


def combined_p_astro_field(report: Report, heading: str = "Combined") -> Field:
    return replace(_COMBINED_P_ASTRO, heading=heading, show=report.options.show_combined_p_astro, group=P_ASTRO)


def under_confidence(report: Report, field: Field, heading: str) -> Field:
    """A model's column. Where every model is named after one recipe, as in LR-paper, that is said once above them."""
    recipe = report.columns[0].newest.settings.recipe
    if all(each.heading.endswith(f"-{recipe}") for each in report.columns):
        return replace(field, heading=heading.removesuffix(f"-{recipe}"), group=f"Confidence, {recipe} recipe")
    return replace(field, heading=heading, group="Confidence")


def emphasised(text: str, is_bold: bool) -> Latex:
    """The text, in bold if asked. This bold is no wider than plain type, so the digits stay aligned."""
    return Latex(r"{\fontseries{b}\selectfont %s}").fill(text) if is_bold else escape(text)


def observing_mark(row: Row) -> str:
    return r"\S" * row.has_one_ligo


def observing_notes(rows: Iterable[Row]) -> list[Latex]:
    return [Latex(r"$^\S$%s").fill(ONE_LIGO_NOTE)] * any(row.has_one_ligo for row in rows)


def beside_record(report: Report, row: Row) -> Record:
    pairs = zip(report.beside, row.beside, strict=True)
    return {f"{name}_{each.label}": value for each, said in pairs for name, value in said.items()}


def printed_beside(report: Report) -> list[Field]:
    """Each other release's p_astro, or else whether it lists the event."""

    def show(position: int, record: Record) -> str:
        return report.options.show_evidence(record["row"].beside[position])

    return [
        Field(each.label, "", float, each.label, show=partial(show, n), is_data=False, group=P_ASTRO)
        for n, each in enumerate(report.beside)
    ]


def beside_data(report: Report) -> list[Field]:
    return [field for each in report.beside for field in evidence_fields(each)]


def data_source(runs: Iterable[ScoreRun]) -> dict[str, str]:
    """The fields `models` and `trained_on`."""
    versions = [run.version for run in runs]
    return {
        "models": "; ".join(map(with_recipe, versions)),
        "trained_on": "; ".join(dict.fromkeys(f"{each.training} ({each.training.kind})" for each in versions)),
    }


def with_recipe(version: ModelVersion) -> str:
    return str(version) if version.settings.is_combined else f"{version} ({version.settings.recipe})"


def typeset(text: str) -> str:
    """A sentence of ours, with p_astro as a symbol."""
    parts = re.split(r"(?<= )p_astro\b(?![@-])", text)
    return text if len(parts) == 1 else Latex(P_ASTRO.join(map(escape, parts)))


def marked(text: object, marks: str) -> Latex:
    """Text with superscript marks."""
    return Latex(r"%s$^{" + marks + "}$").fill(text) if marks else join(text)
