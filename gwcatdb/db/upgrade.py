"""Bringing a database to the newest schema."""

import itertools
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from gwcatdb.db import schema
from gwcatdb.db.database import Database, first_line
from gwcatdb.domain.errors import DatabaseError
from gwcatdb.domain.result import Result

_PAGES_PER_STEP = 1000
_NEXT_STEP = "No score has changed. `gwcatdb refresh` adds those of today's default models."


@dataclass(frozen=True, repr=False)
class Upgrade(Result):
    """What `upgrade` did: the schema's version before and after, and the backup of a SQLite file, if one was made.

    `old_version` is None where the database was empty.
    """

    old_version: str | None
    new_version: str
    backup: Path | None

    def __str__(self) -> str:
        if self.old_version == self.new_version:
            return f"The schema is current ({self.new_version})."
        if self.old_version is None:
            return f"Created an empty catalogue ({self.new_version})."
        backup = f" The old file is kept as {self.backup}." if self.backup else ""
        return f"Upgraded the schema from {self.old_version} to {self.new_version}.{backup}\n{_NEXT_STEP}"


def upgrade(database: Database) -> Upgrade:
    """Migrate in one transaction, after copying a SQLite file that has anything to lose."""
    path, backup = database.location.path, None
    with database.locked() as connection:
        version = schema.stored_version(connection, str(database))
        if version != schema.HEAD:
            if path and version:
                backup = _back_up(path, version)
            try:
                schema.migrate(connection)
            except sa.exc.DBAPIError as error:
                if "already exists" not in (cause := first_line(error.orig or error)):
                    raise
                raise DatabaseError(
                    f"Nothing was upgraded: {cause}. The new schema needs that name, so rename or drop your own table "
                    "or view, and run `gwcatdb upgrade` again."
                ) from None
    return Upgrade(version, schema.HEAD, backup)


def _back_up(path: Path, version: str) -> Path:
    names = (path.with_name(f"{path.name}.{version}{f'-{n}' if n else ''}.bak") for n in itertools.count())
    backup = next(name for name in names if not name.exists())
    partial = backup.with_suffix(".partial")
    try:
        partial.write_bytes(b"")
        shutil.copymode(path, partial)
        # Not a file copy: closing any other handle on the file would drop this process's POSIX lock on it.
        with closing(sqlite3.connect(path, timeout=0)) as source, closing(sqlite3.connect(partial)) as target:
            # Python sees Ctrl-C only if it is called between the steps.
            source.backup(target, pages=_PAGES_PER_STEP, progress=lambda *_: None)
        partial.rename(backup)
    except (OSError, sqlite3.Error) as error:
        raise DatabaseError(f"Cannot write the backup {backup}: {error}. Nothing was upgraded.") from None
    finally:
        partial.unlink(missing_ok=True)
    return backup
