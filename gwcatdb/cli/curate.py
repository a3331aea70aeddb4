from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.methods import DEFAULT_RECIPE
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_SEED


def curate(
    context: typer.Context,
    release: options.Release,
    out: options.Out,
    files: options.Files = None,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="MOCK",
            help="The mock or campaign to train on. Default: the last mock given here, or at first a simulated MDC.",
        ),
    ] = None,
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
    recipe: options.Recipe = DEFAULT_RECIPE,
    seed: options.Seed = DEFAULT_SEED,
    pipelines: options.Pipelines = options.ALL_DEFAULT_PIPELINES,
    features: options.Features = DEFAULT_FEATURES,
    site: options.Site = True,
) -> None:
    """Ingest, train if needed, score and report.

    With no file, it uses the release's newest revision.

    \b
    Example:
      gwcatdb curate triggers.csv --release GWTC-3.0 --out o3b
    """
    print_result(options.catalogue(context).curate(**options.given(context)))
