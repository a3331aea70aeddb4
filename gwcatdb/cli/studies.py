from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format, print_rows, rounded


def studies(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(metavar="STUDY", help="A study's number.", show_default=False)] = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List the stored studies, or one study's metrics.

    \b
    Example:
      gwcatdb studies 1 --format csv
    """
    print_rows(rounded(options.catalogue(context).studies(**options.given(context)), 4, output_format), output_format)
