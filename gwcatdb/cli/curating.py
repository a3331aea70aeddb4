"""The main job, and its demonstration."""

from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import loading, options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_RECIPE, DEFAULT_SEED


def demo(out: options.Out = Path("demo")) -> None:
    """Curate a simulated catalogue, in two revisions.

    Its database is DIR/demo.sqlite, and it touches no other.

    \b
    Example:
      gwcatdb demo --out demo
    """
    from gwcatdb.api import standalone

    print_result(standalone.demo(out))


def curate(
    context: typer.Context,
    release: options.Release,
    out: options.Out,
    files: options.Files = None,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="MOCK",
            help="The mock to train on. Default: the last one given here, or at first a simulated MDC.",
        ),
    ] = None,
    injections: options.Injections = None,
    add: options.Add = False,
    allow_drop: options.AllowDrop = False,
    searched: options.Searched = None,
    far_cut: options.FarCut = None,
    far_unit: options.FarUnit = None,
    supersedes: loading.Supersedes = None,
    time_offset: loading.TimeOffset = 0,
    known_signals: loading.KnownSignals = None,
    signal_offset: loading.SignalOffset = None,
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
    from gwcatdb.api.loading import IngestOptions

    curation = options.catalogue(context).curate(
        files or (),
        release=release,
        out=out,
        on=on,
        recipe=recipe,
        seed=seed,
        pipelines=pipelines,
        features=features,
        site=site,
        **options.given(context, IngestOptions),
    )
    print_result(curation)


COMMANDS = (demo, curate)
