import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format, print_rows


def log(context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE) -> None:
    """List every change: who stored what, and when.

    --as-of takes the numbers and the times, which are UTC.

    \b
    Example:
      gwcatdb log
    """
    print_rows(options.catalogue(context).log(**options.given(context)), output_format)
