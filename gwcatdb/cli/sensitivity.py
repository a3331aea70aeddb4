import sys
from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_rows


def sensitivity(
    context: typer.Context,
    on: Annotated[str, typer.Option(metavar="CAMPAIGN", help="The injections, such as O3-injections.")],
    releases: options.Releases = None,
    far: Annotated[
        float | None, typer.Option(metavar="PER_YEAR", help="The list below this combined FAR. The default is 1.")
    ] = None,
    p_astro: Annotated[float | None, typer.Option(metavar="X", help="The list from this combined p_astro up.")] = None,
    fdr: Annotated[float | None, typer.Option(metavar="SHARE", help="The list that `select` gives.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.hdf|DIR",
            help="Write the injections for a population code. A folder also gets the events, a page and a table.",
        ),
    ] = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Measure what a list would have found: its selection function.

    It prints the sensitive volume-time of each search, of their union and of the list, and stores that.
    With no release, it is of the searches alone.

    \b
    Example:
      gwcatdb sensitivity GWTC-3.0 --on O3-injections --fdr 0.1 --out found.hdf
    """
    result = options.catalogue(context).sensitivity(**options.given(context))
    if output_format is Format.TABLE:
        print_result(result)
    else:
        print_rows(result.rows.drop(columns="is_lower_bound"), output_format)
        print("\n".join(result.sentences), file=sys.stderr)
