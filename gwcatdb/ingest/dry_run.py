"""A dry run does all that an ingest does, so it meets the same refusals, and then takes it back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.domain.frames import TRIGGER_COLUMNS
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry

DRY_RUN = "This was a dry run: nothing was stored."


class _UndoError(Exception):
    """Ends a transaction without its commit."""


class _Rehearsal(Database):
    def __init__(self, database: Database) -> None:
        self.location = database.location

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with suppress(_UndoError), super().writing() as connection:
            yield connection
            raise _UndoError


@contextmanager
def rehearsing(database: Database) -> Iterator[Database]:
    """A database that keeps nothing that is written to it. Where there is none yet, none is made."""
    if database.exists():
        yield _Rehearsal(database)
        return
    with TemporaryDirectory() as folder:
        yield Database(Path(folder) / "dry-run.sqlite")


@dataclass(frozen=True)
class EventChanges:
    """The names of the events that a revision adds to its release, drops from it, and gives other triggers."""

    added: tuple[str, ...]
    dropped: tuple[str, ...]
    changed: tuple[str, ...]


def event_changes(connection: sa.Connection, before: Revision | None, after: Revision) -> EventChanges:
    registry = load_registry(connection)
    new = _fingerprints(connection, registry, after)
    old = _fingerprints(connection, registry, before) if before else new.iloc[:0]
    both = new[new.index.isin(old.index)]
    return EventChanges(
        added=tuple(new["event"][~new.index.isin(old.index)]),
        dropped=tuple(old["event"][~old.index.isin(new.index)]),
        changed=tuple(both["event"][both["hash"] != old["hash"][both.index]]),
    )


def _fingerprints(connection: sa.Connection, registry: Registry, revision: Revision) -> pd.DataFrame:
    """Each event's name, and a hash of its triggers and label, by event id."""
    candidates = load_named_candidates(connection, registry, revision)
    triggers = load_triggers(connection, revision, TRIGGER_COLUMNS)
    triggers["label"] = triggers["candidate_id"].map(candidates["label"])
    hashes = pd.util.hash_pandas_object(triggers[list(TRIGGER_COLUMNS)], index=False)
    return candidates.assign(hash=hashes.groupby(triggers["candidate_id"]).sum()).set_index("event_id")
