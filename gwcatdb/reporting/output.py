"""Putting a report into a folder that may hold an earlier one, and the user's own files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from gwcatdb.domain.files import write_files

#: In the format of sha256sum. It is how the next report knows which files are its to remove.
MANIFEST = ".gwcatdb-report.sha256"


def write_report(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write the files, and remove those of the last report that this one lacks, unless they were edited since."""
    contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    manifest = "".join(f"{_sha256(contents[name])}  {name}\n" for name in sorted(contents))
    stale = [
        name
        for name, sha256 in _earlier(folder).items()
        if name not in contents and _is_as_written(folder, name, sha256)
    ]
    write_files(folder, {**contents, MANIFEST: manifest}, stale=stale)


def _earlier(folder: Path) -> dict[str, str]:
    if not (folder / MANIFEST).is_file():
        return {}
    lines = (line.partition("  ") for line in (folder / MANIFEST).read_text("utf-8", errors="replace").splitlines())
    return {name: sha256 for sha256, _, name in lines}


def _is_as_written(folder: Path, name: str, sha256: str) -> bool:
    path = folder / name
    return path.is_file() and path.resolve().is_relative_to(folder.resolve()) and _sha256(path.read_bytes()) == sha256


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
