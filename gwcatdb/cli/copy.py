from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def copy(
    context: typer.Context,
    target: Annotated[str, typer.Argument(metavar="PATH_OR_URL", help="A new SQLite file, or an empty database.")],
) -> None:
    """Copy everything into an empty SQLite or PostgreSQL database.

    \b
    Example:
      gwcatdb --db catalogue.sqlite copy postgresql://USER@HOST/gwcatdb
    """
    print_result(options.catalogue(context).copy(**options.given(context)))
