"""HDF5: the O4 search summaries, the published injection sets, and plain tables.

A table is a compound dataset, a group with a dataset for each column, or pandas' fixed format. pandas pickles its
columns of text, and those are never opened.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gwcatdb.domain import limits
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.hdf5 import open_unlocked
from gwcatdb.readers import search_summary
from gwcatdb.readers.astropy_tables import parsing, read_astropy_table
from gwcatdb.readers.containers import damaged, too_large
from gwcatdb.readers.injection_sets import injection_set_path, read_injection_set
from gwcatdb.readers.mass_frames import with_frame
from gwcatdb.readers.published_tables import published_table
from gwcatdb.readers.recognition import fitting_tables, holds, targets_of
from gwcatdb.readers.request import Reading, Request, UnrecognisedError
from gwcatdb.readers.tables import read_table
from gwcatdb.readers.typed_columns import as_text, typed_column, without_empty_rows
from gwcatdb.readers.unread import figure_names

_ASTROPY_META = ".__table_column_meta__"
_DESCRIBING_ATTRIBUTES = ("description", "comment", "long_name", "title", "frame")


@dataclass
class _Stored:
    """A table whose columns are read only when called for.

    `reframed` names the masses whose description changed their frame, or put it in doubt. The other lists name what
    it has that is never read.
    """

    columns: dict[str, Callable[[], Any]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    reframed: list[str] = field(default_factory=list)
    pickled: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)

    def describe(self, name: str, description: str) -> None:
        """Rename a mass for the frame that its description states."""
        if (framed := with_frame(name, description)) != name:
            self.columns[framed], self.units[framed] = self.columns.pop(name), self.units.get(name, "")
            self.reframed.append(framed)


class Loader:
    """Reads columns, and refuses data that the file only points to, or that unpacks to more than the limit."""

    def __init__(self, file: str, stored_bytes: int) -> None:
        self._file, self._limit, self._n_bytes = file, limits.in_memory_bytes(stored_bytes), 0

    def check(self, dataset: Any, item_bytes: int) -> None:
        if dataset.external or dataset.is_virtual:
            raise InputError(f"{self._file}: {dataset.name} is kept in other files. Save a copy that holds its data.")
        self._n_bytes += len(dataset) * item_bytes
        if self._n_bytes > self._limit:
            raise too_large(self._file, "unpacks to", self._limit)

    def column(self, dataset: Any, key: str | int | None = None) -> Any:
        self.check(dataset, (dataset.dtype[key] if isinstance(key, str) else dataset.dtype).itemsize)
        return dataset[:] if key is None else dataset[key] if isinstance(key, str) else dataset[:, key]


def recognises(head: bytes) -> bool:
    return head.startswith(b"\x89HDF\r\n\x1a\n")


def read(content: bytes | Path, request: Request) -> Reading:
    """Read the triggers or injections of an HDF5 file, from its bytes or its path.

    Given a path, it never holds the whole file, and of an injection set it reads only the columns that it needs: a
    sensitivity set runs to gigabytes.
    """
    loader = Loader(request.file, content.stat().st_size if isinstance(content, Path) else len(content))
    try:
        with open_unlocked(content) as opened:
            return _read(opened, loader, request)
    except (OSError, RuntimeError) as error:
        raise damaged(request.file, error) from None


def _read(opened: Any, loader: Loader, request: Request) -> Reading:
    tables, file = _tables(opened, loader), request.file
    columns = {path: table.columns for path, table in tables.items()}
    if request.role != "injections" and search_summary.recognises(columns):
        reading = search_summary.read(columns, request)
        reading.leave_unread("columns", (repr(name) for table in tables.values() for name in table.reframed))
        return reading
    headers = {path: [*table.columns, *table.pickled] for path, table in tables.items()}
    has_triggers = request.role == "triggers" and any(holds(names, request) for names in headers.values())
    if not has_triggers and (path := injection_set_path(columns)):
        reading = read_injection_set(path, columns[path], request)
        reading.leave_unread("columns", figure_names([*tables[path].pickled, *tables[path].nested]))
        return _naming_the_rest(reading, tables, path)
    fitting = _among_several(fitting_tables(headers, request), headers, request)
    if len(fitting) > 1:
        raise InputError(f"{file}: {listed(fitting)} each hold a table of {request.role}. Save each in its own file.")
    if not fitting:
        found = "; ".join(f"{path or '/'} has {listed(names, most=20)}" for path, names in list(columns.items())[:6])
        raise UnrecognisedError(f"{file} is HDF5, but has no table of {request.role}. Found: {found or 'no table'}.")
    path, table = fitting[0], tables[fitting[0]]
    # A pickled column might name the search or the unit, unless the layout is one that we know.
    if table.pickled and request.role == "triggers" and not published_table(list(table.columns)):
        raise InputError(
            f"{file}: pandas has pickled the columns {listed(table.pickled)}, and a pickle can run code, so "
            "gwcatdb opens none. Save the table as Parquet or CSV, or with format='table', data_columns=True."
        )
    if path and path + _ASTROPY_META in opened:
        from astropy.table import Table

        loader.check(opened[path], opened[path].dtype.itemsize)
        with parsing(file, "as astropy's HDF5"):
            described = Table.read(opened, path=path, format="hdf5")
        return _naming_the_rest(read_astropy_table(described, request), tables, path)
    typed = [typed_column(file, name, load(), table.units.get(name, "")) for name, load in table.columns.items()]
    reading = read_table(without_empty_rows(typed, file), request)
    reading.leave_unread("columns", map(repr, [*table.pickled, *table.nested]))
    return _naming_the_rest(reading, tables, path)


def _among_several(fitting: list[str], headers: dict[str, list[str]], request: Request) -> list[str]:
    """Narrow down the tables that fit, where the file's layout shows that some are not what was asked for."""
    if len(fitting) < 2:
        return fitting
    # A search's working files have a group of times for each detector.
    if request.role == "injections" and all(targets_of(headers[path]) == {"gps_time"} for path in fitting):
        return []
    main = [path for path in fitting if (layout := published_table(headers[path])) and path == layout.main_table]
    return main or fitting


