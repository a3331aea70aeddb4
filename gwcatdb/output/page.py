"""One page of figures and tables, with each of them as files beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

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
    title: str,
    facts: Mapping[str, str],
    caveat: str,
    sections: Sequence[Section],
    *,
    shows_confidence: bool = True,
    naming: Sequence[str] = (),
) -> dict[str, str | bytes]:
    """The page and its files. The first fact opens the page, and the others end it, so that a result shows at once.

    `naming` are the fields that together name a row, where its first does not. The page pins them as one cell.
    """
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
        columns=partial(_columns, naming),
        cell=_cell,
        shows_confidence=shows_confidence,
    )
    return files | {PAGE: page}


def _columns(naming: Sequence[str], table: Table) -> tuple[list[Field], list[Field]]:
    """The fields that name a row, and the others. A further name that all rows share would only take up room."""
    shown = [field for field in table.fields if field.heading]
    first, *further = [field for name in naming for field in shown if field.name == name] or shown[:1]
    telling = [field for field in further if len({_cell(field, record) for record in table.shown_records}) > 1]
    return [first, *telling], [field for field in shown if field not in (first, *further)]


def _cell(field: Field, record: Record) -> str:
    printed = field.printed(record)
    return "\N{EN DASH}" if printed is DASH else str(printed)
