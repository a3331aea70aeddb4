"""What a format is asked for, and what it answers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.listings import Listing
from gwcatdb.domain.rows import Record


class UnrecognisedError(InputError):
    """The file holds nothing of what was asked for. Inside a folder or an archive it is reported and passed over."""


class UnstatedUnitError(InputError):
    """A FAR column states no unit, and none was given."""


@dataclass(frozen=True)
class Request:
    """What a reader is asked to find in one file.

    `file` is the name for messages, and `role` is "triggers", "injections", "signals", "scores" or "reviews". `place`
    is the path with the folders around the file, which in a release name its pipeline. `pipeline` is the user's name
    for the search of a file that gives none.
    """

    file: str
    role: str
    far_unit: str | None
    place: PurePosixPath
    is_member: bool
    pipeline: str | None = None


@dataclass
class Reading:
    """What one file holds.

    Formats that come as thousands of small files give `records` and not `triggers`, because making a frame takes
    longer than reading such a file. `probabilities` are for the trigger in another file. `remarks` counts rows under
    what the user should know of them. `unread` has the names of what was passed over, under a kind such as "columns".
    `pages` has, under the length of each paged list, a key for each row of it here. `pipeline_columns` names the
    pipelines that a wide table has columns for. `lone_events` gives, by superevent, the id of the one event that
    stands for all of its own, and `event_ids` those of events that are given outright. `took_pipeline` says that the
    request's was needed, and `far_cut_hz` is the cut that a published table is known to have.
    """

    format: str
    triggers: pd.DataFrame | None = None
    records: list[Record] = field(default_factory=list)
    injections: pd.DataFrame | None = None
    event_rows: pd.DataFrame | None = None
    listings: list[Listing] = field(default_factory=list)
    probabilities: Record | None = None
    far_unit: str | None = None
    far_cut_hz: float | None = None
    took_pipeline: bool = False
    is_simulated: bool = False
    remarks: Counter[str] = field(default_factory=Counter)
    unread: dict[str, dict[str, None]] = field(default_factory=dict)
    pages: dict[int, set[int]] = field(default_factory=dict)
    pipeline_columns: frozenset[str] = frozenset()
    lone_events: dict[str, str] = field(default_factory=dict)
    event_ids: set[str] = field(default_factory=set)

    @property
    def has_triggers(self) -> bool:
        return self.triggers is not None or bool(self.records)

    def leave_unread(self, kind: str, names: Iterable[str]) -> None:
        for name in names:
            self.unread.setdefault(kind, {})[name] = None

    def add_page(self, n_listed: float | None, rows: Iterable[object]) -> None:
        if n_listed:
            self.pages.setdefault(int(min(n_listed, 1e12)), set()).update(hash(repr(row)) for row in rows)
