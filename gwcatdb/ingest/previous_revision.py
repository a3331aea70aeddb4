"""The revision that a new one follows."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_candidates, load_triggers
from gwcatdb.domain.records import Revision

#: What some model reads of the network as a whole, beside the FAR.
NETWORK_INPUTS = ("snr", "chirp_mass", "total_mass")


@dataclass(frozen=True)
class Previous:
    """The revision that a new one follows.

    Its triggers are read only where the new ones do not settle a question by themselves.
    """

    database: Database
    revision: Revision

    @cached_property
    def triggers(self) -> pd.DataFrame:
        """Its triggers' `candidate`, `pipeline`, `time`, `far_hz`, `far_bound` and the network's other inputs."""
        columns = ["pipeline", "far_hz", "far_bound", "gps_time", *NETWORK_INPUTS]
        with self.database.reading() as connection:
            triggers = load_triggers(connection, self.revision, columns)
            return as_grouped(triggers, load_candidates(connection, self.revision))


def as_grouped(triggers: pd.DataFrame, candidates: pd.DataFrame) -> pd.DataFrame:
    """Stored triggers with the `candidate` and the `time` that ingest's checks read."""
    triggers = triggers.rename(columns={"candidate_id": "candidate"})
    return triggers.assign(time=triggers["gps_time"].fillna(triggers["candidate"].map(candidates["gps_time"])))
