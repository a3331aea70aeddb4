"""Commands that simulate mocks, train models and score with them."""

from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_frame
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_RECIPE, DEFAULT_SEED


def simulate(
    out: options.Out,
    preset: Annotated[str, typer.Option(metavar="mdc|mdc-long|llpic|catalogue", help="What to imitate.")] = "mdc",
    seed: options.Seed = DEFAULT_SEED,
) -> None:
    """Write a simulated mock: triggers.csv and injections.csv.

    \b
    Example:
      gwcatdb simulate --preset llpic --seed 1 --out mock
    """
    from gwcatdb.api import standalone

    simulation = standalone.simulate(preset, seed=seed, out=out)
    print_result(
        f"Simulated {len(simulation.triggers):,} triggers and {len(simulation.injections):,} injections: "
        f"{out / 'triggers.csv'}, {out / 'injections.csv'}"
    )


def train(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The model's name.")],
    on: Annotated[
        str,
        typer.Option(metavar="MOCK", help="A mock release, or simulated-mdc, simulated-mdc-long or simulated-llpic."),
    ],
    classifier: Annotated[str, typer.Option(metavar="lr|mlp|knn|xgboost", help="KNN gives no confidence.")],
    for_release: Annotated[
        str | None, typer.Option("--for", metavar="RELEASE", help="Use only what this release covers.")
    ] = None,
    recipe: options.Recipe = DEFAULT_RECIPE,
    tune: Annotated[
        bool, typer.Option("--tune", help="Search for KNN's k or XGBoost's size, on the training part.")
    ] = False,
    seed: options.Seed = DEFAULT_SEED,
    pipelines: options.Pipelines = options.ALL_DEFAULT_PIPELINES,
    features: options.Features = DEFAULT_FEATURES,
) -> None:
    """Add a model version.

    The same request twice adds one.

    \b
    Example:
      gwcatdb train lr --on my-mdc --classifier lr --for GWTC-3.0
    """
    trained = options.catalogue(context).train(
        name,
        on=on,
        classifier=classifier,
        for_release=for_release,
        recipe=recipe,
        tune=tune,
        seed=seed,
        pipelines=pipelines,
        features=features,
    )
    print_result(trained)


def score(
    context: typer.Context,
    releases: Annotated[
        list[str] | None, typer.Argument(metavar="RELEASE", help="NAME or NAME@N.", show_default=False)
    ] = None,
    models: options.Models = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Score or re-score releases.

    By default, every real release with every model that fits it.

    \b
    Example:
      gwcatdb score GWTC-3.0 --model xgboost
    """
    print_frame(options.catalogue(context).score(releases or (), models=models or ()), output_format)


COMMANDS = (simulate, train, score)
