"""One page of figures and tables, with each of them as files beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from gwcatdb.output.plotting import figure_files
from gwcatdb.output.table import DASH, Field, Record, Table
from gwcatdb.output.table_files import latex_table
from gwcatdb.output.templating import render_page
from gwcatdb.text import frame_csv

PAGE = "index.html"


@dataclass(frozen=True)
class Plot:
    """A figure on the page, with its title and caption. `name` is the stem of the files."""

    name: str
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Section:
    """A part of the page. A folded section shows its tables on request."""

    title: str
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    is_folded: bool = False


def stamp(figure: Figure, text: str) -> Figure:
    """Say on the figure itself what it rests on, since it will be shown without its page."""
    figure.supxlabel(text, fontsize=7.5, color="#555555", parse_math=False, wrap=True)
    return figure


def page_files(
    title: str, facts: Mapping[str, str], caveat: str, sections: Sequence[Section], *, shows_confidence: bool = True
) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for section in sections:
        for plot in section.plots:
            files |= figure_files(plot.name, plot.figure)
        for table in section.tables:
            files |= {f"{table.name}.tex": latex_table(table), f"{table.name}.csv": frame_csv(table.frame)}
    page = render_page(
        "studies/page.html",
        title=title,
        facts=facts,
        caveat=caveat,
        sections=sections,
        cell=_cell,
        shows_confidence=shows_confidence,
    )
    return files | {PAGE: page}


def _cell(field: Field, record: Record) -> str:
    printed = field.printed(record)
    return "\N{EN DASH}" if printed is DASH else str(printed)
