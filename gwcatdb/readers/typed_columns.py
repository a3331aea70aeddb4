"""Columns from files that store types and units, and not just text."""

from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.readers.columns import FileColumn, Table
from gwcatdb.readers.headers import split_pipeline, understand


def typed_column(file: str, name: str, values: Any, unit: str = "") -> FileColumn:
    """Rows are numbered from 1. Whatever is not a number becomes text, and is read as a text table's cell is."""
    if isinstance(values, np.ndarray):
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    cells = pd.Series(values)
    cells = cells.set_axis(pd.RangeIndex(1, len(cells) + 1))
    if cells.dtype.kind in "iuf":
        header = understand(name)
        if header and header.meaning in ("gps_time", "time") and str(cells.dtype).lower() in ("float32", "float16"):
            raise InputError(
                f"{file}: the column {name!r} is in single precision, which rounds a GPS time to minutes. "
                "Go back to the original, and save it as 64-bit floats."
            )
        cells = cells.astype("float64")
    elif cells.dtype != "str":
        cells = cells.astype(object).map(as_text, na_action="ignore").astype("str")

    def written(rows: pd.Index) -> pd.Series:
        return cells.loc[rows].map(as_text, na_action="ignore").astype("str")

    return FileColumn(file, _with_unit(file, name.strip(), unit), cells, written)


def without_empty_rows(table: Table, file: str) -> Table:
    if len({len(column.cells) for column in table}) > 1:
        raise InputError(f"{file}: the columns differ in length. Give each a value for every row, or copy it again.")
    is_filled = np.zeros(len(table[0].cells) if table else 0, dtype=bool)
    for column in sorted(table, key=lambda column: not column.is_numeric):
        if not is_filled.all():
            is_filled |= (column.cells if column.is_numeric else column.text()).notna().to_numpy()
    if not is_filled.any():
        raise InputError(f"{file} has a table with no rows. Check the export.")
    return table if is_filled.all() else [column.only(is_filled) for column in table]


def astropy_columns(table: Any, file: str) -> Table:
    columns = []
    for name, values in table.columns.items():
        unit = str(getattr(values, "unit", None) or "")
        if hasattr(values, "gps"):
            values = _times(values)
        elif np.ndim(values) != 1 or not hasattr(values, "dtype"):
            values = np.full(len(table), "several values")
        else:
            is_masked = np.broadcast_to(getattr(values, "mask", False), len(table))
            values = np.asarray(getattr(values, "unmasked", values))
            values = pd.Series(values.astype(values.dtype.newbyteorder("="))).mask(is_masked)
        columns.append(typed_column(file, name, values, unit))
    return without_empty_rows(columns, file)


def _times(times: Any) -> Any:
    from astropy.utils import iers

    # astropy may otherwise go online to refresh its leap seconds.
    with iers.conf.set_temp("auto_download", False):
        if times.scale != "utc" and times.format == "gps":
            return np.asarray(times.value, dtype="float64")
        utc = times.utc.copy()
    utc.precision = 6
    return np.asarray(utc.isot)


def as_text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _with_unit(file: str, name: str, unit: str) -> str:
    """Put the unit into the name, where a text table has it."""
    quantity = split[1] if (split := split_pipeline(name)) else name
    if not unit or (header := understand(quantity)) is None:
        return name
    combined = understand(f"{quantity} ({unit})")
    if combined and not combined.unknown_unit:
        return f"{name} ({unit})"
    # Either the name states a unit too, or the unit is unknown.
    alone = understand(f"{header.meaning} ({unit})")
    if alone and alone.scale != header.scale and not alone.unknown_unit:
        raise InputError(f"{file}: the column {name!r} has the unit {unit}, which its name contradicts. Correct one.")
    return f"{name} ({unit})" if alone and alone.unknown_unit else name
