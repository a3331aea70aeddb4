from pathlib import Path
from typing import Annotated

import typer

import gwcatdb
from gwcatdb.cli.messages import print_result


def verify(file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `freeze` wrote.")]) -> None:
    """Check a freeze's checksums, and compute its scores again.

    It needs no database and no network, and runs nothing from the file.

    \b
    Example:
      gwcatdb verify paper-2026.zip
    """
    print_result(gwcatdb.verify(file))
