import sys
from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, as_rows, print_rows
from gwcatdb.domain.rounding import far_text, p_astro_text
from gwcatdb.domain.rows import Record, Rows


def crossmatch(
    context: typer.Context,
    release: options.ReleaseArgument,
    others: Annotated[list[str], typer.Argument(metavar="OTHER", help="NAME or NAME@N.", show_default=False)],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the rows there, as `export` does.")] = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Put releases side by side, with a row for each event in the time that they share.

    The counts of who finds what go to standard error.

    \b
    Example:
      gwcatdb crossmatch GWTC-3.0 4-OGC
    """
    result = options.catalogue(context).crossmatch(**options.given(context))
    if out:
        print_result(result)
        return
    rows = as_rows(result.rows)
    print_rows(_for_a_screen(rows) if output_format is Format.TABLE else rows, output_format)
    print(result.summary, file=sys.stderr)


def _for_a_screen(rows: Rows) -> Rows:
    labels = [name.removeprefix("status_") for name in rows.columns if name.startswith("status_")]
    columns = [f"{name}_{label}" for label in labels for name in ("best_far_per_year", "best_p_astro")]
    records = (
        record | {name: text for label in labels for name, text in _cells(record, label).items()}
        for record in rows.records()
    )
    return Rows.from_records(["event", "gps_time", "observing", *columns], records)


def _cells(record: Record, label: str) -> Record:
    far, far_bound, p_astro, bound = (
        record[f"best_{name}_{label}"] for name in ("far_per_year", "far_bound", "p_astro", "p_astro_bound")
    )
    return {
        f"best_far_per_year_{label}": record[f"status_{label}"] if far is None else far_text(far, far_bound),
        f"best_p_astro_{label}": None if p_astro is None else p_astro_text(p_astro, bound),
    }
