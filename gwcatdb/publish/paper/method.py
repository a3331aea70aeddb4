"""The appendix's paragraph on how the combined figures are made, and what they assume."""

from collections.abc import Sequence

from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.settings import CAP_RULE
from gwcatdb.output.latex import Latex, join
from gwcatdb.publish.paper.fields import P_ASTRO
from gwcatdb.publish.report import Report


def combined_method(report: Report) -> Latex:
    """The paragraph, which holds for every version of the report's combined figures. Empty if it has none."""
    runs = [run for table in report.candidate_tables if (run := table.combined_run)]
    if not runs:
        return Latex("")
    reads_masses = [any(pair.quantity != "far_hz" for pair in run.version.inputs) for run in runs]
    return join(_ratio(runs, reads_masses), _far(runs), _p_astro(runs), _assumptions(reads_masses=any(reads_masses)))


def _ratio(runs: Sequence[ScoreRun], reads_masses: Sequence[bool]) -> Latex:
    training = dict.fromkeys(
        "the signals of an injection campaign and the noise of a mock catalogue"
        if run.version.settings.campaign
        else "a mock catalogue"
        for run in runs
    )
    masses = "their template masses" if all(reads_masses) else "in some releases their template masses"
    return join(
        "For the combined figures, gwcatdb weighs the searches of a release together in one likelihood ratio of "
        f"signal to noise, fitted by logistic regression to {', or to '.join(training)}.",
        Latex("It depends on %s, but not on an SNR, a %s or which detectors were observing.").fill(
            listed(["which searches found the candidate", "their FARs", *([masses] if any(reads_masses) else [])]),
            P_ASTRO,
        ),
        any(run.version.remark for run in runs)
        and Latex(r"Table~\ref{tab:provenance} says where the training data allow only a part of that."),
    )


def _far(runs: Sequence[ScoreRun]) -> Latex:
    is_capped = all(CAP_RULE in run.version.settings.rules for run in runs)
    return Latex(
        "The combined FAR follows from the rate of noise with at least that ratio, normalised to the searches' own "
        "FARs. It is at most $5K$ times the best FAR of the $K$ searches%s."
    ).fill(", and at least 1/30 of it" if is_capped else "")


def _p_astro(runs: Sequence[ScoreRun]) -> Latex:
    counted = Latex(r"counted in each observing run from the excess of candidates below a FAR of 1~yr$^{-1}$")
    is_shipped = {rate.shipped_for is not None for run in runs for rate in run.rates}
    if True not in is_shipped:
        source = counted
    elif False not in is_shipped:
        source = Latex("taken from a published catalogue")
    else:
        source = Latex("%s, or else taken from a published catalogue").fill(counted)
    return Latex("The combined %s takes as its odds the ratio times the rate of signals, which is %s.").fill(
        P_ASTRO, source
    )


def _assumptions(*, reads_masses: bool) -> Latex:
    return join(
        Latex(
            "Both figures assume that each search's FARs are accurate, and that the searches find the same noise no "
            "more often than in training; otherwise they overstate a candidate's significance."
        ),
        reads_masses
        and "They also assume that most sources are binary black holes, so a lone trigger of unusual mass ranks low.",
    )
