"""Opening HDF5 files to read them, without the locks that a cluster's file system may not have."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def open_unlocked(source: Path | bytes) -> Iterator[Any]:
    """HDF5 locks nothing when it is handed an open stream.

    Its own `locking=False` gives way to HDF5_USE_FILE_LOCKING, and fails on a file that a notebook has open too.
    """
    import h5py

    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        try:
            with h5py.File(stream, "r") as file:
                yield file
        except OverflowError:
            raise OSError("it points past any file's end") from None
