"""The CSV files of a freeze. Numbers have all their digits, so they come back exactly."""

import io
from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from gwcatdb.domain import limits
from gwcatdb.publish.freeze.archive import Archive, MemberError

CANDIDATES = "candidates.csv"
TRIGGERS = "triggers.csv"
INJECTIONS = "injections.csv"
SCORES = "scores.csv"
REVIEWS = "reviews.csv"
SHEETS = (CANDIDATES, TRIGGERS, INJECTIONS, SCORES, REVIEWS)

_BYTES_PER_CELL = 16
_ARROW_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}


def read_sheet(archive: Archive, name: str, types: Mapping[str, type], *, optional: bool = False) -> pd.DataFrame:
    """These columns of a member. With `optional`, one that the file lacks is empty."""
    data = archive.read(name)
    n_line_ends = data.count(b"\n") + data.count(b"\r")
    # A column that the file lacks takes as much room as one that it has.
    if max(data.count(b",") + n_line_ends, n_line_ends * len(types)) * _BYTES_PER_CELL > limits.MAX_IN_MEMORY_BYTES:
        raise MemberError(f"{name} has more cells than fit in the limit on memory.")
    conversion = csv.ConvertOptions(
        column_types={column: _ARROW_TYPES[kind] for column, kind in types.items()},
        include_columns=list(types),
        include_missing_columns=optional,
        null_values=[""],
        strings_can_be_null=True,
    )
    try:
        table = csv.read_csv(
            io.BytesIO(data), csv.ReadOptions(use_threads=False), csv.ParseOptions(newlines_in_values=True), conversion
        )
    except pa.ArrowException as error:
        raise MemberError(f"{name} cannot be read: {error}") from None
    return table.to_pandas(use_threads=False)


def possible_columns(archive: Archive, name: str, columns: Iterable[str]) -> list[str]:
    """Those of these columns that a member may have, however its header is quoted. This is quicker than parsing."""
    text = archive.read(name).replace(b'"', b"")
    return [column for column in columns if column.replace('"', "").encode() in text]


def bare(text: str) -> str:
    """Text without the apostrophe that keeps a spreadsheet from running it."""
    return text.lstrip("'")
