from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import (
    Format,
    as_rows,
    filled_table_text,
    interval_text,
    print_rows,
    with_bound,
    with_combined_bounds,
)

#: On a screen, without the columns that follow from the others.
_COLUMNS = (
    "event", "release", "revision", "model", "version", "probability", "confidence_before", "confidence", "interval",
    "max_p_astro", "verdict_before", "verdict", "combined_p_astro_before", "combined_p_astro",
    "combined_far_per_year_before", "combined_far_per_year", "outlier_reason",
)  # fmt: skip


def what_if(
    context: typer.Context,
    subject: Annotated[str, typer.Argument(metavar="EVENT|FILE", help="A stored event, or a file of triggers.")],
    alterations: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="PIPELINE.QUANTITY=VALUE", help="Alter the event. Repeat it for several."),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="PIPELINE", help="Leave out this pipeline's trigger of the event.")
    ] = None,
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="The release whose coverage applies. A file needs one.")
    ] = None,
    models: options.Models = None,
    far_unit: options.FarUnit = None,
    pipeline: options.Pipeline = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Score altered or new triggers, and store nothing.

    \b
    Example:
      gwcatdb what-if GW200311_103121 --set gstlal.far_per_year=0.02
      gwcatdb what-if candidate.csv --release GWTC-3.0
    """
    rows = as_rows(options.catalogue(context).what_if(set=alterations or (), **options.given(context, "alterations")))
    if output_format is Format.TABLE:
        records = [
            with_combined_bounds(with_bound(record)) | {"interval": interval_text(record)} for record in rows.records()
        ]
        print_result(filled_table_text(_COLUMNS, records))
    else:
        print_rows(rows, output_format)
