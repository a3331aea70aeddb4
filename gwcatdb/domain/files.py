"""Writing a set of files so that a failure leaves the earlier ones whole."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from gwcatdb.domain.errors import InputError


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as a shell would read it: `~` is expanded, and a `~name` that is no user stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises an error for such a name


def require_writable_folder(folder: Path) -> None:
    """Refuse, before any work is done, a folder that could not be made or written to."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise InputError(f"Cannot write into {folder}: {existing} is not a folder. Give another --out.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {folder}: you may not write to {existing}. Give another --out.")


def write_files(folder: Path, contents: Mapping[str, str | bytes]) -> list[Path]:
    """Write every file aside, and only then move each into place. Other files in the folder are left alone."""
    require_writable_folder(folder)
    if blocked := [name for name in contents if (folder / name).is_dir()]:
        raise InputError(f"Cannot write {folder / blocked[0]}: a folder has that name. Give another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".gwcatdb-", dir=folder) as staging:
            for name, content in contents.items():
                Path(staging, name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, name).write_bytes(content.encode() if isinstance(content, str) else content)
            return [Path(staging, name).replace(folder / name) for name in contents]
    except OSError as error:
        raise InputError(f"Cannot write into {folder}: {error.strerror}. Mend that, or give another --out.") from None
