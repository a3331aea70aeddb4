"""The times that are taken to be true GPS times: those of published detections, and of what is stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from gwcatdb.arrays import Floats
from gwcatdb.db.database import Database
from gwcatdb.db.known_times import load_listed_times, load_significant_times
from gwcatdb.db.segments import load_segment_lists
from gwcatdb.domain.detections import DETECTION_TIMES
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry

#: Of a search or a revision, this many triggers of lowest FAR stand for all, so that size costs no time.
MOST_COMPARED = 1000


@dataclass(frozen=True)
class KnownTimes:
    """`events` is by the name of their source. `segment_edges` are the starts and ends of segments, in order.

    `is_extended` says that the new times are added to a release whose own are among these.
    """

    events: Mapping[str, Floats] = field(default_factory=dict)
    segment_edges: Floats = field(default_factory=lambda: np.empty(0))
    is_extended: bool = False

    @property
    def event_times(self) -> Floats:
        return np.unique(np.concatenate([[], *self.events.values()]))


PUBLISHED = KnownTimes({"the published detections": np.array(DETECTION_TIMES)})


def real_revisions(registry: Registry) -> list[Revision]:
    """The newest standing revision of each real release."""
    return [each for each in map(registry.newest_revision, registry.release_names) if each and not each.is_mock]


def known_sky(database: Database, registry: Registry) -> KnownTimes:
    if not database.exists():
        return PUBLISHED
    with database.reading() as connection:
        events = {**PUBLISHED.events, "GWOSC's lists": load_listed_times(connection).to_numpy()}
        for revision in real_revisions(registry):
            events[str(revision)] = load_significant_times(connection, revision, MOST_COMPARED).to_numpy()
        edges = [each.segments.ravel() for each in chain(*load_segment_lists(connection).values())]
    return KnownTimes(events, np.unique(np.concatenate([[], *edges])))


def known_in_mock(database: Database, extended: Revision | None) -> KnownTimes:
    """A mock has a timeline of its own, so only the revision that it extends says anything of its times."""
    if extended is None:
        return KnownTimes()
    with database.reading() as connection:
        return KnownTimes({str(extended): load_significant_times(connection, extended, MOST_COMPARED).to_numpy()})
