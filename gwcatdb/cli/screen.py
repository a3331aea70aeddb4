"""A table for a person to read: its main columns, as far as they fit the terminal, and its first rows."""

import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gwcatdb.cli.messages import is_verbose, print_result
from gwcatdb.cli.output import Format, as_rows, cell_text, plain_rows, print_rows, table_text
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.rows import Rows

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 20
_WIDTH_IN_A_PIPE = 100
_COLUMN_GAP = 2
#: Text is never cut below this, so that names, times and figures stay whole.
_SHORTEST_CUT_TEXT = 28
_CUT_MARK = "..."


def print_listing(
    listing: "Rows | pd.DataFrame", output_format: Format, main: Sequence[str], *, is_newest_last: bool = False
) -> None:
    """Print a command's rows: whole as CSV or JSON, and otherwise for a screen."""
    if output_format is Format.TABLE:
        print_table(as_rows(listing), main=main, is_newest_last=is_newest_last)
    else:
        print_rows(listing, output_format)


def print_table(
    rows: Rows, *, main: Sequence[str], most_rows: int = MOST_ROWS, is_newest_last: bool = False, n_more_rows: int = 0
) -> None:
    """Print the `main` columns that fit and the first rows, or the newest, and then say what was left out.

    Put the columns that matter least at the end of `main`: they go first. A column that is empty
    throughout is not shown. --verbose prints every row, and every other column. `n_more_rows` were left out already.
    """
    if rows.values:
        filled = [name for place, name in enumerate(rows.columns) if any(row[place] is not None for row in rows.values)]
        rows = _with_columns(rows, filled)
    if is_verbose():
        print_result(table_text(rows))
        return
    first = Rows(rows.columns, _newest(rows.values, most_rows) if is_newest_last else rows.values[:most_rows])
    first = plain_rows(_with_columns(first, [name for name in main if name in rows.columns]))
    shown = fitted(first)
    print_result(table_text(shown))

    n_hidden = len(rows.values) - len(shown.values) + n_more_rows
    left_out = [counted(n_hidden, "older row" if is_newest_last else "more row")] if n_hidden else []
    if rows.values and (n_columns := len(rows.columns) - len(shown.columns)):
        left_out.append(counted(n_columns, "more column"))
    if shown.values != [row[: len(shown.columns)] for row in first.values]:
        left_out.append("the ends of long texts")
    print_left_out(left_out)


def _newest(values: Sequence[tuple[Any, ...]], most_rows: int) -> list[tuple[Any, ...]]:
    """The last rows of each name in the first column, so that one release's many revisions hide no other release."""
    n_later: Counter[object] = Counter()
    ages = {}
    for place in reversed(range(len(values))):
        name = values[place][0]
        ages[place] = n_later[name]
        n_later[name] += 1
    youngest = sorted(ages, key=lambda place: ages[place])[:most_rows]
    return [values[place] for place in sorted(youngest)]


def print_left_out(things: Sequence[str]) -> None:
    """It goes to standard error, so that someone who pipes the table into `grep` still learns that it is not whole."""
    if things:
        print(f"Not shown: {listed(things)}. --verbose shows all.", file=sys.stderr)


def screen_width() -> int:
    return shutil.get_terminal_size((_WIDTH_IN_A_PIPE, 0)).columns


def fitted(rows: Rows) -> Rows:
    """The rows within the screen's width: long texts are cut, and the last columns go. The first column stays whole."""
    room = screen_width()
    widths = [
        max([len(name), *(len(cell_text(name, row[place])) for row in rows.values)])
        for place, name in enumerate(rows.columns)
    ]
    limits = list(widths)
    for place, name in enumerate(rows.columns):
        if place:
            limits[place] = min(widths[place], max(len(name), _SHORTEST_CUT_TEXT))
    while len(limits) > 1 and _line_width(limits) > room:
        limits.pop()
    for place, limit in enumerate(limits):
        limits[place] = min(widths[place], limit + max(0, room - _line_width(limits)))
    values = [tuple(map(_cut, row, limits)) for row in rows.values]
    return Rows(rows.columns[: len(limits)], values)


def _line_width(widths: Sequence[int]) -> int:
    return sum(widths) + _COLUMN_GAP * (len(widths) - 1)


def _cut(value: object, width: int) -> object:
    if not isinstance(value, str) or len(text := cell_text("", value)) <= width:
        return value
    # Cutting at a space leaves no part of a number, which would read as another number.
    words = text[: width - len(_CUT_MARK)]
    return (words.rpartition(" ")[0] + " " if " " in words else words) + _CUT_MARK


def _with_columns(rows: Rows, columns: Sequence[str]) -> Rows:
    places = [rows.columns.index(name) for name in columns]
    return Rows(tuple(columns), [tuple(row[place] for place in places) for row in rows.values])
