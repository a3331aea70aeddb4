"""The trigger table and the injection table: from a file's columns to a frame, whatever the file's format."""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import (
    INJECTION_COLUMNS,
    TRIGGER_COLUMNS,
    TRIGGER_TEXT,
    injection_frame,
    respelt,
    trigger_frame,
)
from gwcatdb.domain.names import tidy_event_name
from gwcatdb.domain.pipelines import stored_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.readers.columns import Column, Table
from gwcatdb.readers.headers import FAR_UNITS, Header, understand
from gwcatdb.readers.numbers import bound_signs, bounds, decimal_marks, flags, numbers, proven_marks
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.times import gps_times

logger = logging.getLogger(__name__)

#: The frame's column for each meaning that is not itself one.
_TARGETS = {
    "utc": "gps_time",
    "time": "gps_time",
    "far": "far_hz",
    "ifar": "far_hz",
    "distance": "distance_mpc",
    "search": "pipeline",
}
_READ = {
    "triggers": {*TRIGGER_COLUMNS, "nanoseconds", "simulated"},
    "injections": {*INJECTION_COLUMNS, "nanoseconds", "simulated"},
}
_NEEDED = {
    "triggers": {
        "gps_time or name": {"gps_time", "name"},
        "pipeline": {"pipeline"},
        "FAR (far_hz, far_per_year or ifar_years)": {"far_hz"},
        "snr": {"snr"},
    },
    "injections": {"gps_time": {"gps_time"}},
}
_FLAGS = ("label", "simulated")
_INDEX_NAME = re.compile(r"|#|index|row|unnamed: \d+", re.IGNORECASE)
#: Columns in different units agree if they do so to the three figures that tables often print.
_CONVERSION_TOLERANCE = 5e-3


@dataclass(frozen=True)
class _Field:
    """A column that we read."""

    column: Column
    header: Header

    @property
    def target(self) -> str:
        return _TARGETS.get(self.header.meaning, self.header.meaning)


_Parts = list[tuple[_Field, pd.Series]]


def read_table(table: Table, request: Request) -> Reading:
    """Make the frame that `request` asks for."""
    fields = [_with_unit(field, request) for field in _fields(table, request)]
    marks = decimal_marks(field.column for field in fields if field.target not in (*TRIGGER_TEXT, *_FLAGS))
    parts: dict[str, _Parts] = defaultdict(list)
    # Where columns agree, the one that needs no conversion gives the value.
    for field in sorted(
        fields, key=lambda field: (field.header.meaning in ("utc", "time", "ifar"), field.header.scale != 1)
    ):
        for target, values in _values(field, marks).items():
            parts[target].append((field, values))
    columns = pd.DataFrame({target: _merged(part) for target, part in parts.items()}, copy=False)
    if "nanoseconds" in columns and "gps_time" in columns:
        _add_nanoseconds(columns, parts["nanoseconds"][0][0].column)
    if "p_astro_bound" in columns:
        columns["p_astro_bound"] = columns["p_astro_bound"].where(
            columns.reindex(columns=["p_astro"])["p_astro"].notna()
        )

    def quote(target: str, row: int) -> str:
        return _source(parts[target], row).column.quote(row)

    is_simulated = "simulated" in columns and bool(columns["simulated"].eq(1).any())
    if request.role == "triggers":
        return Reading(trigger_frame(columns, request.file, quote), "trigger table", is_simulated)
    return Reading(injection_frame(columns, request.file, quote), "injection table", is_simulated)


def _fields(table: Table, request: Request) -> list[_Field]:
    """Choose the columns to read, insist on those that are needed, and name the rest."""
    fields = [_Field(column, header) for column in table if (header := understand(column.name))]
    fields = [field for field in fields if field.target in _READ[request.role]]
    # Beside a pipeline, GraceDB's `search` is something else: AllSky, say.
    if any(field.header.meaning == "pipeline" for field in fields):
        fields = [field for field in fields if field.header.meaning != "search"]
    targets = {field.target for field in fields}
    if missing := [printed for printed, choices in _NEEDED[request.role].items() if not choices & targets]:
        found = listed((repr(column.name) for column in table if column.name), most=40)
        raise InputError(
            f"{request.file}: a table of {request.role} needs a column for {listed(missing)}. "
            f"The columns found are {found}. Add or rename what is missing."
        )
    read_names = {field.column.name for field in fields}
    unread = [
        repr(column.name) if column.name else f"column {number} (no name)"
        for number, column in enumerate(table, start=1)
        if column.name not in read_names
        and not (number == 1 and _INDEX_NAME.fullmatch(column.name))
        and (column.name or column.cells.notna().any())
    ]
    if unread:
        logger.warning("%s: these columns were not read: %s.", request.file, listed(unread))
    return fields


