from typing import Annotated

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
    uncovered: options.Uncovered = None,
    far_factor: options.FarFactor = None,
    livetime_days: options.TrueLivetime = None,
    confirm: options.Confirm = None,
    far_unit: options.FarUnit = None,
    pipeline: options.Pipeline = None,
    supersedes: options.Supersedes = None,
    time_offset: options.TimeOffset = 0,
    known_signals: options.KnownSignals = None,
    signal_offset: options.SignalOffset = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be stored and what would change, and store nothing.")
    ] = False,
) -> None:
    """Load one revision of a release, or a campaign of injections.

    A file may be a folder, a tarball or gzipped, and its format is recognised by content.
    Content that equals the newest revision's changes nothing.

    \b
    Example:
      gwcatdb ingest triggers.csv --injections injections.csv --release my-mdc
    """
    print_result(options.catalogue(context).ingest(**options.given(context)))