def _naming_the_rest(reading: Reading, tables: dict[str, _Stored], path: str) -> Reading:
    # pandas keeps its indices in groups whose names begin with _i_.
    reading.leave_unread("datasets", (repr(each or "/") for each in tables if each != path and "/_i_" not in each))
    reading.leave_unread("attributes", figure_names(tables[path].attributes))
    return reading


def _tables(opened: Any, loader: Loader) -> dict[str, _Stored]:
    datasets: dict[str, Any] = {}

    def note(path: str, item: Any) -> None:
        if getattr(item, "shape", None) and not path.endswith(_ASTROPY_META):
            datasets[path] = item

    # It follows no link, so it stays inside the file.
    opened.visititems(note)
    tables: dict[str, _Stored] = {}
    for path, dataset in datasets.items():
        group, _, name = path.rpartition("/")
        if dataset.dtype.names and dataset.ndim == 1:
            flat = [key for key in dataset.dtype.names if not dataset.dtype[key].shape and not dataset.dtype[key].names]
            tables[path] = _Stored({key: partial(loader.column, dataset, key) for key in flat})
            tables[path].nested = [key for key in dataset.dtype.names if key not in flat]
        elif "pandas_type" in dataset.parent.attrs:
            if name.endswith("_items") and (block := datasets.get(path.removesuffix("items") + "values")) is not None:
                _add_block(tables.setdefault(group, _Stored()), loader.column(dataset), block, loader)
        elif dataset.ndim == 1:
            table = tables.setdefault(group, _Stored())
            table.columns[name] = partial(loader.column, dataset)
            table.units[name] = as_text(dataset.attrs.get("unit", dataset.attrs.get("units", "")))
            table.describe(name, _description(dataset.attrs))
        elif len(dataset.shape) > 1:
            tables.setdefault(group, _Stored()).nested.append(name)
    for path, table in tables.items():
        _add_attributes(table, opened[path or "/"].attrs)
    return tables


def _description(attributes: Any) -> str:
    return "; ".join(f"{key} {as_text(attributes[key])}" for key in attributes if key.lower() in _DESCRIBING_ATTRIBUTES)


def _add_attributes(table: _Stored, attributes: Any) -> None:
    """Add a table's attributes, and a column for each that all of its rows share.

    PyCBC keeps what all the injections share in attributes, which `static_args` lists. An attribute with a
    column's name may describe that column.
    """
    static = [as_text(name) for name in np.ravel(attributes.get("static_args", ()))]
    first = next(iter(table.columns.values()), list)

    def repeated(name: str) -> Any:
        return np.full(len(first()), attributes[name])

    for name in attributes:
        if name in static and np.shape(attributes[name]) == ():
            table.columns.setdefault(name, partial(repeated, name))
        elif name in table.columns and isinstance(attributes[name], str | bytes):
            table.describe(name, as_text(attributes[name]))
        else:
            table.attributes.append(as_text(name))


def _add_block(table: _Stored, names: Any, block: Any, loader: Loader) -> None:
    if block.dtype.kind not in "iufb" or block.shape[1:] != (len(names),):
        table.pickled += map(as_text, names)
    else:
        table.columns |= {as_text(name): partial(loader.column, block, place) for place, name in enumerate(names)}
