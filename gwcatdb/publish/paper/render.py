"""Every file for a paper. The same stored data give the same bytes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure

from gwcatdb.candidates.export_table import WHOLE_FILE, export_table
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.prose import listed
from gwcatdb.domain.settings import TABLES
from gwcatdb.domain.verdicts import LISTS
from gwcatdb.followup.posterior_table import posterior_table, violin_figure
from gwcatdb.output.plotting import figure_files
from gwcatdb.output.slugs import slugs
from gwcatdb.output.table import Table
from gwcatdb.output.table_files import table_files
from gwcatdb.output.templating import render_latex, reread
from gwcatdb.progress import tracked
from gwcatdb.publish.paper import macros
from gwcatdb.publish.paper.catalogue import catalogue_table
from gwcatdb.publish.paper.fields import REVIEW, names, typeset
from gwcatdb.publish.paper.figure import confidence_figure, figure_caption, note_height_in
from gwcatdb.publish.paper.history import history_table
from gwcatdb.publish.paper.introduction import introduction
from gwcatdb.publish.paper.provenance import provenance_table
from gwcatdb.publish.paper.ranked import ranked_table
from gwcatdb.publish.paper.rejected import rejected_table
from gwcatdb.publish.paper.reviews_and_selection import reviews_table, selection_table, sensitivity_tables
from gwcatdb.publish.report import Report
from gwcatdb.text import frame_csv


def paper_tables(report: Report) -> list[Table]:
    """The report's tables, in the order of the appendix."""
    return [table for tables in _tables_by_kind(report).values() for table in tables]


def _tables_by_kind(report: Report) -> dict[str, list[Table]]:
    """The tables that were asked for, or else all that the report has anything for; and the provenance."""
    by_group = {"catalogue": partial(catalogue_table, report)}
    by_group |= {name: partial(ranked_table, report, name) for name in LISTS}
    whole = {
        "rejected": rejected_table,
        "score-history": history_table,
        "selection": selection_table,
        "reviews": reviews_table,
        "posteriors": _posteriors_table,
        "provenance": provenance_table,
    }
    is_usual: dict[str, object] = {name: name in report.list_names for name in LISTS}
    is_usual |= {"rejected": report.left_out, "score-history": report.list_names}
    is_usual |= {"selection": report.options.fdr, "reviews": report.reviews, "posteriors": report.posteriors}
    is_usual |= {"sensitivity": report.sensitivities}
    kinds = report.options.tables or [kind for kind in TABLES if is_usual.get(kind, True)]

    def tables(kind: str) -> list[Table]:
        if kind == "sensitivity":
            return [
                replace(table, caption=typeset(table.caption), notes=list(map(typeset, table.notes)))
                for table in sensitivity_tables(report)
            ]
        return [whole[kind](report)] if kind in whole else _for_each_group(report, by_group[kind])

    return {kind: tables(kind) for kind in (*kinds, "provenance")}


def paper_figures(report: Report) -> dict[str, Figure]:
    posteriors = [replace(each, event=report.in_prose(each.event, each.event_id)) for each in report.shown_posteriors]
    figures = {
        "confidence": confidence_figure(report),
        "violin": violin_figure(posteriors) if posteriors else None,
    }
    return {name: figure for name, figure in figures.items() if figure}


def render_tables(report: Report) -> dict[str, str | bytes]:
    """Each table in every format, the whole catalogue, the figures, `macros.tex` and `appendix.tex`, by file name."""
    reread(report.options.templates)
    options, by_kind = report.options, _tables_by_kind(report)
    tables = [table for each in by_kind.values() for table in each]
    files: dict[str, str | bytes] = {}
    for table in tracked(tables):
        files |= table_files(table, options.style, options.templates)
    files[WHOLE_FILE] = frame_csv(_all_candidates(report).frame)
    for name, figure in paper_figures(report).items():
        # The site draws its own plot of confidence, and shows the others as pictures.
        files |= figure_files(name, figure, ["pdf"] if name == "confidence" else ["pdf", "png"])
    files["macros.tex"] = render_latex(
        "latex/macros.tex", templates=options.templates, totals=macros.totals(report), figures=macros.figures(report)
    )
    files["appendix.tex"] = render_latex(
        "latex/appendix.tex",
        templates=options.templates,
        report=report,
        tables=tables,
        files=set(files),
        title=names(report, report.candidate_tables),
        introduction=introduction(report, by_kind, has_figure="confidence.pdf" in files),
        figure_trim_in=note_height_in(report),
        figure_caption=figure_caption(report),
    )
    return files


def awaiting_sentence(report: Report) -> str:
    names = report.awaiting_follow_up
    return f"Up-ranked candidates with no follow-up yet, or only a preview: {listed(names, most=40)}." if names else ""


def _all_candidates(report: Report) -> Table:
    models = []
    for table in report.candidate_tables:
        others = (run for run in table.runs if run is not table.combined_run and not run.version.gives("confidence"))
        confident = {each.model: run.version for each in report.columns if (run := each.run_of(table.revision))}
        models.append(confident | {run.version.name: run.version for run in others})
    return export_table(report.candidate_tables, models, report.reviews, report.posteriors, is_public=True)


def _posteriors_table(report: Report) -> Table:
    table = posterior_table(report.shown_posteriors)
    reviews = ({"review": report.review_status(each.event_id)} for each in report.shown_posteriors)
    return replace(
        table,
        fields=[*table.fields, REVIEW],
        data=[{**record, **review} for record, review in zip(table.records, reviews, strict=True)],
        notes=[*table.notes, *filter(None, [awaiting_sentence(report)])],
    )


def _for_each_group(report: Report, make: Callable[[Sequence[CandidateTable]], Table]) -> list[Table]:
    suffixes, tables = slugs(report.groups), []
    for name, revisions in report.groups.items():
        table = make([each for each in report.candidate_tables if each.revision in revisions])
        tables.append(replace(table, name=f"{table.name}-{suffixes[name]}") if name else table)
    return tables