def _with_unit(field: _Field, request: Request) -> _Field:
    header, name = field.header, field.column.name
    if header.unknown_unit:
        raise InputError(
            f"{request.file}: the column {name!r} is in {header.unknown_unit!r}, which is not a unit that "
            f"gwcatdb knows for it. Convert it and name it {field.target}, or remove it."
        )
    given_scale = FAR_UNITS.get(request.far_unit or "")
    if header.scale is None:
        if given_scale is None:
            raise InputError(
                f"{request.file}: the column {name!r} states no unit. Give --far-unit hz|per-year "
                "(an IFAR is then in seconds or in years), or name it far_hz, far_per_year or ifar_years."
            )
        return _Field(field.column, replace(header, scale=given_scale))
    if field.target == "far_hz" and given_scale not in (None, header.scale):
        logger.warning("%s: the column %r states its own unit, so --far-unit does not apply to it.", request.file, name)
    return field


def _values(field: _Field, marks: set[str]) -> dict[str, pd.Series]:
    """What one column gives to the frame, in our units."""
    column, target, meaning = field.column, field.target, field.header.meaning
    if len(marks) > 1:
        # The table uses both marks, so only the column itself can settle a doubt.
        marks = proven_marks([column]) or marks
    scale = field.header.scale or 1
    if target == "gps_time":
        return {target: gps_times(column, meaning, marks)}
    if target in _FLAGS:
        return {target: flags(column)}
    if target.endswith("_bound"):
        return {target: bound_signs(column)}
    if target in TRIGGER_TEXT:
        return {target: column.text()}
    values = numbers(column, marks, bounded=target in ("far_hz", "p_astro"))
    if meaning == "far":
        return {target: values / scale, "far_bound": bounds(column)}
    if meaning == "ifar":
        # A zero stays one, so that it is refused as a zero.
        far_hz = (1 / (values * scale)).mask(values == 0, 0)
        return {target: far_hz, "far_bound": respelt(bounds(column), {"<": ">", ">": "<"}.get)}
    if meaning == "p_astro":
        return {target: values, "p_astro_bound": bounds(column)}
    return {target: values * scale}


def _merged(parts: _Parts) -> pd.Series:
    """Join columns that mean the same. They may fill each other's gaps, but must not disagree."""
    merged = parts[0][1]
    for number, (field, values) in enumerate(parts[1:], start=1):
        for earlier in parts[:number]:
            _refuse_disagreement(*earlier, field, values)
        merged = merged.fillna(values)
    return merged


def _refuse_disagreement(first: _Field, ours: pd.Series, second: _Field, theirs: pd.Series) -> None:
    converted = first.header != second.header
    if ours.dtype == "str":
        respell = {"pipeline": stored_pipeline, "name": tidy_event_name}.get(first.target, str)
        agree = respelt(ours, respell) == respelt(theirs, respell)
    elif first.target == "gps_time":
        # A time beside the GPS time is often cut to the second.
        agree = (ours - theirs).abs() < (1 if converted else 1e-6)
    else:
        agree = (ours - theirs).abs() <= np.abs(ours) * (_CONVERSION_TOLERANCE if converted else 1e-12)
    first.column.refuse(
        ours.notna() & theirs.notna() & ~agree,
        lambda row: f"but {second.column.quote(row)}, and they disagree. Remove or rename the wrong column.",
    )


def _source(parts: _Parts, row: int) -> _Field:
    return next(field for field, values in parts if pd.notna(values[row]))


def _add_nanoseconds(columns: pd.DataFrame, column: Column) -> None:
    nanoseconds = columns["nanoseconds"].fillna(0)
    column.refuse(
        ~nanoseconds.between(0, 1e9, inclusive="left") | ((nanoseconds > 0) & (columns["gps_time"] % 1 > 0)),
        lambda _: "but must be the nanoseconds after a whole GPS second. Correct it, or remove the column.",
    )
    columns["gps_time"] += nanoseconds / 1e9
