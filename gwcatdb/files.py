"""Users' paths, and writing a set of files so that a failure leaves the earlier ones whole."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Protocol, cast, runtime_checkable

from gwcatdb.domain.errors import InputError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


@runtime_checkable
class HeldTable(Protocol):
    """A pandas frame or an astropy table, given where a file could be."""

    @property
    def columns(self) -> Any: ...


TableLike = PathLike | HeldTable
Tables = TableLike | Iterable[TableLike]


def user_path(path: PathLike) -> Path:
    """A path as a shell would read it: `~` is expanded, and a `~name` that is no user stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises an error for such a name


def user_paths(paths: Paths) -> list[Path]:
    if isinstance(paths, HeldTable):
        raise InputError("This takes files, and not a frame or a table. Save it, and give the path.")
    return [user_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def user_table(table: TableLike) -> Path | HeldTable:
    if isinstance(table, HeldTable):
        return table
    if not isinstance(table, str | os.PathLike):
        raise InputError(f"A {type(table).__name__} cannot be read. Give a file, a pandas frame or an astropy table.")
    return user_path(table)


def user_tables(tables: Tables | None) -> list[Path | HeldTable]:
    """One file or table, or several, as a list.

    The keys of a dict, or the cells of a row, would otherwise be taken for the names of files.
    """
    if tables is None:
        return []
    is_one = isinstance(tables, str | HeldTable | Mapping) or not isinstance(tables, Iterable)
    return [user_table(each) for each in cast("Iterable[TableLike]", [tables] if is_one else tables)]


def cache_folder() -> Path:
    """Where downloads and other files that can be made again are kept."""
    import platformdirs

    return user_path(os.environ.get("GWCATDB_CACHE") or platformdirs.user_cache_dir("gwcatdb"))


def optional_folder(out: PathLike | None) -> Path | None:
    """The folder that a command may be given for more output, once it is known to be writable."""
    if out is None:
        return None
    require_writable_folder(folder := user_path(out))
    return folder


def require_writable_folder(folder: Path) -> None:
    """Refuse, before any work is done, a folder that could not be made or written to."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise InputError(f"Cannot write into {folder}: {existing} is not a folder. Give another --out.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {folder}: you may not write to {existing}. Give another --out.")


def encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_files(folder: Path, contents: Mapping[str, str | bytes], stale: Iterable[str] = ()) -> list[Path]:
    """Write every file aside, and only then move each into place. If that fails, the earlier files are put back.

    `stale` names files of an earlier set, which go unless `contents` has them too. Other files are left alone.
    """
    require_writable_folder(folder)
    if blocked := [name for name in contents if (folder / name).is_dir()]:
        raise InputError(f"Cannot write {folder / blocked[0]}: a folder has that name. Give another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        leaving = [folder / name for name in stale if name not in contents and _is_file_inside(folder, name)]
        with tempfile.TemporaryDirectory(prefix=".gwcatdb-", dir=folder) as staging:
            arriving = {folder / name: Path(staging, f"new-{number}") for number, name in enumerate(contents)}
            for path, content in zip(arriving.values(), contents.values(), strict=True):
                path.write_bytes(encoded(content))
            _swap(leaving, arriving, Path(staging))
    except OSError as error:
        raise InputError(f"Cannot write into {folder}: {error.strerror}. Mend that, or give another --out.") from None
    for parent in sorted({parent for path in leaving for parent in path.relative_to(folder).parents[:-1]})[::-1]:
        with suppress(OSError):
            (folder / parent).rmdir()
    return list(arriving)


def _is_file_inside(folder: Path, name: str) -> bool:
    """Stale names come from a list on disk, which anyone may have edited, so none may lead out of the folder."""
    path = folder / name
    return not Path(name).is_absolute() and path.is_file() and path.resolve().is_relative_to(folder.resolve())


def _swap(leaving: list[Path], arriving: Mapping[Path, Path], staging: Path) -> None:
    for parent in {path.parent for path in arriving}:
        parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for number, path in enumerate(dict.fromkeys([*leaving, *arriving])):
            if os.path.lexists(path):
                undo.callback(path.replace(staging / f"old-{number}").replace, path)
            if path in arriving:
                undo.callback(arriving[path].replace(path).unlink)
        undo.pop_all()
