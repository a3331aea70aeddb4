"""Some figures of some events' stored scores. Nothing here loads pandas."""

from collections.abc import Iterable

import sqlalchemy as sa

from gwcatdb.db.batches import records_by_key
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.rows import Record


def event_scores(
    connection: sa.Connection, run: ScoreRun, event_ids: Iterable[int], columns: Iterable[str]
) -> dict[int, Record]:
    """These columns of `score_history` in one run, by event id."""
    key = sa.column("event_id", sa.BigInteger)
    view = sa.table("score_history", key, *map(sa.column, columns))
    query = view.select().where(sa.column("score_run_id") == run.id)
    records = records_by_key(connection, query, key, event_ids)
    return {record["event_id"]: record for record in records}
