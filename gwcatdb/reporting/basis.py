"""Sentences on what a report's numbers rest on."""

from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.reporting.findings import Findings


def limits(findings: Findings) -> list[str]:
    """Where the revision, its models and their training mocks fall short of each other."""
    revision = findings.revision
    sentences = []
    for run in findings.runs:
        version, mock = run.version, run.version.training
        wanted = wanted_inputs(version.settings.pipelines, version.settings.features)
        if missing := revision.coverage.describe_missing(wanted):
            sentences.append(f"Missing from the release, so the models were trained without: {missing}.")
        covered = version.settings.inputs(revision.coverage)
        if missing := mock.coverage.describe_missing(covered):
            sentences.append(f"In the release but missing from {mock}, and so unused: {missing}.")
        if not run.fits:
            sentences.append(f"{version} {version.why_unfit(revision)}.")
        cut_hz, mock_cut_hz = revision.coverage.far_cut_hz, mock.coverage.far_cut_hz
        if cut_hz != mock_cut_hz:
            sentences.append(
                f"The FAR cuts differ: {describe_far_cut(cut_hz)} in the release, and "
                f"{describe_far_cut(mock_cut_hz)} in {mock}. "
                + (
                    "A weak trigger that the mock keeps is “no trigger” in the release."
                    if cut_hz < mock_cut_hz
                    else "The release keeps weaker triggers than the models were trained on."
                )
            )
    used = {pipeline for run in findings.runs for pipeline in run.version.pipelines}
    if others := [printed_pipeline(name) for name in revision.coverage.pipelines if name not in used]:
        sentences.append(
            f"Outside the models, and so in neither the features nor the maximum p_astro: {listed(others)}."
        )
    return list(dict.fromkeys(sentences))
