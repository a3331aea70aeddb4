import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format
from gwcatdb.cli.screen import print_listing

_MAIN_COLUMNS = ("model", "version", "status", "recipe", "training_data", "pipelines", "trained_on")


def models(
    context: typer.Context, as_of: options.AsOf = None, output_format: options.OutputFormat = Format.TABLE
) -> None:
    """List the models and their versions.

    \b
    Example:
      gwcatdb models --format json
    """
    print_listing(
        options.catalogue(context).models(**options.given(context)), output_format, _MAIN_COLUMNS, is_newest_last=True
    )
