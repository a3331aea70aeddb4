from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.domain.methods import DEFAULT_RECIPE
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_SEED
from gwcatdb.domain.studies import DEFAULT_SIGNAL_FRACTION


def evaluate(
    context: typer.Context,
    mock: Annotated[str, typer.Argument(metavar="MOCK", help="A mock release, or simulated-mdc, -mdc-long or -llpic.")],
    out: options.Out,
    test: Annotated[str | None, typer.Option(metavar="MOCK", help="Test on the whole of this other mock.")] = None,
    for_release: options.ForRelease = None,
    recipe: options.Recipe = DEFAULT_RECIPE,
    splits: Annotated[
        int | None, typer.Option(metavar="N", help="Default: 10 under the stable recipe, 100 under the paper's.")
    ] = None,
    features: Annotated[
        str, typer.Option(metavar="basic|full|both", help="3 features for each pipeline, 21, or the two side by side.")
    ] = DEFAULT_FEATURES,
    pipelines: options.Pipelines = options.ALL_DEFAULT_PIPELINES,
    signal_fraction: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of signals in a realistic candidate list.")
    ] = DEFAULT_SIGNAL_FRACTION,
    seed: options.Seed = DEFAULT_SEED,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Splits to run at once. Default: one for each core.")
    ] = None,
) -> None:
    """Validate the classifiers on a mock, over many splits.

    It writes a page, its figures and its tables, and stores the study.

    \b
    Example:
      gwcatdb evaluate simulated-mdc --test simulated-llpic --recipe paper --out study
    """
    print_result(options.catalogue(context).evaluate(**options.given(context)))
