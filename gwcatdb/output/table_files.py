"""A table as files."""

from dataclasses import replace

from gwcatdb.domain.settings import STYLES, choice
from gwcatdb.output.latex_layout import lay_out
from gwcatdb.output.table import Table
from gwcatdb.output.templating import render_latex
from gwcatdb.text import frame_csv


def latex_table(table: Table, style: str = "plain", templates: str | None = None) -> str:
    """The table as a LaTeX file to include. It needs the longtable package, except under AASTeX."""
    style = choice("style", style, STYLES)
    table = replace(table, data=table.shown_records)
    if not table.records:
        return render_latex("latex/empty.tex", templates=templates, table=table)
    return render_latex(f"latex/table-{style}.tex", templates=templates, table=table, layout=lay_out(table, style))


def table_files(table: Table, style: str = "plain", templates: str | None = None) -> dict[str, str | bytes]:
    """The table as LaTeX, CSV, ECSV, VOTable and the AAS machine-readable format, by file name."""
    from gwcatdb.output.data_formats import data_files

    files = {"tex": latex_table(table, style, templates), "csv": frame_csv(table.frame), **data_files(table)}
    return {f"{table.name}.{suffix}": content for suffix, content in files.items()}
