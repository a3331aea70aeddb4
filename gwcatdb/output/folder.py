"""Writing a command's files into a folder that may hold its earlier ones, another command's, and the user's own."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.files import encoded, require_writable_folder, write_files

log = logging.getLogger(__name__)

Files = Mapping[str, str | bytes]


def require_room_for_report(folder: Path) -> None:
    """For a job that ends in a report, and should not store anything first if the folder will be refused."""
    require_free(folder, "report", ["index.html", "appendix.tex", "macros.tex", "up-ranked.tex", "down-ranked.tex"])


def write_output(folder: Path, verb: str, files: Files, *, adds: bool = False) -> list[Path]:
    """Write the files of the command `verb`, and lose none that it did not write there itself.

    One of its own that was edited since is set aside. Its earlier files that this set lacks are removed, unless
    they were edited or this set `adds` to them.
    """
    contents = {name: encoded(data) for name, data in files.items()}
    checksums, earlier = {name: _sha256(data) for name, data in contents.items()}, written_files(folder, verb)
    present = [name for name in contents if (folder / name).is_file()]
    same = {name for name in present if _read(folder / name) == contents[name]}
    replaced = [name for name in present if name not in same and not _holds(folder / name, checksums[name])]
    _refuse_others(folder, verb, [name for name in replaced if name not in earlier])
    edited = {name: _read(folder / name) for name in replaced if not _holds(folder / name, earlier[name])}
    copies = {_name_of_copy(name, data): data for name, data in edited.items()}
    lacking = {name: sha256 for name, sha256 in earlier.items() if name not in contents and (folder / name).is_file()}
    stale = {name for name, sha256 in lacking.items() if not adds and _holds(folder / name, sha256)}
    ours = lacking | checksums
    manifest = "".join(f"{ours[name]}  {name}\n" for name in sorted(ours.keys() - stale))
    written = {name: data for name, data in contents.items() if name not in same}
    write_files(folder, {**written, **copies, _manifest(verb): manifest}, stale=stale)
    if stale:
        log.warning("Removed from %s, since this %s does not write them: %s.", folder, verb, _summed_up(stale))
    if copies:
        log.warning("Edited files in %s were replaced. The edits are kept as %s.", folder, listed(copies, most=5))
    return [folder / name for name in contents]


def require_free(folder: Path, verb: str, names: Iterable[str]) -> None:
    """Refuse, before any work is done, a folder that is not writable or where one of these names is another's."""
    require_writable_folder(folder)
    earlier = written_files(folder, verb)
    _refuse_others(folder, verb, [name for name in names if name not in earlier and (folder / name).is_file()])


def _summed_up(names: Iterable[str]) -> str:
    """The files by name, but those in a folder by their number."""
    paths = sorted(map(PurePosixPath, names))
    in_folders = Counter(path.parts[0] for path in paths if len(path.parts) > 1)
    folders = (f"{counted(count, 'file')} in {name}/" for name, count in in_folders.items())
    return listed([*folders, *(path for path in paths if len(path.parts) == 1)], most=12)


def _refuse_others(folder: Path, verb: str, names: list[str]) -> None:
    if names:
        raise InputError(
            f"Writing into {folder} would replace {listed(names, most=5)}, which `gwcatdb {verb}` did not write "
            "there. Give another --out, or move what is in the way."
        )


def _manifest(verb: str) -> str:
    """The list of what the command wrote, in the format of sha256sum."""
    return f".gwcatdb-{verb.replace(' ', '-')}.sha256"


def is_intact(folder: Path, verb: str) -> bool:
    """Whether every file that the command wrote there is still as it was written."""
    files = written_files(folder, verb).items()
    return all((folder / name).is_file() and _holds(folder / name, sha256) for name, sha256 in files)


def written_files(folder: Path, verb: str) -> dict[str, str]:
    """The checksum of each file that the command has written there, by name."""
    manifest = folder / _manifest(verb)
    lines = _read(manifest).decode(errors="replace").splitlines() if manifest.is_file() else []
    return {name: sha256 for sha256, _, name in (line.partition("  ") for line in lines)}


def _holds(path: Path, sha256: str) -> bool:
    """Whether the file has this checksum. A repository may be checked out with other line endings, which is no edit."""
    data = _read(path)
    return sha256 == _sha256(data) or sha256 == _sha256(data.replace(b"\r\n", b"\n"))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Mend that, or give another --out.") from None


def _name_of_copy(name: str, data: bytes) -> str:
    """Named after its content, so that a later edit never replaces an earlier one."""
    path = PurePosixPath(name)
    return str(path.with_stem(f"{path.stem}.edited-{_sha256(data)[:8]}"))


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
