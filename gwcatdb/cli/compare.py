import sys
from typing import Annotated, Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_rows, with_bound, with_combined_bounds
from gwcatdb.cli.screen import print_table
from gwcatdb.domain.rounding import threshold_safe
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.domain.wrapping import wrapped

_MOST_ROWS = 12


def compare(
    context: typer.Context,
    release: options.ReleaseArgument,
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="MODEL", help="Two or more, as NAME or NAME@N. By default, a report's.", show_default=False
        ),
    ] = None,
    out: options.FiguresOut = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List where models agree on a release, and plot confidence against confidence.

    \b
    Example:
      gwcatdb compare GWTC-3.0 --out comparison
    """
    rows: Any = options.catalogue(context).compare(**options.given(context))
    if output_format is not Format.TABLE:
        print_rows(rows, output_format)
        print(rows.summary, file=sys.stderr)
        return
    print_result(wrapped([rows.summary]), end="\n\n")
    shown = [name for name in rows.columns if name not in ("models_agreeing", "max_p_astro_bound")]
    records = (
        with_combined_bounds(with_bound(each)) | {"listed_as": each["listed_as"] or "split"} for each in rows.records()
    )
    values = [tuple(_cell(name, each[name]) for name in shown) for each in records]
    versions = [name.removeprefix("confidence_") for name in shown if name.startswith("confidence_")]
    table = Rows(tuple(name.removeprefix("confidence_") for name in shown), values)
    main = ["candidate", "listed_as", "max_p_astro", *versions, "combined_p_astro"]
    print_table(table, main=main, most_rows=_MOST_ROWS)
    if out:
        print_result(f"Open {out / 'index.html'}")


def _cell(column: str, value: Any) -> Any:
    return threshold_safe(value, CONFIDENCE_THRESHOLD) if value and column.startswith("confidence_") else value
