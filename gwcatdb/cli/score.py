import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format, print_rows


def score(
    context: typer.Context,
    releases: options.Releases = None,
    models: options.Models = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Score or re-score releases.

    By default, every real release with every model that fits it.

    \b
    Example:
      gwcatdb score GWTC-3.0 --model xgboost
    """
    print_rows(options.catalogue(context).score(**options.given(context)), output_format)
