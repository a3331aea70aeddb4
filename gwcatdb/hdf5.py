"""Opening HDF5 files to read them, without the locks that a cluster's file system may not have."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def open_unlocked(source: Path | bytes) -> Iterator[Any]:
    """Open an HDF5 file, or its bytes, to read it without taking a lock. Raises OSError for a damaged file.

    HDF5 locks nothing when it is handed an open stream. Its own `locking=False` gives way to HDF5_USE_FILE_LOCKING, and
    fails on a file that a notebook has open too.
    """
    import h5py

    with ExitStack() as stack:
        stream = stack.enter_context(source.open("rb") if isinstance(source, Path) else io.BytesIO(source))
        try:
            file = stack.enter_context(h5py.File(stream, "r"))
            # Damage shows as any of these errors, on first use. Later they could not be told from a bug of ours.
            file.visititems(_describe)
        except (KeyError, OverflowError, RuntimeError, TypeError, ValueError) as error:
            raise OSError(str(error)) from None
        yield file


def _describe(_: str, item: Any) -> None:
    getattr(item, "dtype", None)
