"""Copying a whole catalogue into an empty database, on either backend."""

import logging
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from gwcatdb.db import schema
from gwcatdb.db.bulk import CHUNK_ROWS, Chunk, insert_chunks
from gwcatdb.db.database import Database, first_line
from gwcatdb.db.tables import metadata
from gwcatdb.domain.errors import DatabaseError, RefusedError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.result import Result

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Copied(Result):
    """What `copy` copied, and from where to where.

    `rows` counts the rows by table. Neither address holds a password.
    """

    source: str
    target: str
    rows: dict[str, int]

    def __str__(self) -> str:
        return (
            f"Copied {counted(sum(self.rows.values()), 'row')} in {counted(len(self.rows), 'table')} from "
            f"{self.source} to {self.target}. Name the copy with --db or GWCATDB_DB to use it."
        )


def copy_database(source: Database, target: Database) -> Copied:
    """Copy one state of the source in one transaction. Ids and the change log stay as they are."""
    with source.reading() as connection:
        others = set(sa.inspect(connection).get_table_names()) - {*metadata.tables, "alembic_version"}
    if others:
        log.warning("Not copied, since they are not gwcatdb's tables: %s.", listed(sorted(others)))
    rows = dict.fromkeys(metadata.tables, 0)
    with target.locked() as connection, closing(_chunks(source)) as chunks:
        _prepare(connection, target)
        for table, group in groupby(chunks, key=lambda each: each[0]):
            log.info("Copying %s", table.name)
            _insert(connection, table, (chunk for _, chunk in group), target)
            rows[table.name] = connection.scalar(sa.select(sa.func.count()).select_from(table)) or 0
            if connection.dialect.name == "postgresql":
                # Until it has statistics, the planner takes a large table for an empty one.
                connection.exec_driver_sql(f"ANALYZE {connection.dialect.identifier_preparer.format_table(table)}")
    return Copied(str(source), str(target), rows)


def _prepare(connection: sa.Connection, target: Database) -> None:
    if schema.stored_version(connection, str(target)) and connection.scalar(sa.text("SELECT count(*) FROM changes")):
        raise RefusedError(
            f"The database at {target} already holds a catalogue, and is left alone. Copy into a new file, or an "
            "empty database (`createdb` makes one)."
        )
    schema.migrate(connection)


def _chunks(source: Database) -> Generator[tuple[sa.Table, Chunk], None, None]:
    """Every table's rows, in chunks.

    It has a transaction of its own, so that a failure of the source is not blamed on the target.
    """
    with source.reading() as connection:
        for table in metadata.sorted_tables:
            # As text, JSON keeps its spelling, and its null stays apart from SQL's.
            columns = [sa.cast(each, sa.Text) if isinstance(each.type, sa.JSON) else each for each in table.columns]
            has_blobs = any(isinstance(each.type, sa.LargeBinary) for each in table.columns)
            query = sa.select(*columns).order_by(*table.primary_key)
            with connection.execute(query.execution_options(yield_per=1 if has_blobs else CHUNK_ROWS)) as result:
                for rows in result.partitions():
                    yield table, list(zip(*rows, strict=True))


def _insert(connection: sa.Connection, table: sa.Table, chunks: Iterable[Chunk], target: Database) -> None:
    dialect, driver = connection.dialect, connection.dialect.loaded_dbapi
    spelt = ([_spelt(dialect, *pair) for pair in zip(table.columns, chunk, strict=True)] for chunk in chunks)
    try:
        # SQLite lets a column hold a value of any type, which the target must be left to refuse.
        insert_chunks(connection, table, table.columns.keys(), spelt, has_exact_types=False)
    except (driver.IntegrityError, driver.DataError) as error:
        # The target's encoding is at fault, for which `Database` has the remedy.
        if getattr(error, "sqlstate", None) == "22P05":
            raise
        raise DatabaseError(
            f"The database at {target} refused a row of {table.name}: {first_line(error)}. Nothing was copied. "
            "Run `gwcatdb check` on the source."
        ) from None


def _spelt(dialect: sa.Dialect, column: sa.Column[Any], values: Sequence[Any]) -> Sequence[Any]:
    """SQLite compares times as text, so they must be spelt as SQLAlchemy spells them."""
    spell = column.type.dialect_impl(dialect).bind_processor(dialect)
    return list(map(spell, values)) if spell and isinstance(column.type, sa.DateTime | sa.Date) else values
