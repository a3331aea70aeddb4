from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.methods import DEFAULT_RECIPE, trainable_kinds
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_SEED


def train(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The model's name.")],
    on: Annotated[
        str,
        typer.Option(metavar="MOCK", help="A mock release, a campaign, or simulated-mdc, -mdc-long, -llpic or -sky."),
    ],
    classifier: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(trainable_kinds()),
            help="KNN gives no confidence, and combined gives a FAR and a p_astro.",
        ),
    ] = None,
    scores: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="In place of --classifier: your own one's log-odds for held-out candidates."),
    ] = None,
    for_release: options.ForRelease = None,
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
      gwcatdb train mine --on my-mdc --scores held-out.csv --for GWTC-3.0
    """
    print_result(options.catalogue(context).train(**options.given(context)))
