"""Opening the files that a user names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.limits import GIBIBYTE, MAX_IN_MEMORY_BYTES
from gwcatdb.hdf5 import open_unlocked


class _TooLargeError(Exception):
    pass


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read this file into a message that names it."""
    if not path.is_file():
        raise InputError(f"{path} is {'not a file' if path.exists() else 'not there'}. Check the path.")
    try:
        yield
    except _TooLargeError:
        raise InputError(
            f"{path} unpacks to over {MAX_IN_MEMORY_BYTES / GIBIBYTE:g} GiB. Give a smaller file."
        ) from None
    except PermissionError:
        raise InputError(f"You may not read {path}. Check its permissions.") from None
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {path}: {error}. If it is a download, fetch it again.") from None


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """Open an HDF5 file to read it.

    It refuses a file that draws on others, since neither its name nor its checksum would say what was read.
    """
    with open_unlocked(path) as file:

        def leads_outside(name: str, link: Any) -> str | None:
            item = file[name] if isinstance(link, h5py.HardLink) else None
            is_stored_outside = isinstance(item, h5py.Dataset) and (item.is_virtual or item.external)
            return name if is_stored_outside or isinstance(link, h5py.ExternalLink) else None

        if name := file.visititems_links(leads_outside):
            raise InputError(f"{path} keeps {name!r} in another file. Give a file that holds all of its own data.")
        yield file


def require_room(n_bytes: int) -> None:
    """Refuse a size that is beyond the limit on memory. It is for use while `reading`, which names the file."""
    if n_bytes > MAX_IN_MEMORY_BYTES:
        raise _TooLargeError


def whole(dataset: h5py.Dataset) -> Any:
    """A dataset's content, unless that would not fit in memory."""
    require_room(dataset.nbytes)
    return dataset[()]


def text(value: Any) -> str | None:
    """A name as HDF5 or JSON holds it: bytes or a string, alone or in a list of one. None if there is none."""
    if isinstance(value, h5py.Dataset):
        value = whole(value)
    if isinstance(value, list | np.ndarray) and len(value) == 1:
        value = value[0]
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if not isinstance(value, str) or value in ("__none__", "None", "none", "NaN"):
        return None
    return "".join(filter(str.isprintable, value)).strip() or None


def file_stem(event: str) -> str:
    """An event's name as part of a file's name or a job's label. Distinct names stay distinct."""
    escaped = re.sub(r"\W", lambda found: f"-{ord(found[0]):x}-", event, flags=re.ASCII)
    # A leading dash would be read as an option.
    return f"_{escaped}" if escaped.startswith(("-", "_")) else escaped
