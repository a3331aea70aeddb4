"""Commands that write reports."""

from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.settings import DEFAULT_RECIPE


def report(
    context: typer.Context,
    releases: Annotated[list[str], typer.Argument(metavar="RELEASE...", help="NAME or NAME@N.")],
    out: options.Out,
    models: options.Models = None,
    recipe: options.Recipe = DEFAULT_RECIPE,
    as_of: options.AsOf = None,
) -> None:
    """Write the up-ranked and down-ranked tables, and a page.

    Without --model it shows lr, xgboost and mlp.

    \b
    Example:
      gwcatdb report GWTC-2.1 GWTC-3.0 --out o3
    """
    print_result(options.catalogue(context).report(releases, out=out, models=models or (), recipe=recipe, as_of=as_of))


COMMANDS = (report,)
