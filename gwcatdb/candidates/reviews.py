"""The editors' decisions on events, as records. Nothing here loads pandas."""

from collections.abc import Iterable

import sqlalchemy as sa

from gwcatdb.db.lookups import stored_reviews
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record


def review_records(connection: sa.Connection, registry: Registry, event_ids: Iterable[int]) -> list[Record]:
    """These events' reviews, oldest first.

    Each has `event_id`, `event`, `change`, `recorded_at`, `user`, `status`, `note`, `is_public` and `decided_by`.
    """
    records = [
        review | {"kind": "review", "event": registry.event_name(review["event_id"], review["event"])}
        for review in stored_reviews(connection, event_ids, registry.last_change)
    ]
    return sorted(records, key=lambda record: record["change"])
