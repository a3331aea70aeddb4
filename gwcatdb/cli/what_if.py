from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import is_verbose, print_result
from gwcatdb.cli.output import (
    Format,
    as_rows,
    cell_text,
    filled_table_text,
    interval_text,
    print_rows,
    table_text,
    with_bound,
    with_combined_bounds,
)
from gwcatdb.cli.screen import fitted, print_left_out
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.rows import Record, Rows, grouped
from gwcatdb.text import printable

_MOST_CANDIDATES = 12
_FIGURES = ("confidence", "verdict", "combined_p_astro", "combined_far_per_year")
#: Under --verbose, without the columns that follow from the others.
_COLUMNS = (
    "event", "release", "revision", "model", "version", "confidence_before", "confidence", "interval",
    "max_p_astro", "verdict_before", "verdict", "combined_p_astro_before", "combined_p_astro",
    "combined_far_per_year_before", "combined_far_per_year", "outlier_reason",
)  # fmt: skip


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
    pipeline: options.Pipeline = None,
    output_format: options.OutputFormat = Format.TABLE,
) -> None:
    """Score altered or new triggers, and store nothing.

    \b
    Example:
      gwcatdb what-if GW200311_103121 --set gstlal.far_per_year=0.02
      gwcatdb what-if candidate.csv --release GWTC-3.0
    """
    rows = as_rows(options.catalogue(context).what_if(set=alterations or (), **options.given(context, "alterations")))
    if output_format is not Format.TABLE:
        print_rows(rows, output_format)
    elif is_verbose():
        print_result(filled_table_text(_COLUMNS, [_for_a_reader(record) for record in rows.records()]))
    else:
        _print_in_short(rows.records())


def _print_in_short(records: list[Record]) -> None:
    """One candidate gets a row for each model. Several get a row each, the strongest first."""
    candidates = sorted(grouped(records, "event").values(), key=_strength, reverse=True)
    revision = f"{records[0]['release']}@{records[0]['revision']}"
    if len(candidates) == 1:
        print_result(f"{printable(records[0]['event'])} would score as follows in {revision}. Nothing is stored.")
        shown, left_out = [_model_row(record) for record in records], []
    else:
        print_result(f"{counted(len(candidates), 'candidate')} would score as follows in {revision}, strongest first.")
        shown, left_out = [_candidate_row(scores) for scores in candidates[:_MOST_CANDIDATES]], ["any stored scores"]
        if len(candidates) > len(shown):
            left_out.insert(0, counted(len(candidates) - len(shown), "more candidate"))
    filled = [name for name in shown[0] if any(row[name] for row in shown)]
    table = fitted(Rows.from_records(filled, shown))
    print_result(f"\n{table_text(table)}")
    if len(candidates) == 1:
        for reason, scores in grouped(records, "outlier_reason").items():
            if reason:
                print_result(f"It is an outlier to {listed(score['model'] for score in scores)}: {reason}.")
    print_left_out([*left_out, *filled[len(table.columns) :], "interval", "max_p_astro"])


def _strength(scores: list[Record]) -> tuple[float, ...]:
    return tuple(max(score[name] or 0 for score in scores) for name in ("combined_p_astro", "confidence"))


def _model_row(record: Record) -> Record:
    record = _for_a_reader(record)
    steps = {name: _step(name, record[f"{name}_before"], record[name]) for name in _FIGURES}
    return {"model": f"{record['model']}@{record['version']}", **steps}


def _step(column: str, before: object, after: object) -> str | None:
    """Both values, or one where they read the same or there was none before."""
    if before is None:
        return None if after is None else cell_text(column, after)
    return " > ".join(dict.fromkeys([cell_text(column, before), "none" if after is None else cell_text(column, after)]))


def _candidate_row(scores: list[Record]) -> Record:
    """Each classifier's confidence is under its name, with any verdict that disagrees with the searches."""
    row = {"event": scores[0]["event"]}
    for name in ("combined_p_astro", "combined_far_per_year"):
        row[name] = next(filter(None, (with_combined_bounds(score)[name] for score in scores)), None)
    for score in scores:
        marks = [score["verdict"]] if score["verdict"] in ("up", "down") else []
        marks += ["outlier"] if score["outlier_reason"] else []
        text = " ".join([cell_text("confidence", score["confidence"]), *marks])
        row[f"{score['model']}@{score['version']}"] = None if score["confidence"] is None else text
    return row


def _for_a_reader(record: Record) -> Record:
    return with_combined_bounds(with_bound(record)) | {"interval": interval_text(record)}
