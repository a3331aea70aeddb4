"""Sentences on what a report's numbers rest on."""

from collections.abc import Sequence

from gwcatdb.domain.coverage import Pair, wanted_inputs
from gwcatdb.domain.methods import SUPPLIED
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.results.findings import Findings
from gwcatdb.results.report import Report
from gwcatdb.stats.pairs import same_day_pairs


def models_sentence(findings: Sequence[Findings]) -> str:
    """The versions, recipes and training data behind some scores, and where their confidence starts."""
    versions = [run.version for each in findings for run in each.runs]
    by_making: dict[tuple[str, str], dict[str, None]] = {}
    for version in versions:
        by_making.setdefault((version.settings.recipe, str(version.training)), {})[str(version)] = None
    sentences = [
        f"{each.revision} is scored by {listed(run.version for run in each.runs)}." for each in findings if each.runs
    ]
    for (recipe, mock), names in by_making.items():
        if recipe == SUPPLIED:
            sentences.append(
                f"The log-odds of {listed(names)} were computed outside gwcatdb, and are calibrated on {mock}."
            )
            continue
        subject = (
            "The models follow" if len(by_making) == 1 else f"Of these, {listed(names)} follow{'s' * (len(names) == 1)}"
        )
        sentences.append(f"{subject} the {recipe} recipe, trained on {mock}.")
    combined = {str(run.version): None for each in findings if (run := each.combined_run)}
    if combined:
        sentences.append(f"The combined figures are those of {listed(combined)}.")
    floors = {
        f"{run.version.lowest_confidence:.2f} in {each.revision}": None
        for each in findings
        for run in each.runs
        if run.version.n_lost_signals
    }
    if floors:
        sentences.append(f"Confidence starts at {listed(floors)}, the share of signals that the FAR cut loses.")
    return " ".join(sentences)


def limits(findings: Findings) -> list[str]:
    """Where the revision, its models and their training mocks fall short of each other."""
    coverage = findings.revision.coverage
    sentences = [sentence for run in findings.runs for sentence in _run_limits(run)]
    used = sorted({pipeline for run in findings.runs for pipeline in run.version.pipelines})
    if lacking := [printed_pipeline(name) for name in used if Pair(name, "p_astro") not in coverage.pairs]:
        sentences.append(f"Some or all triggers of {listed(lacking)} have no p_astro.")
    if used and (others := [printed_pipeline(name) for name in coverage.pipelines if name not in used]):
        sentences.append(
            f"Outside the classifiers, and so in neither their features nor the maximum p_astro: {listed(others)}."
        )
    return list(dict.fromkeys(sentences))


def _run_limits(run: ScoreRun) -> list[str]:
    revision, version, mock = run.revision, run.version, run.version.training
    recipe, sentences = version.settings.recipe, []
    if missing := revision.coverage.describe_missing(
        wanted_inputs(version.settings.pipelines, version.settings.features)
    ):
        sentences.append(f"Missing from the release, so the models were trained without: {missing}.")
    if missing := mock.coverage.describe_missing(version.settings.inputs(revision.coverage)):
        sentences.append(f"In the release but missing from {mock}, and so unused: {missing}.")
    if not run.fits:
        sentences.append(f"{version} {version.why_unfit(revision)}.")
    cut_hz, mock_cut_hz = revision.coverage.far_cut_hz, mock.coverage.far_cut_hz
    if cut_hz != mock_cut_hz:
        if version.settings.is_supplied:
            effect = f"{version} is calibrated at the tighter one."
        elif version.far_cut_hz is not None:
            effect = f"The {recipe} recipe calibrates and scores without triggers beyond the tighter one."
        elif cut_hz < mock_cut_hz:
            effect = "A weak trigger that the mock keeps is “no trigger” in the release."
        else:
            effect = "The release keeps weaker triggers than the models were trained on."
        sentences.append(
            f"The FAR cuts differ: {describe_far_cut(cut_hz)} in the release, and {describe_far_cut(mock_cut_hz)} "
            f"in {mock}. {effect}"
        )
    return sentences


def pairs_sentence(report: Report) -> str:
    """How many up-ranked candidates share a day, and how often chance would do that. Empty with fewer than two."""
    sentences = []
    for each in report.findings:
        times = [row.gps_time for row in each.lists["up-ranked"]]
        if len(times) < 2:
            continue
        found = same_day_pairs(times, each.candidates["gps_time"][each.is_scored].to_numpy())
        start = f"The {len(times):,} up-ranked candidates of {each.revision} make"
        if found.n_pairs:
            sentences.append(
                f"{start} {counted(found.n_pairs, 'pair')} on one UTC day. As many of its scored candidates, drawn "
                f"at random, make at least that many with probability {found.chance:.2g}."
            )
        else:
            sentences.append(f"{start} no pair on one UTC day.")
    return " ".join(sentences)
