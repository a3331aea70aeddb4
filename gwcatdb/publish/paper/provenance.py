"""The table of what a report's numbers rest on: its revisions, model versions and mocks."""

from collections.abc import Iterator
from importlib import metadata

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.caveats import campaign_making, coverage_notes, further_fits
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.output.latex import Latex
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.limitations import limits_by_topic
from gwcatdb.publish.paper.fields import typeset
from gwcatdb.publish.report import Report

_MOST_NAMES = 20
_CHECKSUM = "SHA-256"


def provenance_table(report: Report) -> Table:
    """The provenance, as a table. What holds for every release is said once."""
    by_release = {report.name_of(each.revision): list(_facts(report, each)) for each in report.candidate_tables}
    first, *others = by_release.values()
    shared = [fact for fact in first if others and all(fact in facts for facts in others)]
    subjects = [(name, [fact for fact in facts if fact not in shared]) for name, facts in by_release.items()]
    subjects.append(("Both" if len(others) == 1 else "All", shared))
    for each in report.beside:
        facts = [("Revision", str(each.revision)), (_CHECKSUM, each.revision.content_sha256)]
        facts += coverage_notes(each.revision).items()
        subjects.append((each.revision.release, [*facts, ("Searched", f"{each.searched}, to judge by its candidates")]))
    for subject, mocks in (("Training", report.mocks), ("Sensitivity", report.campaigns)):
        subjects.append((subject, [fact for mock in mocks for fact in _mock_facts(mock)]))
    subjects.append(("Software", [("gwcatdb", metadata.version("gwcatdb"))]))
    records = [
        {"subject": subject, "item": item, "value": value, "is_first": not position}
        for subject, facts in subjects
        for position, (item, value) in enumerate(facts)
    ]
    return Table(
        name="provenance",
        title="Provenance",
        caption="Provenance. The number after @ is the revision of a release or the version of a model.",
        fields=[
            Field("subject", "Release, or other subject", heading="Subject", show=_subject),
            Field("item", "What is stated", heading="Item", show=lambda record: typeset(record["item"])),
            Field("value", "The statement", heading="Value", show=_value),
        ],
        data=records,
    )


def _mock_facts(mock: Revision) -> Iterator[tuple[str, str]]:
    if mock.campaign:
        yield "Campaign", f"{mock} ({mock.kind}): {mock.campaign_size}"
    else:
        size = f"{counted(mock.n_candidates, 'candidate')}. FAR cut: {describe_far_cut(mock.coverage.far_cut_hz)}"
        yield "Mock", f"{mock} ({mock.kind}): {size}"
    yield _CHECKSUM, mock.content_sha256


def _facts(report: Report, table: CandidateTable) -> Iterator[tuple[str, str]]:
    revision, versions = table.revision, [run.version for run in table.runs]
    size = f"{counted(revision.n_triggers, 'trigger')} in {counted(revision.n_candidates, 'candidate')}"
    yield "Revision", f"{revision} ({revision.kind}): {size}" if revision.is_mock else f"{revision}: {size}"
    yield _CHECKSUM, revision.content_sha256
    yield "Searches", listed(map(printed_pipeline, revision.coverage.pipelines))
    yield from coverage_notes(revision).items()
    yield "FAR cut", describe_far_cut(revision.coverage.far_cut_hz)
    for making in dict.fromkeys(map(_making, versions)):
        yield "Models", f"{listed(each for each in versions if _making(each) == making)}: {making}"
    for fits in dict.fromkeys(filter(None, map(further_fits, versions))):
        yield "Further fits", f"{listed(each for each in versions if further_fits(each) == fits)}: {fits}"
    yield from limits_by_topic(table)
    if floors := dict.fromkeys(f"{floor:.2f}" for each in versions if each.n_lost_signals for floor in each.floors):
        yield "Confidence", f"It starts at {listed(floors)}, the share of signals that the FAR cut loses."
    if table.confidence_runs and table.n_unscored:
        yield "No confidence", _unscored(report, table)
    if table.n_without_verdict:
        yield "No verdict", f"{counted(table.n_without_verdict, 'candidate')}, for want of a known p_astro"
    yield "Combined", report.combined_sentence(table)
    if table.confidence_runs:
        yield "Against the mock", report.drifts[revision.id].brief
    if selection := report.selections.get(revision.id):
        yield "Selection", selection.sentence


def _making(version: ModelVersion) -> str:
    if not version.can_run:
        return f"log-odds computed outside gwcatdb, calibrated on {version.training}"
    recipe = f"the {version.recipe} recipe, " if version.recipe else ""
    return f"{recipe}trained on {version.training}{campaign_making(version)}"


def _unscored(report: Report, table: CandidateTable) -> str:
    or_off = ", or at whose time none ran" if table.revision.coverage.gaps else ""
    text = f"{counted(table.n_unscored, 'candidate')}, which no search of the classifiers found{or_off}."
    if names := [report.in_prose(row["event"], row["event_id"]) for row in table.unscored]:
        threshold = report.options.p_astro_threshold
        text += f" Another search gives a p_astro of {threshold} or more to {listed(names, most=_MOST_NAMES)}."
    return text


def _subject(record: Record) -> str:
    return record["subject"] if record["is_first"] else ""


def _value(record: Record) -> str:
    if record["item"] == _CHECKSUM:
        return Latex(r"\texttt{%s}").fill(record["value"])
    return typeset(record["value"])
