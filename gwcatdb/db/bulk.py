"""Frames to and from the driver. SQLAlchemy's own inserts take three times as long."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

#: Rows become Python objects this many at a time, which bounds the memory that a transfer needs.
_CHUNK_ROWS = 50_000


def insert_frame(connection: sa.Connection, table: sa.Table, frame: pd.DataFrame) -> None:
    """Append the frame's rows. NaN becomes NULL, and columns that the table lacks are left out."""
    columns = [name for name in frame.columns if name in table.c and frame[name].notna().any()]
    if not columns:
        return
    target = f"{table.name} ({', '.join(columns)})"
    cursor: Any = connection.connection.cursor()
    with closing(cursor):
        if connection.dialect.name == "sqlite":
            marks = ", ".join("?" * len(columns))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", _rows(table, frame[columns]))
        else:
            with cursor.copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types([table.c[name].type.compile(connection.dialect).lower() for name in columns])
                for row in _rows(table, frame[columns]):
                    copy.write_row(row)


def read_frame(connection: sa.Connection, query: sa.Select[Any]) -> pd.DataFrame:
    """Run a query of numbers and text. A column's dtype follows from its SQL type, never from its values."""
    dtypes = {name: _dtype(column) for name, column in query.selected_columns.items()}
    chunks = []
    with connection.execute(query) as result:
        while rows := result.cursor.fetchmany(_CHUNK_ROWS):
            chunks.append(_frame(rows, dtypes))
    return chunks[0] if len(chunks) == 1 else pd.concat(chunks or [_frame([], dtypes)], ignore_index=True)


def _frame(rows: Sequence[Sequence[Any]], dtypes: dict[str, str]) -> pd.DataFrame:
    cells = np.array(rows, dtype=object).reshape(len(rows), len(dtypes))
    return pd.DataFrame(
        {
            name: pd.array(values, dtype="str") if dtype == "str" else values.astype(dtype)
            for (name, dtype), values in zip(dtypes.items(), cells.T, strict=True)
        }
    )


def _dtype(column: sa.ColumnElement[Any]) -> str:
    kind = column.type.python_type
    may_be_null = getattr(getattr(column, "element", column), "nullable", False)
    if kind is str:
        return "str"
    return "float64" if kind is float or may_be_null else "bool" if kind is bool else "int64"


def _rows(table: sa.Table, frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(frame), _CHUNK_ROWS):
        chunk = frame.iloc[start : start + _CHUNK_ROWS]
        yield from zip(*(_values(chunk[name], table.c[name]) for name in chunk.columns), strict=True)


def _values(series: pd.Series, column: sa.Column[Any]) -> list[Any]:
    missing = series.isna().to_numpy()
    if isinstance(column.type, sa.Integer):
        series = series.fillna(0).astype("int64")
    values = series.to_numpy()
    return (np.where(missing, np.array(None), values) if missing.any() else values).tolist()
