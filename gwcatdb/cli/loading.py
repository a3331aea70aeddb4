"""Commands that load releases."""

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def ingest(
    context: typer.Context,
    release: options.Release,
    files: options.Files = None,
    injections: options.Injections = None,
    add: options.Add = False,
    allow_drop: options.AllowDrop = False,
    searched: options.Searched = None,
    far_cut: options.FarCut = None,
    far_unit: options.FarUnit = None,
) -> None:
    """Load one revision of a release.

    Content that equals the newest revision's changes nothing.

    \b
    Example:
      gwcatdb ingest triggers.csv --injections injections.csv --release my-mdc
    """
    summary = options.catalogue(context).ingest(
        files or (),
        release=release,
        injections=injections or (),
        add=add,
        allow_drop=allow_drop,
        searched=searched,
        far_cut=far_cut,
        far_unit=far_unit,
    )
    print_result(summary)


COMMANDS = (ingest,)
