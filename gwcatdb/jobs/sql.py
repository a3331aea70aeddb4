"""A user's own query. Nothing here loads pandas."""

from collections.abc import Iterator

from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.db.user_sql import run_query
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.rows import Rows


def sql(database: Database, query: str) -> Rows:
    with snapshot(database) as (connection, registry):
        rows, tables = run_query(connection, query)
    return Rows(
        rows.columns, rows.values, simulation_caveat(run.version for run in registry.runs if "scores" in tables)
    )


def sql_batches(database: Database, query: str) -> Iterator[Rows]:
    yield sql(database, query)
