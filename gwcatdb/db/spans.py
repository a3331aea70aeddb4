"""The stretch of time that a revision covers."""

import sqlalchemy as sa

from gwcatdb.db.tables import candidates
from gwcatdb.domain.records import Revision


def load_span_s(connection: sa.Connection, revision: Revision) -> float:
    """The time from its first candidate to its last."""
    span = sa.func.max(candidates.c.gps_time) - sa.func.min(candidates.c.gps_time)
    return float(connection.scalar(sa.select(span).where(candidates.c.revision_id == revision.id)) or 0)
