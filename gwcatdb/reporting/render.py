"""Every file for a paper. The same stored data give the same bytes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure

from gwcatdb.domain.prose import listed
from gwcatdb.reporting.basis import limits, pairs_sentence
from gwcatdb.reporting.latex import join
from gwcatdb.reporting.paper import macros
from gwcatdb.reporting.paper.catalogue import catalogue_table
from gwcatdb.reporting.paper.figure import confidence_figure
from gwcatdb.reporting.paper.ranked import ranked_table
from gwcatdb.reporting.paper.records import history_table, reviews_table, selection_table
from gwcatdb.reporting.plotting import figure_files
from gwcatdb.reporting.posteriors import posterior_table, violin_figure
from gwcatdb.reporting.slugs import slugs
from gwcatdb.reporting.table import Table
from gwcatdb.reporting.table_files import table_files
from gwcatdb.reporting.templating import render_latex
from gwcatdb.reporting.whole import WHOLE_FILE, whole_sheet
from gwcatdb.results.findings import Findings
from gwcatdb.results.report import Report
from gwcatdb.results.verdicts import LISTS
from gwcatdb.text import frame_csv


def paper_tables(report: Report) -> list[Table]:
    """In the order of the appendix."""
    makers = [
        partial(catalogue_table, report),
        *(partial(ranked_table, report, name) for name in LISTS if report.columns),
    ]
    tables = [table for make in makers for table in _whole_or_split(report, make)]
    if report.columns:
        tables.append(history_table(report))
    if report.options.fdr:
        tables.append(selection_table(report))
    if report.reviews:
        tables.append(reviews_table(report))
    if report.posteriors:
        table = posterior_table(report.shown_posteriors)
        tables.append(replace(table, caption=join(table.caption, awaiting_sentence(report))))
    return tables


def paper_figures(report: Report) -> dict[str, Figure]:
    figures = {
        "confidence": confidence_figure(report),
        "violin": violin_figure(report.shown_posteriors) if report.posteriors else None,
    }
    return {name: figure for name, figure in figures.items() if figure}


def render_tables(report: Report) -> dict[str, str | bytes]:
    """Each table in every format, the whole catalogue, the figures, `macros.tex` and `appendix.tex`, by file name."""
    options, tables = report.options, paper_tables(report)
    files: dict[str, str | bytes] = {}
    for table in tables:
        files |= table_files(table, options.style, options.templates)
    files[WHOLE_FILE] = frame_csv(whole_sheet(report.whole).frame)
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
        limits=limits,
        pairs=pairs_sentence(report),
        awaiting="" if report.posteriors else awaiting_sentence(report),
    )
    return files


def awaiting_sentence(report: Report) -> str:
    names = report.awaiting_follow_up
    return f"Up-ranked candidates with no follow-up yet, or only a preview: {listed(names, most=40)}." if names else ""


def _whole_or_split(report: Report, make: Callable[[Sequence[Findings]], Table]) -> list[Table]:
    if not report.options.split:
        return [make(report.findings)]
    releases = [revision.release for revision in report.revisions]
    labels = [
        each.release if releases.count(each.release) == 1 else f"{each.release}-r{each.number}"
        for each in report.revisions
    ]
    suffixes = slugs(labels)
    tables = (make([each]) for each in report.findings)
    return [replace(table, name=f"{table.name}-{suffixes[label]}") for table, label in zip(tables, labels, strict=True)]
