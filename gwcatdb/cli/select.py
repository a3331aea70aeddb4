from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_aside, print_result
from gwcatdb.cli.output import Format, as_rows, print_rows, with_bound, with_combined_bounds
from gwcatdb.cli.screen import print_table
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.rounding import far_text
from gwcatdb.domain.rows import Record, Rows
from gwcatdb.domain.settings import DEFAULT_FDR


def select(
    context: typer.Context,
    release: Annotated[
        list[str],
        typer.Argument(metavar="RELEASE", help="NAME or NAME@N. Several give one list.", show_default=False),
    ],
    fdr: Annotated[float, typer.Option(metavar="SHARE", help="The highest expected share of noise.")] = DEFAULT_FDR,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="By default combined. Another gives the FAR baseline."),
    ] = None,
    livetime_days: options.LivetimeDays = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List the candidates that keep the expected share of noise within a target.

    Time that two releases searched belongs to the first one named. Rejected and retracted events are left out.
    With --format csv or json, the expected number of noise events goes to standard error.

    \b
    Example:
      gwcatdb select GWTC-2.1 GWTC-3.0 --fdr 0.1
    """
    selection = options.catalogue(context).select(**options.given(context))
    rows = as_rows(selection.rows.drop(columns=["candidate_id", "event_id"]))
    if output_format is not Format.TABLE:
        print_rows(rows, output_format)
        print_aside(selection)
        return
    figures = ("min_far_per_year", "confidence") if selection.is_baseline else COMBINED_FIGURES
    main = [
        "event",
        "q_value",
        *figures,
        *(["release"] if len(selection.parts) > 1 else []),
        "review",
        "outlier_reason",
    ]
    print_result(selection, end="\n\n")
    print_table(Rows.from_records(rows.columns, map(_for_a_reader, rows.records())), main=main)


def _for_a_reader(record: Record) -> Record:
    """With each bound inside its figure's cell, so that no figure is shown without it."""
    shown = with_combined_bounds(with_bound(record, "p_astro_bound")) | {"q_value": float(f"{record['q_value']:.3g}")}
    if record["far_bound"] and record["min_far_per_year"] is not None:
        shown |= {"min_far_per_year": far_text(record["min_far_per_year"], record["far_bound"]), "far_bound": None}
    return shown
