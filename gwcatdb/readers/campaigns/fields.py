"""The fields and attributes of a campaign's file, whether it has a dataset for each field or one for all."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.progress import tracked
from gwcatdb.readers.hdf5 import Loader

_ROWS_PER_READ = 4096


def field_names(table: Any) -> tuple[str, ...]:
    """Those of a group or of a compound dataset. Anything else has none."""
    return tuple(table) if hasattr(table, "keys") else getattr(getattr(table, "dtype", None), "names", None) or ()


class Fields:
    """One table's fields, as floats by name, once `load` has read them. `positions` are the rows' places in it."""

    def __init__(self, file: str, table: Any, loader: Loader) -> None:
        self.file, self.names, self._table, self._loader = file, field_names(table), table, loader
        self._values: dict[str, Floats] = {}
        self.positions = np.arange(0)

    def __getitem__(self, name: str) -> Floats:
        return self._values[name]

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def error(self, fault: str, remedy: str = "Give the file as it was published.") -> InputError:
        return InputError(f"{self.file} is laid out as a campaign of injections, but {fault}. {remedy}")

    def load(self, required: Iterable[str], optional: Iterable[str]) -> None:
        if missing := [name for name in required if name not in self]:
            raise self.error(f"lacks {listed(missing, most=12)}")
        names = list(dict.fromkeys([*required, *(name for name in optional if name in self)]))
        is_group = hasattr(self._table, "keys")
        datasets = {name: self._table.get(name) if is_group else self._table for name in names}
        shape: tuple[int, ...] = getattr(datasets[names[0]], "shape", None) or ()
        for name, dataset in datasets.items():
            is_column = len(shape) == 1 and getattr(dataset, "shape", None) == shape
            if not is_column or (dataset.dtype if is_group else dataset.dtype[name]).kind not in "fiu":
                raise self.error(f"{name} does not hold one number for each injection")
            self._loader.check(dataset, np.dtype(np.float64).itemsize)
        self.positions = np.arange(shape[0])
        if is_group:
            self._values = {name: datasets[name][:].astype(np.float64) for name in tracked(names)}
            return
        # Whole rows are read several times as fast as chosen fields.
        self._values = {name: np.empty(shape) for name in names}
        for start in tracked(range(0, shape[0], _ROWS_PER_READ)):
            rows = self._table[start : start + _ROWS_PER_READ]
            for name, values in self._values.items():
                values[start : start + len(rows)] = rows[name]

    def keep(self, is_kept: Booleans) -> None:
        self.positions = self.positions[is_kept]
        for name, values in self._values.items():
            self._values[name] = values[is_kept]

    def require(self, holds: Booleans, fault: str) -> None:
        """Refuse the file unless this holds of every row. `fault` continues "but ..."."""
        if not holds.all():
            first = self.positions[holds.argmin()]
            raise self.error(f"{fault} in {counted(int((~holds).sum()), 'row')}, first at index {first}")

    def attribute(self, name: str) -> float | None:
        """A total, which may be on the root, on the table or on both."""
        found = {_number(place.attrs[name]) for place in (self._table.file, self._table) if name in place.attrs}
        if len(found) > 1 or not all(0 <= value < np.inf for value in found):
            raise self.error(f"its attribute {name} is not one finite number that is zero or more")
        return found.pop() if found else None

    @property
    def stated_searches(self) -> list[str]:
        stated = np.ravel(self._table.file.attrs.get("searches", []))
        return [name.decode(errors="replace") if isinstance(name, bytes) else str(name) for name in stated]


def _number(value: Any) -> float:
    values = np.ravel(value)
    return float(values[0]) if len(values) == 1 and values.dtype.kind in "fiub" else np.nan
