from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format
from gwcatdb.cli.screen import print_listing

_MAIN_COLUMNS = ("release", "revision", "model", "version", "candidates", "scored", "status")


def score(
    context: typer.Context,
    releases: options.Releases = None,
    models: options.Models = None,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The release's log-odds from a classifier of your own.")
    ] = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Score or re-score releases.

    By default, every real release with every model that fits it.

    \b
    Example:
      gwcatdb score GWTC-3.0 --model xgboost
      gwcatdb score GWTC-3.0 --model mine --scores log-odds.csv
    """
    print_listing(options.catalogue(context).score(**options.given(context)), output_format, _MAIN_COLUMNS)
