"""A user's own query. Nothing here loads pandas."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from threading import Event

from gwcatdb.db import user_sql
from gwcatdb.db.database import Database
from gwcatdb.db.read_ahead import read_ahead
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.rows import Rows


def sql(database: Database, query: str, parameters: Mapping[str, object] | None = None) -> Rows:
    batches = list(_batches(database, query, parameters, Event()))
    values = [row for batch in batches for row in batch.values]
    return Rows(batches[0].columns, values, "".join(batch.caveat for batch in batches))


def sql_batches(database: Database, query: str, parameters: Mapping[str, object] | None = None) -> Iterator[Rows]:
    """Run a query, and give its rows in batches.

    There is always a first batch, and no other is empty. At most one has the caveat.
    """
    cancelled = Event()
    batches = _batches(database, query, parameters, cancelled)
    # On PostgreSQL a reader holds up no writer.
    return read_ahead(batches, cancelled.set) if database.location.path else batches


def _batches(
    database: Database, query: str, parameters: Mapping[str, object] | None, cancelled: Event
) -> Generator[Rows, None, None]:
    with (
        snapshot(database) as (connection, registry),
        closing(user_sql.run_query(connection, query, cancelled, parameters)) as batches,
    ):
        unsaid = simulation_caveat(run.version for run in registry.runs)
        is_first = True
        for rows, tables in batches:
            caveat, unsaid = (unsaid, "") if "scores" in tables else ("", unsaid)
            batch = Rows(rows.columns, rows.values, caveat)
            if len(batch.values) < user_sql.BATCH_ROWS:
                break
            yield batch
            is_first = False
    # The transaction is over by the last batch, which for most queries is the only one.
    if batch.values or is_first:
        yield batch
