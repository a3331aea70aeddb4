from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def segments(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Lists of segments.", show_default=False)],
    detector: Annotated[
        str | None, typer.Option(metavar="D", help="Such as H1. By default each file's name gives it.")
    ] = None,
) -> None:
    """Store when the detectors were observing.

    \b
    Example:
      gwcatdb segments o3b_H1_times.dat o3b_L1_times.dat o3b_V1_times.dat
    """
    print_result(options.catalogue(context).segments(**options.given(context)))
