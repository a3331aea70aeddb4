import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format, print_rows


def models(
    context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """List the models and their versions.

    \b
    Example:
      gwcatdb models --format json
    """
    print_rows(options.catalogue(context).models(**options.given(context)), output_format)
