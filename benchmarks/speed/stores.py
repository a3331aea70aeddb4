"""Scratch databases, and the bare driver."""

import itertools
import math
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url
from sqlalchemy.dialects import postgresql

from gwcatdb.db.bulk import sqlite_statements
from gwcatdb.db.tables import metadata
from tests.postgresql import running_server


class SqliteStore:
    name = "SQLite"

    def __init__(self, folder):
        self._paths = (Path(folder, f"{number}.sqlite") for number in itertools.count())

    def new(self, like=None):
        path = next(self._paths)
        if like:
            shutil.copy(like, path)
        return str(path)

    def drop(self, db):
        Path(db).unlink()


class PostgresqlStore:
    name = "PostgreSQL"

    def __init__(self, server):
        self._server = server

    def new(self, like=None):
        db = self._server.new_database(like)
        # Otherwise the next measurement would pay for writing the copy out.
        self._server.execute("CHECKPOINT")
        return db

    def drop(self, db):
        self._server.execute(f"DROP DATABASE {make_url(db).database}")


@contextmanager
def store(backend, folder):
    if backend == "sqlite":
        yield SqliteStore(folder)
    else:
        with running_server(durable=True) as server:
            yield PostgresqlStore(server)


def connect(db):
    if db.startswith("postgresql"):
        return closing(psycopg.connect(db))
    connection = sqlite3.connect(db)
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA cache_size = -400000")
    return closing(connection)


def rows_of(connection, table, where="1 = 1"):
    """The names of the table's columns that hold anything, and their rows in the order of the key."""
    definition = metadata.tables[table]
    counts = ", ".join(f"count({column.name})" for column in definition.columns)
    filled = connection.execute(f"SELECT {counts} FROM {table} WHERE {where}").fetchone()
    names = [column.name for column, count in zip(definition.columns, filled, strict=True) if count]
    key = ", ".join(column.name for column in definition.primary_key)
    query = f"SELECT {', '.join(names)} FROM {table} WHERE {where} ORDER BY {key}"
    return names, connection.execute(query).fetchall() if names else []


def inserter(connection, table, names, rows):
    """A function that inserts the rows as gwcatdb does, by COPY or many to a statement, from ready values."""
    target = f"{table} ({', '.join(names)})"
    if isinstance(connection, sqlite3.Connection):
        # SQLite stores NaN as NULL, and Python's driver binds it sooner than None.
        values = [math.nan if value is None else value for row in rows for value in row]
        statements = [(sql, list(batches)) for sql, batches in sqlite_statements(target, len(names), values)]
        return lambda: [connection.executemany(*each) for each in statements]

    def copy_rows():
        columns = metadata.tables[table].columns
        with connection.cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([columns[name].type.compile(postgresql.dialect()).lower() for name in names])
            for row in rows:
                copy.write_row(row)

    return copy_rows


def copy_small_tables(source, target, tables):
    """Copy the rows that the target lacks: the few that the bulk rows point to."""
    with connect(source) as old, connect(target) as new:
        for table in tables:
            [(last_id,)] = new.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchall()
            names, rows = rows_of(old, table, f"id > {last_id}")
            if rows:
                inserter(new, table, names, rows)()
        new.commit()


def first_difference(one, other, tables):
    """The first pair of rows that differ. Log-odds are rounded to 1e-9, so they may differ by that one step."""
    with connect(one) as ours, connect(other) as theirs:
        for table in tables:
            key = ", ".join(column.name for column in metadata.tables[table].primary_key)
            cursors = [connection.execute(f"SELECT * FROM {table} ORDER BY {key}") for connection in (ours, theirs)]
            for rows in itertools.zip_longest(*cursors, fillvalue=()):
                if rows[0] != rows[1] and not (all(rows) and all(map(_is_close, *rows))):
                    return rows
    return None


def _is_close(one, other):
    return one == other or (type(one) is type(other) is float and math.isclose(one, other, rel_tol=0, abs_tol=1.1e-9))
