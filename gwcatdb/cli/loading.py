"""Commands that load releases."""

from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_rows

Supersedes = Annotated[
    list[str] | None, typer.Option(metavar="RELEASE", help="Record that this release replaces that one.")
]
TimeOffset = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="What a replay adds to the injections' times.", show_default=False),
]
KnownSignals = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Real signals in a replay, to be labelled as signals.")
]
SignalOffset = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="What a replay adds to the known signals' times. Default: --time-offset."),
]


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
    supersedes: Supersedes = None,
    time_offset: TimeOffset = 0,
    known_signals: KnownSignals = None,
    signal_offset: SignalOffset = None,
) -> None:
    """Load one revision of a release.

    A file may be a folder, a tarball or gzipped, and its format is recognised by content.
    Content that equals the newest revision's changes nothing.

    \b
    Example:
      gwcatdb ingest triggers.csv --injections injections.csv --release my-mdc
    """
    from gwcatdb.api.loading import IngestOptions

    given = options.given(context, IngestOptions)
    print_result(options.catalogue(context).ingest(files or (), release=release, **given))


def fetch(
    context: typer.Context,
    published: Annotated[
        str, typer.Argument(metavar="RELEASE", help="GWTC-2.1, 3.0, 4.0, 4.1 or 5.0, or a catalogue at GWOSC.")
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
    supersedes: Supersedes = None,
    add: options.Add = False,
    allow_drop: options.AllowDrop = False,
    searched: options.Searched = None,
    far_cut: options.FarCut = None,
) -> None:
    """Download a published release, and ingest it.

    GWCATDB_ZENODO_URL and GWCATDB_GWOSC_URL may hold the address of a mirror.

    \b
    Example:
      gwcatdb fetch GWTC-4.1 --supersedes GWTC-4.0
    """
    from gwcatdb.api.loading import IngestOptions

    given = options.given(context, IngestOptions)
    print_result(options.catalogue(context).fetch(published, release=release, source=source, cache=cache, **given))


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, a folder or an archive.")],
    far_unit: options.FarUnit = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show a file's format, pipelines, units, span and coverage.

    It needs no database.

    \b
    Example:
      gwcatdb inspect search_data.tar.gz
    """
    from gwcatdb.api import loading

    inspection = loading.inspect(file, far_unit=far_unit)
    if output_format is Format.TABLE:
        print_result(inspection)
    else:
        print_rows(inspection.rows, output_format)


COMMANDS = (ingest, fetch, inspect)
