import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format
from gwcatdb.cli.screen import print_listing

_MAIN_COLUMNS = ("release", "revision", "status", "kind", "candidates", "superseded_by", "scored_by")


def releases(
    context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """List the releases and their revisions.

    \b
    Example:
      gwcatdb releases --format csv
    """
    print_listing(
        options.catalogue(context).releases(**options.given(context)), output_format, _MAIN_COLUMNS, is_newest_last=True
    )
