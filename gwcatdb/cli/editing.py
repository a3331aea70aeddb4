"""Commands with which editors record decisions and explain changes."""

from pathlib import Path
from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.looking import Event
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, filled_table_text, frame_rows, interval_text, print_rows

#: On a screen, without the columns that follow from the others.
_DIFF_COLUMNS = (
    "event", "difference", "model", "confidence_before", "confidence_after", "from_data", "from_model", "verdict",
    "cause",
)  # fmt: skip
_WHAT_IF_COLUMNS = (
    "event", "release", "revision", "model", "version", "probability", "confidence_before", "confidence", "interval",
    "max_p_astro", "verdict_before", "verdict", "outlier_reason",
)  # fmt: skip


def diff(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help="A release or a model, as NAME or NAME@N.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another of the same kind, or the same release.")],
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="The one model to compare under.")
    ] = None,
    against: Annotated[str | None, typer.Option(metavar="MODEL", help="Another model, for B.")] = None,
    release: Annotated[str | None, typer.Option(metavar="NAME", help="The release to compare two models on.")] = None,
    flips: Annotated[bool, typer.Option("--flips", help="List only the verdicts that flipped.")] = False,
    as_of: options.AsOf = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the rows there as the table `changes`, for a paper.")
    ] = None,
    style: Annotated[str, typer.Option(metavar="plain|revtex|aastex", help="The LaTeX style of that table.")] = "plain",
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Explain what changed between two revisions, releases or model versions.

    Each change of confidence is split into a part from the data and a part from the model.

    \b
    Example:
      gwcatdb diff GWTC-3.0@1 GWTC-3.0@2
      gwcatdb diff GWTC-3.0@1 GWTC-3.0@2 --model lr@1 --against lr@2
      gwcatdb diff lr@1 lr@2 --release GWTC-3.0 --flips
    """
    result = options.catalogue(context).diff(
        a, b, model=model, against=against, release=release, flips=flips, as_of=as_of, out=out, style=style
    )
    if output_format is not Format.TABLE:
        print_rows(result.rows, output_format)
        return
    records = [
        record | {name: _step(record[f"{name}_before"], record[f"{name}_after"]) for name in ("model", "verdict")}
        for record in result.rows.records()
    ]
    if records:
        print_result(filled_table_text(_DIFF_COLUMNS, records), end="\n\n")
    print_result(result)
    if out is not None:
        print_result(f"Wrote the table as {out / 'changes.tex'}, with its data files beside it.")


def _step(before: str | None, after: str | None) -> str | None:
    return before if before == after else f"{before or 'none'} > {after or 'none'}"


def what_if(
    context: typer.Context,
    subject: Annotated[str, typer.Argument(metavar="EVENT|FILE", help="A stored event, or a file of triggers.")],
    alterations: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="PIPELINE.QUANTITY=VALUE", help="Alter the event. Repeat it for several."),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="PIPELINE", help="Leave out this pipeline's trigger of the event.")
    ] = None,
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="The release whose coverage applies. A file needs one.")
    ] = None,
    models: options.Models = None,
    far_unit: options.FarUnit = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Score altered or new triggers, and store nothing.

    \b
    Example:
      gwcatdb what-if GW200311_103121 --set gstlal.far_per_year=0.02
      gwcatdb what-if candidate.csv --release GWTC-3.0
    """
    frame = options.catalogue(context).what_if(
        subject, set=alterations or (), without=without or (), release=release, models=models or (), far_unit=far_unit
    )
    if output_format is Format.TABLE:
        records = [record | {"interval": interval_text(record)} for record in frame_rows(frame).records()]
        print_result(filled_table_text(_WHAT_IF_COLUMNS, records))
    else:
        print_rows(frame_rows(frame), output_format)


def review(
    context: typer.Context,
    event: Event,
    status: Annotated[str, typer.Option(metavar="accepted|rejected|follow-up", help="The decision.")],
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="The reason for it.")] = None,
) -> None:
    """Record an editor's decision on an event. No score changes.

    \b
    Example:
      gwcatdb review GW200311_103121 --status follow-up --note "Ask for a spectrogram"
    """
    from gwcatdb.jobs import decide

    print_result(decide.review(options.database(context), event, status, note))


def retract(
    context: typer.Context,
    subject: Annotated[str, typer.Argument(metavar="NAME@N", help="A revision or a model version.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it is withdrawn.")],
    kind: Annotated[str | None, typer.Option(metavar="release|model", help="For a name that is both.")] = None,
    with_models: Annotated[
        bool, typer.Option("--with-models", help="Also retract the versions that were trained on this revision.")
    ] = False,
) -> None:
    """Withdraw a revision or a model version. It stays in the history.

    This cannot be undone.

    \b
    Example:
      gwcatdb retract GWTC-3.0@2 --reason "FARs were in the wrong unit"
    """
    from gwcatdb.jobs import decide

    print_result(decide.retract(options.database(context), subject, reason, kind=kind, with_models=with_models))


COMMANDS = (diff, what_if, review, retract)
