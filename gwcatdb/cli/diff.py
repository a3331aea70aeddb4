from pathlib import Path
from typing import Annotated, Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import print_result
from gwcatdb.cli.output import Format, filled_table_text, print_rows

#: On a screen, without the columns that follow from the others.
_FIRST_COLUMNS = (
    "event", "difference", "model", "confidence", "best_p_astro", "max_p_astro", "combined_p_astro",
    "combined_far_per_year",
)  # fmt: skip
_LAST_COLUMNS = ("from_data", "from_model", "verdict", "catalogue", "cause")


def diff(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help="A release or a model, as NAME or NAME@N, or a freeze.")],
    b: Annotated[
        str | None,
        typer.Argument(metavar="B", help="Another. After a freeze, by default its releases as they are now."),
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="The one model to compare under.")
    ] = None,
    against: Annotated[str | None, typer.Option(metavar="MODEL", help="Another model, for B.")] = None,
    release: Annotated[str | None, typer.Option(metavar="NAME", help="The release to compare two models on.")] = None,
    flips: Annotated[
        bool, typer.Option("--flips", help="List only the moves across a threshold, the reviews and the renames.")
    ] = False,
    as_of: options.AsOf = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the rows there as the table `changes`, for a paper.")
    ] = None,
    style: options.Style = "plain",
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Explain what changed between two revisions, releases, freezes or model versions.

    Each change of confidence, or of combined p_astro, is split into a part from the data and a part from the model.
    Reviews, renames, and entering or leaving the catalogue are changes too.
    Write freeze:NAME for a freeze that shares its name with a release or a model.

    \b
    Example:
      gwcatdb diff GWTC-3.0@1 GWTC-3.0@2
      gwcatdb diff GWTC-3.0@1 GWTC-3.0@2 --model lr@1 --against lr@2
      gwcatdb diff lr@1 lr@2 --release GWTC-3.0 --flips
      gwcatdb diff submitted
    """
    result: Any = options.catalogue(context).diff(**options.given(context))
    if output_format is not Format.TABLE:
        print_rows(result.table, output_format)
        return
    if hasattr(result, "parts"):
        print_result(f"Changes from {result.before} to {result.after}.")
        for part in result.parts:
            print_result("")
            _print_part(part)
        if result.cumulative_sentence:
            print_result(f"\n{result.cumulative_sentence}")
    else:
        _print_part(result)
    if out is not None:
        print_result(f"Wrote the table as {out / 'changes.tex'}, with its data files beside it.")


def _print_part(result: Any) -> None:
    records = [
        record | {name: " > ".join(texts) or None for name, texts in result.shown_steps(record).items()}
        for record in result.records_to_print
    ]
    own = [f"{column.name}_{side}" for column in result.own_figures for side in ("before", "after")]
    if records:
        print_result(filled_table_text([*_FIRST_COLUMNS, *own, *_LAST_COLUMNS], records), end="\n\n")
    print_result(result)
