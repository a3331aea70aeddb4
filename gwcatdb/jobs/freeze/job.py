"""Freeze: store one file under a name for good, and hand it or its tables back."""

import logging
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.freezes import StoredFreeze, add_freeze, load_file, load_freezes
from gwcatdb.domain.errors import DatabaseError, InputError, RefusedError, unknown_name
from gwcatdb.domain.files import require_writable_folder, write_files
from gwcatdb.domain.prose import command, counted, listed
from gwcatdb.jobs.freeze.archive import (
    MAX_FREEZE_BYTES,
    TABLES,
    Archive,
    MemberError,
    pack_archive,
    read_bounded,
    sha256,
)
from gwcatdb.jobs.freeze.contents import Contents, Pinned
from gwcatdb.jobs.freeze.verify import read_manifest, verify_bytes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frozen:
    """`is_new` is false where the freeze was already stored. `sha256` is the file's, for a paper to quote."""

    name: str
    file: Path
    sha256: str
    is_new: bool
    summary: str

    def __str__(self) -> str:
        state = "frozen" if self.is_new else "already frozen"
        return f"{self.name}: {state}, with {self.summary}.\nWrote {self.file}\nSHA-256 of the file: {self.sha256}"


@dataclass(frozen=True)
class FrozenReport:
    name: str
    folder: Path
    files: tuple[Path, ...]

    def __str__(self) -> str:
        return (
            f"Wrote the tables of {self.name}, as they were frozen: {counted(len(self.files), 'file')} in {self.folder}"
        )


def freeze(database: Database, name: str, pinned: Pinned, contents: Contents, out: Path) -> Frozen:
    """Store the contents under the name, unless they are there, and write the file."""
    with database.reading() as connection:
        is_stored = _is_stored(connection, name, contents)
    _require_free(out, contents.sha256)
    if not is_stored:
        file = pack_archive(contents.members)
        if len(file) > MAX_FREEZE_BYTES:
            raise RefusedError(
                f"The freeze would take {len(file):,} bytes, and at most {MAX_FREEZE_BYTES:,} can be stored. "
                "Freeze fewer releases at a time."
            )
        verify_bytes(file, f"{name} was not frozen, since it would fail `verify`:", "Run `gwcatdb check`.")
        with database.writing() as connection:
            is_stored = _is_stored(connection, name, contents)
            if not is_stored:
                revisions = listed(dict.fromkeys(str(run.revision) for run in pinned.runs))
                add_freeze(
                    connection,
                    file,
                    contents.is_reported,
                    name=name,
                    sha256=sha256(file),
                    content_sha256=contents.sha256,
                    caveat=contents.caveat,
                    as_of_change_id=pinned.registry.last_change,
                    change_id=log_change(connection, "freeze", f"{name}: {revisions}"),
                )
    return save_file(database, name, out, is_new=not is_stored)


def save_file(database: Database, name: str, out: Path, *, is_new: bool = False) -> Frozen:
    """Write a stored freeze's file, byte for byte."""
    stored, file = _load(database, name)
    _require_free(out, stored.content_sha256)
    write_files(out.parent, {out.name: file})
    manifest = read_manifest(Archive(file))
    reported = {run["model_id"] for run in manifest["runs"] if run["is_reported"]}
    summary = (
        f"{listed(each['name'] for each in manifest['revisions'] if each['is_whole'])} under "
        f"{listed(each['name'] for each in manifest['models'] if each['id'] in reported)} "
        f"({counted(sum(run['n_scores'] for run in manifest['runs']), 'score')}, history included)"
    )
    return Frozen(name, out, stored.sha256, is_new, summary)


def frozen_tables(database: Database, name: str) -> dict[str, str | bytes]:
    archive = Archive(_load(database, name)[1])
    return {file.removeprefix(TABLES): archive.read(file) for file in read_manifest(archive)["tables"]}


def require_file_name(out: Path) -> None:
    """Refuse, before any work is done, a place where no file can go."""
    require_writable_folder(out.parent)
    try:
        is_folder = out.is_dir()
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Give another --out.") from None
    if is_folder:
        raise InputError(f"{out} is a folder, and a freeze is one file. Give --out a name such as freeze.zip.")


def _require_free(out: Path, content_sha256: str) -> None:
    """Only a copy of this same freeze, perhaps a damaged one, may be replaced."""
    require_file_name(out)
    if not out.exists() and not out.is_symlink():
        return
    try:
        if out.is_file():
            with out.open("rb") as file:
                if read_manifest(Archive(read_bounded(file))).get("content_sha256") == content_sha256:
                    return
    except (OSError, MemberError):
        pass
    raise RefusedError(f"{out} exists and is not this freeze, so it is left alone. Remove it, or give another --out.")


def _is_stored(connection: sa.Connection, name: str, contents: Contents) -> bool:
    stored = load_freezes(connection).get(name)
    if stored and stored.content_sha256 != contents.sha256:
        raise RefusedError(
            f"{name} is already frozen, as of change {stored.as_of_change_id}, with other revisions, scores, reviews "
            "or tables, and a freeze never changes. Give another name. To get its file again:\n  "
            + command("freezes", name, "--out", "FILE")
        )
    return stored is not None


def _load(database: Database, name: str) -> tuple[StoredFreeze, bytes]:
    with database.reading() as connection:
        freezes = load_freezes(connection)
        if name not in freezes:
            raise unknown_name("freeze", name, freezes, "`gwcatdb freezes` lists them.")
        stored = freezes[name]
        file = load_file(connection, stored)
    if sha256(file) != stored.sha256:
        raise DatabaseError(
            f"The freeze {name} in {database} does not match its checksum. Run `gwcatdb check`, and restore a backup."
        )
    if stored.caveat:
        log.warning(stored.caveat)
    return stored, file
