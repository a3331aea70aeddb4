from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def rename(
    context: typer.Context,
    event: options.Event,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that it is to show.")],
) -> None:
    """Give an event another name. The old one still finds it.

    \b
    Example:
      gwcatdb rename S230529ay GW230529_181500
    """
    print_result(options.catalogue(context).rename(**options.given(context)))
