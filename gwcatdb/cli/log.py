from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.output import Format
from gwcatdb.cli.screen import print_listing

_MAIN_COLUMNS = ("change", "recorded_at", "user", "verb", "summary")


def log(
    context: typer.Context,
    since: Annotated[str | None, typer.Option(metavar="TIME|CHANGE", help="Only what was stored since then.")] = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List every change: who stored what, and when.

    --since and --as-of take the numbers and the times, which are UTC.

    \b
    Example:
      gwcatdb log --since 2026-03-01
    """
    print_listing(
        options.catalogue(context).log(**options.given(context)), output_format, _MAIN_COLUMNS, is_newest_last=True
    )
