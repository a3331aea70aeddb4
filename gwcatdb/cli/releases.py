import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format, print_rows


def releases(
    context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """List the releases and their revisions.

    \b
    Example:
      gwcatdb releases --format csv
    """
    print_rows(options.catalogue(context).releases(**options.given(context)), output_format)
