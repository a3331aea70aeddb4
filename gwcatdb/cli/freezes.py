from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format
from gwcatdb.cli.screen import print_listing
from gwcatdb.domain.errors import InputError

_MAIN_COLUMNS = ("freeze", "frozen_at", "user", "revisions")


def freezes(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The freeze to write to --out.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to write that freeze's file.")] = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List the freezes, or write one's file again.

    The list has each file's recorded SHA-256. `check` tests the stored files against those.

    \b
    Example:
      gwcatdb freezes
      gwcatdb freezes paper-2026 --out paper-2026.zip
    """
    if name is not None and out is not None and as_of is None:
        print_result(options.catalogue(context).frozen_file(name, out=out))
    elif name is None and out is None:
        print_listing(
            options.catalogue(context).freezes(as_of=as_of), output_format, _MAIN_COLUMNS, is_newest_last=True
        )
    else:
        raise InputError("To write a freeze's file, give NAME and --out, without --as-of. To list them, give neither.")
