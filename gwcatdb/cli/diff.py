from pathlib import Path
from typing import Annotated, Any

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import is_verbose, print_result
from gwcatdb.cli.output import Format, filled_table_text, print_rows, table_text
from gwcatdb.cli.screen import fitted, print_left_out
from gwcatdb.domain.names import split_reference
from gwcatdb.domain.prose import counted
from gwcatdb.domain.rows import Record, Rows
from gwcatdb.domain.wrapping import wrapped
from gwcatdb.text import printable

#: The rows of the short table and their causes, together.
_MOST_LINES = 11
_DETAILS = ("max_p_astro", "combined_far_per_year", "from_data", "from_model")
#: Under --verbose, without the columns that follow from the others.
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
    parts = getattr(result, "parts", [result])
    print_result(result)
    if is_verbose():
        for part in parts:
            if records := [_for_a_reader(part, record) for record in part.records_to_print]:
                print_result(f"\n{part.heading}\n" if len(parts) > 1 else "\n", end="")
                print_result(filled_table_text([*_FIRST_COLUMNS, *_own_columns([part]), *_LAST_COLUMNS], records))
    elif largest := result.largest_changes:
        _print_largest(largest, len(result.records_to_print), parts)
    if out is not None:
        print_result(f"Wrote the table as {out / 'changes.tex'}, with its data files beside it.")


def _print_largest(largest: list[Record], n_rows: int, parts: list[Any]) -> None:
    """Causes are long, so each gets a number and a line below the table."""
    shown: list[Record] = []
    numbers: dict[str, int] = {}
    for record in largest:
        cause = f"{record['release_after']}: {record['cause']}" if len(parts) > 1 else record["cause"]
        if len(shown) + len({*numbers, cause}) >= _MOST_LINES:
            break
        number = numbers.setdefault(cause, len(numbers) + 1)
        # Their numbers would crowd out the figures.
        models = (split_reference(version)[0] for version in (record["model_before"], record["model_after"]) if version)
        labels = {"event": f"{record['event']} ({number})", "model": " > ".join(dict.fromkeys(models)) or None}
        shown.append(_for_a_reader(parts[0], record) | labels)
    main = ["event", "catalogue", "verdict", "model", "confidence", *_own_columns(parts), "combined_p_astro"]
    main, details = (
        [name for name in names if any(row.get(name) is not None for row in shown)]
        for names in ([*main, "best_p_astro"], _DETAILS)
    )
    table = fitted(Rows.from_records(main, shown))
    print_result(f"\n{table_text(table)}")
    print_result(wrapped(f"({number}) {printable(cause)}" for cause, number in numbers.items()))
    more = [counted(n_rows - len(shown), "more row")] if n_rows > len(shown) else []
    print_left_out([*more, *main[len(table.columns) :], *details])


def _for_a_reader(part: Any, record: Record) -> Record:
    return record | {name: " > ".join(texts) or None for name, texts in part.shown_steps(record).items()}


def _own_columns(parts: list[Any]) -> list[str]:
    names = dict.fromkeys(column.name for part in parts for column in part.own_figures)
    return [f"{name}_{side}" for name in names for side in ("before", "after")]
