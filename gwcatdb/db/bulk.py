"""Many rows to and from the driver. SQLAlchemy's own inserts take three times as long."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.progress import advance, tracked

#: Rows become Python objects this many at a time, which bounds the memory that a transfer needs.
CHUNK_ROWS = 10_000
#: So few rows stay in the processor's cache on their way to the driver.
_ROWS_TO_INSERT = 2000
#: The most that every build of SQLite takes in one statement.
_SQLITE_PARAMETERS = 999

#: Some rows of a table, as the values of each column.
Chunk = Sequence[Sequence[Any]]


def insert_frame(connection: sa.Connection, table: sa.Table, frame: pd.DataFrame) -> None:
    """Append the frame's rows. NaN becomes NULL, and columns that the table lacks are left out."""
    columns = [name for name in frame.columns if name in table.c and frame[name].first_valid_index() is not None]
    if columns:
        chunks = _chunks(table, frame[columns], is_for_sqlite=connection.dialect.name == "sqlite")
        insert_chunks(connection, table, columns, chunks, has_exact_types=True)


def insert_chunks(
    connection: sa.Connection, table: sa.Table, names: list[str], chunks: Iterable[Chunk], *, has_exact_types: bool
) -> None:
    """Append rows. Values of exactly their columns' types go to PostgreSQL as binary; it parses others, as text."""
    quoting = connection.dialect.identifier_preparer
    target = f"{quoting.format_table(table)} ({', '.join(map(quoting.quote, names))})"
    cursor: Any = connection.connection.cursor()
    with closing(cursor):
        if connection.dialect.name == "sqlite":
            _insert_into_sqlite(cursor, target, chunks)
            return
        with cursor.copy(f"COPY {target} FROM STDIN (FORMAT {'BINARY' if has_exact_types else 'TEXT'})") as copy:
            if has_exact_types:
                copy.set_types([table.c[name].type.compile(connection.dialect).lower() for name in names])
            for chunk in chunks:
                for row in zip(*chunk, strict=True):
                    copy.write_row(row)


def _insert_into_sqlite(cursor: Any, target: str, chunks: Iterable[Chunk]) -> None:
    for columns in chunks:
        width = len(columns)
        values: list[Any] = [None] * (width * len(columns[0]))
        for position, column in enumerate(columns):
            values[position::width] = column
        for statement, batches in sqlite_statements(target, width, values):
            cursor.executemany(statement, batches)


def sqlite_statements(target: str, width: int, values: list[Any]) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    """The arguments of `executemany` for these rows, laid end to end. Many go in a statement, which is quicker."""
    step, row = width * (_SQLITE_PARAMETERS // width), f"({', '.join('?' * width)})"
    for size, batches in groupby((values[start : start + step] for start in range(0, len(values), step)), len):
        # FAIL spares SQLite a journal for each statement. An error undoes the whole transaction anyway.
        yield f"INSERT OR FAIL INTO {target} VALUES {', '.join([row] * (size // width))}", batches


def read_frame(connection: sa.Connection, query: sa.Select[Any]) -> pd.DataFrame:
    """Run a query of numbers and text. A column's dtype follows from its SQL type, never from its values."""
    dtypes = {name: _dtype(column) for name, column in query.selected_columns.items()}
    chunks = []
    with connection.execute(query) as result:
        while rows := result.cursor.fetchmany(CHUNK_ROWS):
            chunks.append(_frame(rows, dtypes))
    return chunks[0] if len(chunks) == 1 else pd.concat(chunks or [_frame([], dtypes)], ignore_index=True)


def read_numbers(connection: sa.Connection, query: sa.Select[Any], most_rows: int) -> pd.DataFrame:
    """Run a query of floats that may give millions of rows. It holds them once, and tells its progress."""
    names, n_rows = list(query.selected_columns.keys()), 0
    columns = np.empty((len(names), most_rows))
    # PostgreSQL's driver would otherwise hold the whole result as text.
    with connection.execute(query.execution_options(yield_per=CHUNK_ROWS)) as result:
        for rows in result.partitions():
            columns[:, n_rows : n_rows + len(rows)] = np.array(list(map(tuple, rows)), np.float64).T
            n_rows += len(rows)
            advance(n_rows, most_rows)
    return pd.DataFrame(columns[:, :n_rows].T, columns=names, copy=False)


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


def _chunks(table: sa.Table, frame: pd.DataFrame, *, is_for_sqlite: bool) -> Iterator[Chunk]:
    columns = [_driver_values(frame[name], table.c[name], is_for_sqlite) for name in frame.columns]
    for start in tracked(range(0, len(frame), _ROWS_TO_INSERT)):
        yield [values(slice(start, start + _ROWS_TO_INSERT)) for values in columns]


def _driver_values(series: pd.Series, column: sa.Column[Any], is_for_sqlite: bool) -> Callable[[slice], list[Any]]:
    """What gives some of a column's rows as Python objects."""
    # Python's sqlite3 is slow to bind None, True and False. SQLite itself stores NaN as NULL.
    null = np.array(np.nan if is_for_sqlite else None, dtype=object)
    if series.dtype == "str":
        # Most text is a few words, over and over, which then share their objects.
        codes, distinct = series.factorize()
        words = np.append(np.asarray(distinct), null)
        return lambda rows: words[codes[rows]].tolist()
    missing = series.isna().to_numpy()
    if isinstance(column.type, (sa.Integer, sa.Boolean) if is_for_sqlite else sa.Integer):
        series = series.fillna(0).astype("int64")
    values = series.to_numpy()
    if not missing.any() or (is_for_sqlite and values.dtype == np.float64):
        return lambda rows: values[rows].tolist()
    return lambda rows: np.where(missing[rows], null, values[rows]).tolist()
