"""Commands that load releases and write reports."""

from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_SEED


def demo(out: options.Out = Path("demo")) -> None:
    """Curate a simulated catalogue, in two revisions.

    It keeps a database of its own inside DIR, and touches no other.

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
            help="The mock to train on. Default: the last one given here, or at first simulated-mdc.",
        ),
    ] = None,
    injections: options.Injections = None,
    add: options.Add = False,
    allow_drop: options.AllowDrop = False,
    searched: options.Searched = None,
    far_cut: options.FarCut = None,
    far_unit: options.FarUnit = None,
    seed: options.Seed = DEFAULT_SEED,
    pipelines: options.Pipelines = options.ALL_DEFAULT_PIPELINES,
    features: options.Features = DEFAULT_FEATURES,
) -> None:
    """Ingest, train if needed, score and report.

    With no file, it uses the release's newest revision.

    \b
    Example:
      gwcatdb curate triggers.csv --release GWTC-3.0 --out o3b
    """
    curation = options.catalogue(context).curate(
        files or (),
        release=release,
        out=out,
        on=on,
        seed=seed,
        pipelines=pipelines,
        features=features,
        injections=injections or (),
        add=add,
        allow_drop=allow_drop,
        searched=searched,
        far_cut=far_cut,
        far_unit=far_unit,
    )
    print_result(curation)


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


def report(
    context: typer.Context,
    releases: Annotated[list[str], typer.Argument(metavar="RELEASE...", help="NAME or NAME@N.")],
    out: options.Out,
    models: options.Models = None,
) -> None:
    """Write the up-ranked and down-ranked tables, and a page.

    Without --model it shows lr, xgboost and mlp.

    \b
    Example:
      gwcatdb report GWTC-2.1 GWTC-3.0 --out o3
    """
    print_result(options.catalogue(context).report(releases, out=out, models=models or ()))


def upgrade(context: typer.Context) -> None:
    """Migrate the schema, after backing up a SQLite file.

    \b
    Example:
      gwcatdb --db catalogue.sqlite upgrade
    """
    print_result(options.catalogue(context).upgrade())
