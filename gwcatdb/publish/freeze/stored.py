"""Handing back a stored freeze's file, or its tables."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.freezes import load_stored, reported_revisions
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.result import Result
from gwcatdb.files import require_writable_folder, write_files
from gwcatdb.output.folder import write_output
from gwcatdb.publish.freeze.archive import TABLES, Archive, MemberError, read_bounded
from gwcatdb.publish.freeze.inventory import inventory, to_look_over
from gwcatdb.publish.freeze.verify import read_manifest

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Frozen(Result):
    """A freeze's file, with its checksum for a paper to quote. `is_new` is false where it was already stored.

    `contents` lists what is in the file, by heading.
    """

    name: str
    file: Path
    sha256: str
    is_new: bool
    summary: str
    caveat: str
    contents: dict[str, str]

    def __str__(self) -> str:
        return self._text("Before you publish it, note that it also holds:", to_look_over(self.contents))

    def account(self) -> str:
        return self._text("It holds:", self.contents)

    def _text(self, opening: str, contents: Mapping[str, str]) -> str:
        lines = [
            f"{self.name}: {'frozen' if self.is_new else 'already frozen'}, with {self.summary}.",
            f"Wrote {self.file}",
            f"SHA-256 of the file: {self.sha256}",
        ]
        if contents:
            lines += [opening, *(f"  {heading}: {line}" for heading, line in contents.items())]
        return "\n".join(lines)


@dataclass(frozen=True, repr=False)
class FrozenReport(Result):
    """A freeze's tables, as they were written again into a folder."""

    name: str
    folder: Path
    files: tuple[Path, ...]
    caveat: str

    def __str__(self) -> str:
        return (
            f"Wrote the tables of {self.name}, as they were frozen: {counted(len(self.files), 'file')} in {self.folder}"
        )


def save_file(database: Database, name: str, out: Path, *, is_new: bool = False) -> Frozen:
    """Write a stored freeze's file, byte for byte."""
    stored, file = load_stored(database, name)
    require_place(out, stored.content_sha256)
    write_files(out.parent, {out.name: file})
    manifest = read_manifest(archive := Archive(file))
    reported = {run["model_id"] for run in manifest["runs"] if run["is_reported"]}
    summary = (
        f"{listed(reported_revisions(manifest))} under "
        f"{listed(each['name'] for each in manifest['models'] if each['id'] in reported)} "
        f"({counted(sum(run['n_scores'] for run in manifest['runs']), 'score')}, history included)"
    )
    return Frozen(name, out, stored.sha256, is_new, summary, stored.caveat, inventory(archive, manifest))


def frozen_report(database: Database, name: str, out: Path) -> FrozenReport:
    stored, file = load_stored(database, name)
    archive = Archive(file)
    manifest = read_manifest(archive)
    tables = {each.removeprefix(TABLES): archive.read(each) for each in manifest["tables"]}
    if (held := inventory(archive, manifest))["Login names"] != "none":
        log.warning(
            "%s is older than private reviews, and its tables never change. Login names in them: %s. Notes: %s.",
            name, held["Login names"], held["Reviews' notes"],
        )  # fmt: skip
    return FrozenReport(name, out, tuple(write_output(out, "report", tables)), stored.caveat)


def require_file_name(out: Path) -> None:
    """Refuse, before any work is done, a place where no file can go."""
    require_writable_folder(out.parent)
    try:
        is_folder = out.is_dir()
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Give another --out.") from None
    if is_folder:
        raise InputError(f"{out} is a folder, and a freeze is one file. Give --out a name such as freeze.zip.")


def require_place(out: Path, content_sha256: str) -> None:
    """Refuse an `out` that holds another file.

    Only a copy of this same freeze, perhaps a damaged one, may be replaced.
    """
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
