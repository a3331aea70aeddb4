from typing import Annotated

import typer

from gwcatdb.cli import options
from gwcatdb.cli.messages import is_verbose, print_result
from gwcatdb.cli.output import Format, as_rows, print_rows, rounded, table_text
from gwcatdb.cli.screen import print_left_out, print_listing
from gwcatdb.domain.prose import counted
from gwcatdb.domain.rows import Record, Rows

_MAIN_COLUMNS = ("study", "recipe", "trained_on", "tested_on", "features", "splits", "for_release", "evaluated_at")
_MAIN_METRICS = ("auc", "sensitivity", "false_positive_rate")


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
    rows = as_rows(options.catalogue(context).studies(**options.given(context)))
    if number is None:
        print_listing(rounded(rows, 4, output_format), output_format, _MAIN_COLUMNS, is_newest_last=True)
    elif output_format is Format.TABLE and not is_verbose():
        _print_main_metrics(number, rows.records())
    else:
        print_rows(rounded(rows, 4, output_format), output_format)


def _print_main_metrics(number: int, metrics: list[Record]) -> None:
    by_method: dict[tuple[str, str], Record] = {}
    for each in metrics:
        row = by_method.setdefault((each["features"], each["method"]), dict(each))
        if each["metric"] in _MAIN_METRICS and each["mean"] is not None:
            row[each["metric"]] = f"{each['mean']:.3f} ({each['low']:.3f}-{each['high']:.3f})"
    print_result(f"Study {number}: each mean over the splits, with its 5th to 95th percentile.\n")
    print_result(table_text(Rows.from_records(["features", "method", *_MAIN_METRICS], by_method.values())))
    print_left_out([counted(len({each["metric"] for each in metrics} - {*_MAIN_METRICS}), "more metric")])
