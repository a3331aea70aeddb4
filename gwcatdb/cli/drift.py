from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def drift(
    context: typer.Context,
    release: options.ReleaseArgument,
    model: options.Model = None,
    livetime_days: options.LivetimeDays = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the plots, and a page, here.")] = None,
) -> None:
    """Say whether a release resembles the mock that its model was trained on, and what differs.

    \b
    Example:
      gwcatdb drift GWTC-3.0 --out drift
    """
    result = options.catalogue(context).drift(**options.given(context))
    print_result(result)
    if result.page:
        print_result(f"Open {result.page}")
