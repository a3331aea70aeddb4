"""Commands that validate, compare and explain models."""

from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, print_frame, print_rows
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.settings import DEFAULT_FEATURES, DEFAULT_RECIPE, DEFAULT_SEED
from gwcatdb.domain.studies import DEFAULT_SIGNAL_FRACTION

FiguresOut = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Also write figures into this folder.")]


def evaluate(
    context: typer.Context,
    mock: Annotated[str, typer.Argument(metavar="MOCK", help="A mock release, or simulated-mdc or simulated-llpic.")],
    out: options.Out,
    test: Annotated[str | None, typer.Option(metavar="MOCK", help="Test on the whole of this other mock.")] = None,
    for_release: Annotated[
        str | None, typer.Option("--for", metavar="RELEASE", help="Use only what this release covers.")
    ] = None,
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
    evaluation = options.catalogue(context).evaluate(
        mock,
        out=out,
        test=test,
        for_release=for_release,
        recipe=recipe,
        splits=splits,
        features=features,
        pipelines=pipelines,
        signal_fraction=signal_fraction,
        seed=seed,
        workers=workers,
    )
    print_result(evaluation)


def studies(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(metavar="STUDY", help="A study's number.", show_default=False)] = None,
    as_of: options.AsOf = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List the stored studies, or one study's metrics.

    \b
    Example:
      gwcatdb studies 1 --format csv
    """
    from gwcatdb.api import study_lookups

    rows = study_lookups.studies(options.database(context), number, as_of)
    if output_format is Format.TABLE:
        values = [tuple(round(each, 4) if isinstance(each, float) else each for each in row) for row in rows.values]
        rows = Rows(rows.columns, values)
    print_rows(rows, output_format)


def compare(
    context: typer.Context,
    release: Annotated[str, typer.Argument(metavar="RELEASE", help="NAME or NAME@N.")],
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="Two or more, as NAME or NAME@N.")],
    out: FiguresOut = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """List where models agree on a release, and plot confidence against confidence.

    \b
    Example:
      gwcatdb compare GWTC-3.0 lr xgboost mlp --out comparison
    """
    from gwcatdb.domain.rounding import threshold_safe
    from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD

    frame = options.catalogue(context).compare(release, models, out=out)
    if output_format is Format.TABLE:
        for name in frame.filter(regex="^confidence_"):
            frame[name] = frame[name].map(lambda value: threshold_safe(value, CONFIDENCE_THRESHOLD), na_action="ignore")
        frame = frame.drop(columns="models_agreeing").rename(columns=lambda name: name.removeprefix("confidence_"))
    print_frame(frame, output_format)
    if out and output_format is Format.TABLE:
        print_result(f"Open {out / 'index.html'}")


def explain(
    context: typer.Context,
    event: Annotated[
        str | None, typer.Argument(metavar="EVENT", help="A name, an alias or a GPS time.", show_default=False)
    ] = None,
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="The release to take the event from, or to explain whole.")
    ] = None,
    models: options.Models = None,
    background: Annotated[
        str | None, typer.Option(metavar="RELEASE", help="Explain against this release, not the training mock.")
    ] = None,
    out: FiguresOut = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Show what decided an event's score, or a release's scores.

    \b
    Example:
      gwcatdb explain GW200311_103121 --model xgboost --out why
    """
    explained = options.catalogue(context).explain(
        event, release=release, models=models or (), background=background, out=out
    )
    if output_format is not Format.TABLE:
        print_frame(explained.contributions if event else explained.importance, output_format)
    else:
        print_result("\n".join([str(explained), *(f"Wrote {path}" for path in explained.files)]))


COMMANDS = (evaluate, studies, compare, explain)
