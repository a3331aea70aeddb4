"""Storing freezes, and reading them back. Nothing here loads pandas."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from gwcatdb.db.changes import add_row
from gwcatdb.db.database import Database
from gwcatdb.db.tables.editorial import freeze_files, freezes, frozen_runs
from gwcatdb.domain.errors import DatabaseError, unknown_name

MANIFEST = "manifest.json"
#: What `zipfile` raises for a damaged archive.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)


@dataclass(frozen=True)
class StoredFreeze:
    """A freeze's record, without its file. `as_of_change_id` is the last change that the freeze saw."""

    id: int
    name: str
    sha256: str
    content_sha256: str
    caveat: str
    as_of_change_id: int
    change_id: int


def load_freezes(connection: sa.Connection) -> dict[str, StoredFreeze]:
    """Every freeze's record, by name, oldest first."""
    rows = connection.execute(freezes.select().order_by(freezes.c.id))
    return {row.name: StoredFreeze(**row._asdict()) for row in rows}


def load_file(connection: sa.Connection, freeze: StoredFreeze) -> bytes:
    """The freeze's file as it was first written, or nothing where a damaged database has lost it."""
    return connection.scalar(sa.select(freeze_files.c.content).where(freeze_files.c.freeze_id == freeze.id)) or b""


def load_stored(database: Database, name: str) -> tuple[StoredFreeze, bytes]:
    """A freeze's record and its file, once the file has passed its checksum."""
    with database.reading() as connection:
        freezes = load_freezes(connection)
        if name not in freezes:
            raise unknown_name("freeze", name, freezes, "`gwcatdb freezes` lists them.")
        stored = freezes[name]
        file = load_file(connection, stored)
    if hashlib.sha256(file).hexdigest() != stored.sha256:
        raise DatabaseError(
            f"The freeze {name} in {database} does not match its checksum. Run `gwcatdb check`, and restore a backup."
        )
    return stored, file


def listed_revisions(connection: sa.Connection, freeze: StoredFreeze) -> list[str] | None:
    """The `reported_revisions`, from the manifest alone, which has a CRC of its own. None where that is damaged."""
    try:
        with zipfile.ZipFile(_StoredFile(connection, freeze)) as archive:
            return reported_revisions(json.loads(archive.read(MANIFEST)))
    except (*ZIP_ERRORS, KeyError):
        return None


class _StoredFile(io.RawIOBase):
    """A freeze's file, of which only what is read leaves the database."""

    def __init__(self, connection: sa.Connection, freeze: StoredFreeze) -> None:
        self._connection, self._id, self._position = connection, freeze.id, 0
        self._size = self._ask(sa.func.length(freeze_files.c.content)) or 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        self._position = min(max(0, start + offset), self._size)
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        n_bytes = self.seek(size if size >= 0 else self._size, io.SEEK_CUR) - start
        if not n_bytes:
            return b""
        if self._connection.dialect.name != "sqlite":
            return self._ask(sa.func.substr(freeze_files.c.content, start + 1, n_bytes, type_=sa.LargeBinary))
        # SQLite's substr would read all of it.
        driver: Any = self._connection.connection.driver_connection
        with driver.blobopen(freeze_files.name, "content", self._id, readonly=True) as blob:
            return blob[start : start + n_bytes]

    def _ask(self, value: sa.ColumnElement[Any]) -> Any:
        return self._connection.scalar(sa.select(value).where(freeze_files.c.freeze_id == self._id))


def stored_manifest(file: bytes) -> dict[str, Any]:
    """The manifest in a file from `load_stored`. It is our own, so it needs none of the checks of `verify`."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        return json.loads(archive.read(MANIFEST))


def add_freeze(connection: sa.Connection, file: bytes, is_reported: Mapping[int, bool], **values: object) -> None:
    """Store a freeze.

    `is_reported` is by score run id, and `values` are the fields of `StoredFreeze` but for its id.
    """
    freeze_id = add_row(connection, freezes, **values)
    connection.execute(freeze_files.insert().values(freeze_id=freeze_id, content=file))
    connection.execute(
        frozen_runs.insert(),
        [{"freeze_id": freeze_id, "score_run_id": run, "is_reported": flag} for run, flag in is_reported.items()],
    )


def reported_revisions(manifest: Mapping[str, Any]) -> list[str]:
    """Those that a freeze's tables report, as NAME@N. Another group's list is among them, though it has no run."""
    return [each["name"] for each in manifest["revisions"] if each["is_whole"]]


def reported_run_ids(connection: sa.Connection, freeze: StoredFreeze) -> set[int]:
    """The score runs that its tables report, without those that only its histories mention."""
    query = sa.select(frozen_runs.c.score_run_id).where(frozen_runs.c.freeze_id == freeze.id, frozen_runs.c.is_reported)
    return set(connection.scalars(query))
