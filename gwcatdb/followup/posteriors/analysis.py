"""What every posterior reader returns, and the look-ups that JSON and HDF5 share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np

from gwcatdb.followup.derive import COLUMNS, Columns
from gwcatdb.followup.files import whole


@dataclass(frozen=True)
class Analysis:
    """One analysis as its file gives it, with the columns under Bilby's names.

    `time_span` holds the merger, for a file whose samples do not say when that was.
    """

    format: str
    columns: Columns
    label: str | None = None
    waveform: str | None = None
    cosmology: str | None = None
    is_preview: bool = False
    time_span: tuple[float, float] | None = None


def entry(tree: Any, *keys: str) -> Any:
    """The value at a path through nested objects or groups, or None."""
    for key in keys:
        tree = tree.get(key) if isinstance(tree, Mapping) else None
    return whole(tree) if isinstance(tree, h5py.Dataset) else tree


def number(value: Any) -> float | None:
    try:
        return float(np.ravel(value)[0])
    except (TypeError, ValueError, IndexError):
        return None


def used_columns(table: Any) -> Columns:
    """The columns that we use, from a mapping of names to values or from a record array."""
    names = table.dtype.names if isinstance(table, np.ndarray) else table
    return {name: floats(table[name]) for name in COLUMNS if name in (names or ())}


def floats(values: Any) -> Any:
    """Raises ValueError or TypeError for what is not numbers. A complex table holds real columns too."""
    array = np.asarray(whole(values) if isinstance(values, h5py.Dataset) else values)
    return np.asarray(array.real if np.iscomplexobj(array) else array, dtype=float)
