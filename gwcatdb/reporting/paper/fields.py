"""Columns and phrases that several of the paper's tables have."""

from collections.abc import Sequence

from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.domain.records import ModelVersion
from gwcatdb.domain.rounding import far_text
from gwcatdb.reporting.basis import models_sentence
from gwcatdb.reporting.latex import Latex, join
from gwcatdb.reporting.table import Field, Record
from gwcatdb.results.findings import Findings
from gwcatdb.results.report import Report

P_ASTRO = Latex(r"$p_\mathrm{astro}$")

CANDIDATE = Field("candidate", "Name of the event", heading="Candidate")
GPS_TIME = Field("gps_time", "GPS time of the candidate", float, unit="s")
P_ASTRO_BOUND = Field("p_astro_bound", "< or > where p_astro is a bound")
RELEASE = Field("release", "Release")
REVISION = Field("revision", "Revision of the release", int)
TRAINED_ON = Field("trained_on", "Mock that the models were trained on")
COMBINED_BOUNDS = (
    Field("combined_far_bound", "< or > where the combined FAR is a bound"),
    Field("combined_p_astro_bound", "< or > where the combined p_astro is a bound"),
)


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


def data_source(findings: Findings) -> dict[str, str]:
    """The fields `models` and `trained_on`."""
    versions = [run.version for run in findings.all_runs]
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
