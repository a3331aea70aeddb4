"""The table of what a report's numbers rest on: its revisions, model versions and mocks."""

from collections.abc import Iterator, Sequence
from importlib import metadata
from itertools import groupby, starmap
from typing import NamedTuple

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.caveats import campaign_making, coverage_notes, further_fits
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.output.latex import Latex
from gwcatdb.output.table import Field, Record, Table
from gwcatdb.publish.limitations import limits_by_topic
from gwcatdb.publish.paper.fields import typeset
from gwcatdb.publish.report import Report

_MOST_NAMES, _MOST_PRINTED_SOURCES = 20, 10
_FILE_CHECKSUM, _CONTENT_CHECKSUM = "Its SHA-256", "Content checksum"
_NOTES = {
    _FILE_CHECKSUM: "The SHA-256 of a source is what sha256sum gives for that file. For a folder it covers the files "
    "that were read, and for a table from Python its cells.",
    _CONTENT_CHECKSUM: "A content checksum is that of the rows as gwcatdb stores them, and of no file.",
}


class _Fact(NamedTuple):
    """One statement. Only that which names a source has a `sha256`."""

    item: str
    value: str
    sha256: str | None = None


def provenance_table(report: Report) -> Table:
    """The provenance, as a table. LaTeX prints only the first sources of a release that has many."""
    subjects = _release_subjects(report)
    for each in report.beside:
        facts = [_Fact("Revision", str(each.revision)), *_sources(report, each.revision)]
        facts += starmap(_Fact, coverage_notes(each.revision).items())
        facts.append(_Fact("Searched", f"{each.searched}, to judge by its candidates"))
        subjects.append((each.revision.release, facts))
    for subject, mocks in (("Training", report.mocks), ("Sensitivity", report.campaigns)):
        subjects.append((subject, [_Fact(*fact) for mock in mocks for fact in _mock_facts(mock)]))
    if report.selection:
        subjects.append(("Selection", [_Fact("Selection", report.selection.sentence)]))
    subjects.append(("Software", [_Fact("gwcatdb", metadata.version("gwcatdb"))]))
    printed = [
        {"subject": "" if position else subject, "item": item, "value": value}
        for subject, facts in subjects
        for position, (item, value) in enumerate(_printed(facts))
    ]
    return Table(
        name="provenance",
        title="Provenance",
        caption="Provenance. The number after @ is the revision of a release or the version of a model.",
        fields=[
            Field("subject", "Release, or other subject", heading="Subject"),
            Field("item", "What is stated", heading="Item", show=lambda record: typeset(record["item"])),
            Field("value", "The statement", heading="Value", show=_value),
            Field("sha256", "SHA-256 of the source that the statement names"),
        ],
        data=[{"subject": subject, **fact._asdict()} for subject, facts in subjects for fact in facts],
        printed_records=printed,
        notes=[note for item, note in _NOTES.items() if any(record["item"] == item for record in printed)],
    )


def _release_subjects(report: Report) -> list[tuple[str, list[_Fact]]]:
    """Each release's facts. What holds for every one that is scored is said once."""
    tables = report.candidate_tables
    statements = {table: list(starmap(_Fact, _statements(report, table))) for table in tables}
    scored = [facts for table, facts in statements.items() if table.runs]
    shared = [fact for fact in scored[0] if all(fact in facts for facts in scored)] if len(scored) > 1 else []
    subjects = []
    for table, facts in statements.items():
        own = [fact for fact in facts if not (table.runs and fact in shared)]
        sources = _sources(report, table.revision, table.runs)
        subjects.append((report.name_of(table.revision), [_size(table.revision), *sources, *own]))
    every = "Both" if len(scored) == 2 else "All"
    return [*subjects, (every if len(scored) == len(tables) else f"{every} scored", shared)]


def _size(revision: Revision) -> _Fact:
    size = f"{counted(revision.n_triggers, 'trigger')} in {counted(revision.n_candidates, 'candidate')}"
    return _Fact("Revision", f"{revision} ({revision.kind}): {size}" if revision.is_mock else f"{revision}: {size}")


def _sources(report: Report, revision: Revision, runs: Sequence[ScoreRun] = ()) -> list[_Fact]:
    """The files of its triggers, and of any log-odds that were supplied. Those of a training mock are private."""
    is_training_mock = any(mock.release_id == revision.release_id for mock in report.mocks)
    files = [(source.file_name, source.sha256) for source in revision.sources if source.sha256]
    if is_training_mock or not files:
        return [_Fact(_CONTENT_CHECKSUM, revision.content_sha256)]
    files += [(run.scores_file, run.scores_sha256) for run in runs if run.scores_file and run.scores_sha256]
    return [_Fact("Source", name, sha256) for name, sha256 in dict.fromkeys(files)]


def _printed(facts: Sequence[_Fact]) -> Iterator[tuple[str, str]]:
    for are_sources, group in groupby(facts, lambda fact: fact.sha256 is not None):
        own = list(group)
        n_printed = _MOST_PRINTED_SOURCES if are_sources else len(own)
        for fact in own[:n_printed]:
            yield fact.item, fact.value
            if fact.sha256:
                yield _FILE_CHECKSUM, fact.sha256
        if len(own) > n_printed:
            yield "More sources", f"{len(own) - n_printed:,}, which the data files of this table name"


def _mock_facts(mock: Revision) -> Iterator[tuple[str, str]]:
    if mock.campaign:
        yield "Campaign", f"{mock} ({mock.kind}): {mock.campaign_size}"
    else:
        size = f"{counted(mock.n_candidates, 'candidate')}. FAR cut: {describe_far_cut(mock.coverage.far_cut_hz)}"
        yield "Mock", f"{mock} ({mock.kind}): {size}"
    yield _CONTENT_CHECKSUM, mock.content_sha256


def _statements(report: Report, table: CandidateTable) -> Iterator[tuple[str, str]]:
    revision, versions = table.revision, [run.version for run in table.runs]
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
    if table.runs:
        yield "Combined", report.combined_sentence(table)
    if table.confidence_runs:
        yield "Against the mock", report.drifts[revision.id].brief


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


def _value(record: Record) -> str:
    if record["item"] in (_FILE_CHECKSUM, _CONTENT_CHECKSUM):
        return Latex(r"\texttt{%s}").fill(record["value"])
    # A file's name is not a sentence of ours.
    return record["value"] if record["item"] == "Source" else typeset(record["value"])
