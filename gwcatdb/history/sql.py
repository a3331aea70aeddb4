"""A user's own query. Nothing here loads pandas."""

import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from threading import Event

from gwcatdb.db import user_sql
from gwcatdb.db.database import Database
from gwcatdb.db.read_ahead import read_ahead
from gwcatdb.db.registry import snapshot
from gwcatdb.domain.caveats import simulation_caveat
from gwcatdb.domain.rows import Rows

#: In the name of every column that holds a score, or that scores decide.
_OF_SCORES = re.compile(
    r"confidence|probability|log_odds|p_value|combined_|score_before|score_after|verdict|listed_as|in_catalogue"
    r"|list_by_figures|signal_rate|outlier_reason",
    re.IGNORECASE,
)


def sql(database: Database, query: str, parameters: Mapping[str, object] | None = None) -> Rows:
    batches = list(_batches(database, query, parameters, Event()))
    values = [row for batch in batches for row in batch.values]
    return Rows(batches[0].columns, values, batches[0].caveat)


def sql_batches(database: Database, query: str, parameters: Mapping[str, object] | None = None) -> Iterator[Rows]:
    """Run a query, and give its rows in batches.

    There is always a first batch, and no other is empty. The first has the caveat, if the query or its
    result names a score.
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
        is_first = True
        for rows in batches:
            shows_scores = is_first and _OF_SCORES.search(" ".join([query, *rows.columns]))
            caveat = simulation_caveat(run.version for run in registry.runs) if shows_scores else ""
            batch = Rows(rows.columns, rows.values, caveat)
            if len(batch.values) < user_sql.BATCH_ROWS:
                break
            yield batch
            is_first = False
    # The transaction is over by the last batch, which for most queries is the only one.
    if batch.values or is_first:
        yield batch
