"""Rows on standard output: as a table to read, or at full precision as CSV or JSON."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from gwcatdb.cli.messages import print_result
from gwcatdb.domain.rounding import bounded, combined_p_astro_text, far_text, threshold_safe
from gwcatdb.domain.rows import Rows
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.text import aligned, csv_text

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


_THRESHOLDS = {
    "confidence": CONFIDENCE_THRESHOLD,
    "confidence_low": CONFIDENCE_THRESHOLD,
    "confidence_high": CONFIDENCE_THRESHOLD,
    "p_astro": P_ASTRO_THRESHOLD,
    "max_p_astro": P_ASTRO_THRESHOLD,
    "best_p_astro": P_ASTRO_THRESHOLD,
}
_NUMBER_FORMATS = {
    "gps_time": ".3f",
    "snr": ".2f",
    "probability": ".3f",
    "test_auc": ".3f",
    "lowest_confidence": ".3f",
    "confidence_change": "+.3f",
    "from_data": "+.3f",
    "from_model": "+.3f",
    "chirp_mass": ".4g",
    "total_mass": ".4g",
    "far_hz": ".4g",
    "far_per_year": ".4g",
    "min_far_per_year": ".4g",
    "best_far_per_year": ".4g",
    "combined_far_per_year": ".4g",
}


def as_rows(listing: "Rows | pd.DataFrame") -> Rows:
    return listing if isinstance(listing, Rows) else Rows.from_frame(listing)


def print_rows(listing: "Rows | pd.DataFrame", output_format: Format) -> None:
    print_batches([listing], output_format)


def print_batches(listings: Iterable["Rows | pd.DataFrame"], output_format: Format) -> None:
    """Print one table that comes in parts, each as it arrives. Only the first may be empty."""
    pieces = {Format.TABLE: _table_pieces, Format.CSV: _csv_pieces, Format.JSON: _json_pieces}[output_format]
    for piece in pieces(plain_rows(as_rows(listing)) for listing in listings):
        print_result(piece, end="")


def _csv_pieces(batches: Iterable[Rows]) -> Iterator[str]:
    for number, rows in enumerate(batches):
        yield csv_text(rows, has_header=not number)


def _json_pieces(batches: Iterable[Rows]) -> Iterator[str]:
    """The closing bracket comes last, so what an error cuts short is not valid JSON."""
    is_open = False
    for rows in batches:
        if records := Rows(_distinct(rows.columns), rows.values).records():
            text = json.dumps(records, indent=2, ensure_ascii=False, default=str)
            yield ("," if is_open else "[") + text.removeprefix("[").removesuffix("\n]")
            is_open = True
    yield "\n]\n" if is_open else "[]\n"


def _table_pieces(batches: Iterable[Rows]) -> Iterator[str]:
    """A column widens from the first batch that needs it to."""
    rule: list[str] = []
    is_numeric: list[bool] = []
    for number, rows in enumerate(batches):
        if not number:
            rule, is_numeric = [""] * len(rows.columns), [False] * len(rows.columns)
        cells = [list(map(cell_text, rows.columns, row)) for row in rows.values]
        rule = ["-" * max(map(len, column)) for column in zip(rows.columns, rule, *cells, strict=True)]
        is_numeric = [
            was or any(isinstance(row[column], int | float) for row in rows.values)
            for column, was in enumerate(is_numeric)
        ]
        lines = aligned([rows.columns, rule, *cells], is_numeric)[2 if number else 0 :]
        if not cells:
            lines.append("(no rows)")
        yield "\n".join([*lines, ""])


def filled_table_text(columns: Sequence[str], records: Sequence[Mapping[str, Any]]) -> str:
    """These columns of the records, without those that are empty throughout."""
    filled = [name for name in columns if any(record.get(name) is not None for record in records)]
    return table_text(Rows.from_records(filled or columns, records))


def interval_text(record: Mapping[str, Any]) -> str | None:
    """A record's `confidence_low` and `confidence_high` as one cell, if it has them."""
    low, high = record.get("confidence_low"), record.get("confidence_high")
    return None if low is None else f"{cell_text('confidence', low)}-{cell_text('confidence', high)}"


def with_bound(record: dict[str, Any], bound: str = "max_p_astro_bound") -> dict[str, Any]:
    """The record with the < or > of its `max_p_astro` inside that cell."""
    if record["max_p_astro"] is None or not record[bound]:
        return record
    return record | {"max_p_astro": bounded(record[bound], record["max_p_astro"]), bound: None}


def with_combined_bounds(record: dict[str, Any]) -> dict[str, Any]:
    """The record with each combined figure, and each from before, as text that holds its < or >."""
    shown = dict(record)
    for side in ("", "_before"):
        for name, bound, text in (
            ("combined_far_per_year", "combined_far_bound", far_text),
            ("combined_p_astro", "combined_p_astro_bound", combined_p_astro_text),
        ):
            if record.get(name + side) is not None:
                shown |= {name + side: text(record[name + side], record[bound + side]), bound + side: None}
    return shown


def rounded(listing: "Rows | pd.DataFrame", decimals: int, output_format: Format) -> Rows:
    """Shorter numbers for a screen. The other formats keep every digit."""
    rows = as_rows(listing)
    values = [tuple(round(each, decimals) if isinstance(each, float) else each for each in row) for row in rows.values]
    return Rows(rows.columns, values) if output_format is Format.TABLE else rows


def table_text(rows: Rows) -> str:
    return "".join(_table_pieces([plain_rows(rows)])).removesuffix("\n")


def plain_rows(rows: Rows) -> Rows:
    return Rows(rows.columns, [tuple(map(_plain, row)) for row in rows.values])


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        value = int(value) if value == value.to_integral_value() and value.is_finite() else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value


def cell_text(column: str, value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        column = column.removesuffix("_before").removesuffix("_after")
        if column == "combined_p_astro":
            return combined_p_astro_text(value)
        if column in _THRESHOLDS:
            return threshold_safe(value, _THRESHOLDS[column])
        return format(value, _NUMBER_FORMATS.get(column, ".15g"))
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    text = str(value)
    # Control characters in stored text would drive the terminal.
    return text if text.isprintable() else repr(text)


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    """A JSON object holds one value for each key, so a query's second `name` becomes `name:2`."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}:{seen[name]}")
    return tuple(distinct)
