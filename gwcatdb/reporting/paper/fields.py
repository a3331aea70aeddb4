"""Columns and phrases that several of the paper's tables have."""

from collections.abc import Iterable, Sequence
from functools import partial

from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.domain.detectors import ONE_LIGO_NOTE
from gwcatdb.domain.records import ModelVersion, ScoreRun
from gwcatdb.domain.rounding import far_text
from gwcatdb.reporting.basis import models_sentence
from gwcatdb.reporting.glossary import OF_A_CANDIDATE, evidence_fields
from gwcatdb.reporting.latex import Latex, join
from gwcatdb.reporting.table import Field, Record
from gwcatdb.results.findings import Findings, Row
from gwcatdb.results.report import Report

P_ASTRO = Latex(r"$p_\mathrm{astro}$")

CANDIDATE = Field("candidate", "Name of the event", heading="Candidate")
GPS_TIME, RELEASE, REVISION, OBSERVING = (OF_A_CANDIDATE[n] for n in ("gps_time", "release", "revision", "observing"))
P_ASTRO_BOUND = Field("p_astro_bound", "< or > where p_astro is a bound")
REVIEW = Field("review", "Decision of the editors on the event")
MODELS = Field("models", "Model versions, with their recipes")
TRAINED_ON = Field("trained_on", "Mock that the models were trained on")
COMBINED_BOUNDS = (OF_A_CANDIDATE["combined_far_bound"], OF_A_CANDIDATE["combined_p_astro_bound"])


def far_field(name: str, bound: str, description: str, label: str | None, *, is_printed: bool = True) -> Field:
    """A FAR per year, printed with the sign in the field `bound`."""

    def show(record: Record) -> Latex | None:
        return None if record[name] is None else far_latex(record[name], record[bound])

    unit = Latex(r"FAR (yr$^{-1}$)")
    return Field(
        name, description, float, ((label, unit) if label else unit) if is_printed else None, "1/yr", show=show
    )


def far_latex(far_per_year: float, bound: str | None) -> Latex:
    mantissa, _, exponent = far_text(far_per_year, bound).partition("e")
    return Latex(rf"${{{mantissa[0]}}}{mantissa[1:]}" + (rf"\times10^{{{int(exponent)}}}$" if exponent else "$"))


def combined_far_field(*, is_printed: bool = True) -> Field:
    description = "FAR from all the searches together"
    return far_field("combined_far_per_year", "combined_far_bound", description, "Combined", is_printed=is_printed)


def combined_p_astro_field(report: Report, *, is_printed: bool = True) -> Field:
    heading, show = ("Combined", P_ASTRO) if is_printed else None, report.options.show_combined_p_astro
    return Field("combined_p_astro", "p_astro from all the searches together", float, heading, show=show)


def observing_mark(row: Row) -> str:
    return r"\S" * row.has_one_ligo


def observing_notes(rows: Iterable[Row]) -> list[Latex]:
    return [Latex(r"$^\S$%s").fill(ONE_LIGO_NOTE)] * any(row.has_one_ligo for row in rows)


def beside_record(report: Report, row: Row) -> Record:
    pairs = zip(report.beside, row.beside, strict=True)
    return {f"{name}_{each.label}": value for each, said in pairs for name, value in said.items()}


def beside_fields(report: Report) -> list[Field]:
    """For each other release: the column that is printed, and those of the data files."""

    def show(position: int, record: Record) -> str:
        return report.options.show_evidence(record["row"].beside[position])

    return [
        field
        for n, each in enumerate(report.beside)
        for field in (
            Field(each.label, "", float, (each.label, P_ASTRO), show=partial(show, n), is_data=False),
            *evidence_fields(each),
        )
    ]


def beside_notes(report: Report) -> list[str]:
    return [report.beside_sentence] * bool(report.beside)


def data_source(runs: Iterable[ScoreRun]) -> dict[str, str]:
    """The fields `models` and `trained_on`."""
    versions = [run.version for run in runs]
    return {
        "models": "; ".join(map(with_recipe, versions)),
        "trained_on": "; ".join(dict.fromkeys(f"{each.training} ({each.training.kind})" for each in versions)),
    }


def with_recipe(version: ModelVersion) -> str:
    return str(version) if version.settings.is_combined else f"{version} ({version.settings.recipe})"


def caption(report: Report, findings: Sequence[Findings], *sentences: object) -> Latex:
    """The sentences, then what the scores rest on."""
    return join(*sentences, models_sentence(findings), report.caveat, MEANING_OF_CONFIDENCE)


def marked(text: object, marks: str) -> Latex:
    """Text with superscript marks."""
    return Latex(r"%s$^{" + marks + "}$").fill(text) if marks else join(text)
