from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import is_verbose, print_aside, print_result
from gwcatdb.cli.output import Format, as_rows, print_rows
from gwcatdb.cli.screen import print_table
from gwcatdb.domain.quantities import LISTED
from gwcatdb.domain.rounding import far_text, p_astro_text
from gwcatdb.domain.rows import Record, Rows

_MOST_ROWS = 10


def crossmatch(
    context: typer.Context,
    release: options.ReleaseArgument,
    others: Annotated[list[str], typer.Argument(metavar="OTHER", help="NAME or NAME@N.", show_default=False)],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the rows there, as `export` does.")] = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Put releases side by side, with a row for each event in the time that they share.

    With --format csv or json, the counts of who finds what go to standard error.

    \b
    Example:
      gwcatdb crossmatch GWTC-3.0 4-OGC
    """
    result = options.catalogue(context).crossmatch(**options.given(context))
    if out or (result.rows.empty and output_format is Format.TABLE):
        print_result(result)
        return
    rows = result.rows
    if output_format is not Format.TABLE:
        print_rows(rows, output_format)
        print_aside(result)
        return
    labels = [name.removeprefix("status_") for name in rows.columns if name.startswith("status_")]
    print_result(result, end="\n\n")
    if not is_verbose():
        rows = rows.loc[result.p_astro_spreads.sort_values(ascending=False, kind="stable").index[:_MOST_ROWS]]
        print_result("The events on whose best p_astro they differ most:")
    figures = [f"{name}_{label}" for label in labels for name in ("far_per_year", "p_astro")]
    records = (_shown(each, labels) for each in as_rows(rows).records())
    shown = Rows.from_records(["event", "gps_time", "observing", *figures], records)
    main = [f"{name}_{label}" for name in ("p_astro", "far_per_year") for label in labels]
    print_table(shown, main=["event", *main], n_more_rows=len(result.rows) - len(rows))


def _shown(record: Record, labels: Sequence[str]) -> Record:
    """Each release's best figures with their bounds or, where it has no such event, why not."""
    cells = {}
    for label in labels:
        status = record[f"status_{label}"]
        far, far_bound, p_astro, bound = (
            record[f"best_{name}_{label}"] for name in ("far_per_year", "far_bound", "p_astro", "p_astro_bound")
        )
        cells[f"far_per_year_{label}"] = None if far is None else far_text(far, far_bound)
        cells[f"p_astro_{label}"] = None if p_astro is None else p_astro_text(p_astro, bound)
        if status != LISTED:
            cells[f"p_astro_{label}"] = status
    return record | cells
