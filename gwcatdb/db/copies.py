"""Looking for given triggers among those that a mock holds."""

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.tables import candidates, events, triggers

#: An event lies this near to its triggers. A copy's times and FARs may have been printed with fewer digits.
_EVENT_S, _TIME_S, _FAR_FACTOR = 5.0, 0.01, 1.06


def count_stored_triggers(connection: sa.Connection, mock_release_id: int, sample: pd.DataFrame) -> int:
    """How many of these triggers, each a `pipeline`, `gps_time` and `far_hz`, are in any revision of the mock."""
    stored = sa.select(triggers.c.id).select_from(events.join(candidates).join(triggers)).limit(1)
    queries = (
        stored.where(
            events.c.mock_release_id == mock_release_id,
            events.c.gps_time.between(gps_time - _EVENT_S, gps_time + _EVENT_S),
            triggers.c.pipeline == pipeline,
            triggers.c.gps_time.between(gps_time - _TIME_S, gps_time + _TIME_S),
            triggers.c.far_hz.between(far_hz / _FAR_FACTOR, far_hz * _FAR_FACTOR),
        )
        for pipeline, gps_time, far_hz in sample[["pipeline", "gps_time", "far_hz"]].itertuples(index=False)
    )
    return sum(connection.scalar(query) is not None for query in queries)
