"""What `report` and `curate` print of a report: its counts, what to act on, and the full account."""

from collections.abc import Iterator, Sequence

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.prose import command, counted, listed
from gwcatdb.domain.quantities import RETRACTED
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.reviews import REJECTED
from gwcatdb.publish.report import Report

_MOST_NAMED = 10
_MOST_NAMED_IN_A_LINE = 3


def answer(report: Report) -> str:
    """The size of the catalogue, of each list and of any selection."""
    events = counted(report.cumulative.n_events, "event")
    lines = [f"{listed(report.revisions)}: {len(report.catalogue()):,} of {events} in the catalogue."]
    if counts := _list_counts(report, ()):
        lines.append(f"Lists{', each by every model' if report.options.unanimous else ''}: {counts}.")
    if report.left_out:
        lines.append(f"Left out: {report.left_out_clause}.")
    if report.selection:
        lines.append(str(report.selection))
    return "\n".join(lines)


def concerns(report: Report) -> list[str]:
    """What an editor should see to, or know, before the report is published."""
    lines = [_history_sentence(report)]
    for table in report.candidate_tables:
        revision = table.revision
        lines.append(_unscored_sentence(report, table, _MOST_NAMED_IN_A_LINE))
        if not table.runs or _has_unusual_basis(table.combined_run):
            lines.append(f"{revision}: {report.combined_sentence(table)}")
        if n_open := table.n_without_verdict:
            lines.append(f"{revision} has {counted(n_open, 'candidate')} with no known p_astro, and so no verdict.")
        if _lacks_combined(report, table):
            lines.append(f"{revision} has no combined figures. `{command('refresh', revision)}` adds them.")
        if (drift := report.drifts.get(revision.id)) and drift.differs:
            remedy = f"`{command('drift', revision)}` says how."
            lines.append(f"{revision} differs from what the models expect, so its scores are not assured. {remedy}")
    return [line for line in [*lines, report.trials_sentence, _without_p_astro_sentence(report)] if line]


def summary(report: Report) -> str:
    lines = [_history_sentence(report)]
    for table in report.candidate_tables:
        lines += [_heading(report, table), *(f"  {line}" for line in _details(report, table))]
    if len(report.candidate_tables) > 1:
        counts = [f"{len(report.catalogue()):,} in the catalogue", _list_counts(report, ())]
        lines.append(f"Together: {counted(report.cumulative.n_events, 'event')}; {', '.join(filter(None, counts))}.")
        lines += [report.sharing_sentence, report.trials_sentence]
    if report.selection:
        lines.append(report.selection.sentence)
    return "\n".join(filter(None, [*lines, _without_p_astro_sentence(report), report.beside_sentence]))


def _history_sentence(report: Report) -> str:
    registry, reported = report.registry, {each.release for each in report.revisions}
    named = [*registry.release_names, *(each.name for each in registry.lists if not each.is_fetched)]
    others = [name for name in dict.fromkeys(named) if name not in reported]
    return f"The history also shows {listed(others)}." if others else ""


def _without_p_astro_sentence(report: Report) -> str:
    sentence = report.without_p_astro_sentence
    return sentence and f"{sentence} `gwcatdb review EVENT --status accepted` puts one in."


def _has_unusual_basis(combined: ScoreRun | None) -> bool:
    """Whether the combined figures take a shipped rate of signals, or leave something of the searches unmodelled."""
    return bool(combined and (combined.version.remark or any(rate.shipped_for for rate in combined.rates)))


def _lacks_combined(report: Report, table: CandidateTable) -> bool:
    return bool(table.runs) and not table.combined_run and report.options.as_of is None


def _unscored_sentence(report: Report, table: CandidateTable, most_named: int) -> str:
    if not (table.voters and table.unscored) or table.combined_run:
        return ""
    unscored = listed((row["event"] for row in table.unscored), most=most_named)
    return f"Not scored, though another search gives p_astro {report.options.p_astro_threshold} or more: {unscored}"


def _list_counts(report: Report, tables: Sequence[CandidateTable]) -> str:
    return ", ".join(f"{len(report.rows(name, tables)):,} {name}" for name in report.list_names)


def _heading(report: Report, table: CandidateTable) -> str:
    total, counts = counted(table.revision.n_candidates, "candidate"), _list_counts(report, [table])
    if versions := listed(run.version for run in table.confidence_runs):
        by = ", each by every model" if report.options.unanimous else ""
        return f"{table.revision}: {table.n_scored:,} of {total} scored with {versions}; {counts}{by}."
    return f"{table.revision}: {total}, with no confidences{f'; {counts}' if counts and table.runs else ''}."


def _details(report: Report, table: CandidateTable) -> Iterator[str]:
    run = table.combined_run
    scored = f"{run.version} gives {run.n_scored:,} a FAR and a p_astro. " if run else ""
    yield scored + _catalogue_sentence(report, table)
    yield report.combined_sentence(table) + (
        f" `{command('refresh', table.revision)}` scores it." if _lacks_combined(report, table) else ""
    )
    for reason, words in ((REJECTED, "Rejected"), (RETRACTED, "Retracted in GraceDB")):
        if names := [row["event"] for row in report.left_out if row["table"] is table and row["left_out"] == reason]:
            yield f"{words}, and so in no catalogue or list: {listed(names, most=_MOST_NAMED)}"
    if table.n_without_verdict:
        yield f"Without a known p_astro, and so without a verdict: {table.n_without_verdict:,}"
    if unscored := _unscored_sentence(report, table, _MOST_NAMED):
        yield unscored
    if drift := report.drifts.get(table.revision.id):
        yield drift.sentence


def _catalogue_sentence(report: Report, table: CandidateTable) -> str:
    rows, which = report.catalogue([table]), "best or combined" if table.combined_run else "best"
    n_likely = sum(row["candidate_id"] in table.likely_ids for row in rows)
    text = f"The catalogue has the {n_likely:,} whose {which} p_astro is {report.options.p_astro_threshold} or more"
    if n_accepted := len(rows) - n_likely:
        text += f", and {n_accepted:,} accepted"
    if n_elsewhere := len(table.catalogue_ids) - len(rows):
        text += f", besides {n_elsewhere:,} whose row another release gives"
    return f"{text}."
