from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result


def fetch(
    context: typer.Context,
    published: Annotated[
        str,
        typer.Argument(
            metavar="RELEASE",
            help="GWTC-2.1, 3.0, 4.0, 4.1 or 5.0; O3-injections, O4a-injections or O4ab-injections; or a catalogue "
            "at GWOSC.",
        ),
    ],
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name to store it under. Default: its own.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="zenodo|gwosc", help="Default: Zenodo, for the releases that are there.")
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where downloads are kept. Default: GWCATDB_CACHE, or your cache folder."),
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Ask GWOSC again for each event's figures, and for the segments.")
    ] = False,
    supersedes: options.Supersedes = None,
    add: options.Add = False,
    allow_drop: options.AllowDrop = False,
    searched: options.Searched = None,
    far_cut: options.FarCut = None,
    uncovered: options.Uncovered = None,
    far_factor: options.FarFactor = None,
    livetime_days: options.TrueLivetime = None,
    confirm: options.Confirm = None,
) -> None:
    """Download a published release, and ingest it.

    The segments of its runs come from GWOSC, unless they are stored.
    GWCATDB_ZENODO_URL and GWCATDB_GWOSC_URL may hold the address of a mirror.

    \b
    Example:
      gwcatdb fetch GWTC-4.1 --supersedes GWTC-4.0
    """
    print_result(options.catalogue(context).fetch(**options.given(context)))
