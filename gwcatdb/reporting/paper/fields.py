"""Columns and phrases that several of the paper's tables have."""

from collections.abc import Sequence

from gwcatdb.domain.caveats import MEANING_OF_CONFIDENCE
from gwcatdb.reporting.basis import models_sentence
from gwcatdb.reporting.latex import Latex, join
from gwcatdb.reporting.table import Field
from gwcatdb.results.findings import Findings
from gwcatdb.results.report import Report

P_ASTRO = Latex(r"$p_\mathrm{astro}$")

CANDIDATE = Field("candidate", "Name of the event", heading="Candidate")
GPS_TIME = Field("gps_time", "GPS time of the candidate", float, unit="s")
P_ASTRO_BOUND = Field("p_astro_bound", "< or > where p_astro is a bound")
RELEASE = Field("release", "Release")
REVISION = Field("revision", "Revision of the release", int)
TRAINED_ON = Field("trained_on", "Mock that the models were trained on")


def caption(report: Report, findings: Sequence[Findings], *sentences: object) -> Latex:
    """The sentences, then what the scores rest on."""
    return join(*sentences, models_sentence(findings), report.caveat, MEANING_OF_CONFIDENCE)


def marked(text: object, marks: str) -> Latex:
    """Text with superscript marks."""
    return Latex(r"%s$^{" + marks + "}$").fill(text) if marks else join(text)
