"""The trigger table and the injection table: from a file's columns to a frame, whatever the file's format."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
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
from gwcatdb.domain.names import gps_time_of_name, tidy_event_name
from gwcatdb.domain.pipelines import stored_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR
from gwcatdb.readers.columns import Column, Table
from gwcatdb.readers.gwosc import read_portal_table
from gwcatdb.readers.headers import FAR_UNITS, Header, understand
from gwcatdb.readers.numbers import bound_signs, bounds, decimal_marks, flags, numbers, proven_marks
from gwcatdb.readers.request import Reading, Request, UnrecognisedError, UnstatedUnitError
from gwcatdb.readers.searches import gracedb_columns, with_gracedb_columns
from gwcatdb.readers.times import gps_times
from gwcatdb.readers.wide import EVENT_MEANINGS, has_searches, pipeline_columns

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
    "signals": {"gps_time", "name", "nanoseconds"},
}
_NEEDED = {
    "triggers": {
        "gps_time or name": {"gps_time", "name"},
        "pipeline": {"pipeline"},
        "FAR (far_hz, far_per_year or ifar_years)": {"far_hz"},
        "snr": {"snr"},
    },
    "injections": {"gps_time": {"gps_time"}},
    "signals": {"gps_time or name": {"gps_time", "name"}},
}
_PERIODS = {1.0: "Hz", SECONDS_PER_HOUR: "per hour", SECONDS_PER_DAY: "per day", SECONDS_PER_YEAR: "per year"}
_FLAGS = ("label", "simulated")
_INDEX_NAME = re.compile(r"|#|index|row|unnamed: \d+", re.IGNORECASE)
#: Columns in different units agree if they do so to the three figures that tables often print.
_CONVERSION_TOLERANCE = 5e-3
_FEWEST_SAMPLES = 100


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
    names = [column.name for column in table]
    if request.role == "triggers" and (has_searches(names) or not _has_pipeline_column(names)):
        if own := pipeline_columns(names):
            return _read_wide(table, own, request)
        if portal := read_portal_table(table, request):
            return portal
    if request.role == "injections" and request.is_member and holds(names, "triggers"):
        raise UnrecognisedError(f"{request.file} is a table of triggers, not of injections.")
    fields = _fields(table, request)
    _require(fields, table, request)
    from_gracedb = gracedb_columns(table) if request.role != "injections" else {}
    if request.role == "injections":
        _refuse_posterior(fields, request)
    if request.role != "signals":
        _name_unread(table, [*(field.column for field in fields), *from_gracedb.values()], request)
    fields = [_with_unit(field, request) for field in fields]
    reading = _read_fields(fields, _marks(fields), request)
    if reading.triggers is not None:
        reading.triggers = with_gracedb_columns(reading.triggers, from_gracedb)
    if reading.injections is not None:
        reading.injections = with_gracedb_columns(reading.injections, from_gracedb)
    return reading


def _refuse_posterior(fields: list[_Field], request: Request) -> None:
    """Posterior samples have an injection's columns, but all describe one moment."""
    times = next(field.column for field in fields if field.target == "gps_time")
    if times.is_numeric and len(times.cells) >= _FEWEST_SAMPLES and times.cells.max() - times.cells.min() < 1:
        raise UnrecognisedError(
            f"{request.file} has {len(times.cells):,} rows within one second, so it holds posterior samples and "
            "not injections. Give the list of injections."
        )


def holds(names: Sequence[str], role: str) -> bool:
    """Whether a table with these columns has what the role needs."""
    targets = {_TARGETS.get(header.meaning, header.meaning) for name in names if (header := understand(name))}
    if role == "triggers" and has_searches(names):
        targets |= {"pipeline", "far_hz", "snr"}
    if role == "injections" and holds(names, "triggers"):
        return False
    return all(choices & targets for choices in _NEEDED[role].values())


def _has_pipeline_column(names: Sequence[str]) -> bool:
    meanings = {_TARGETS.get(header.meaning, header.meaning) for name in names if (header := understand(name))}
    return "pipeline" in meanings


def _read_wide(table: Table, own: dict[str, dict[int, Header]], request: Request) -> Reading:
    """A row for each event, and columns for each pipeline. Empty cells mean that the pipeline had no trigger."""
    shared = [field for field in _fields(table, request) if field.header.meaning in EVENT_MEANINGS]
    groups = {}
    for pipeline, headers in own.items():
        fields = [_Field(table[position], header) for position, header in headers.items()]
        groups[pipeline] = [_with_unit(field, request) for field in fields if field.target in _READ["triggers"]]
        _require(shared + groups[pipeline], table, request, pipeline)
    used = [*shared, *(field for fields in groups.values() for field in fields)]
    _name_unread(table, [field.column for field in used], request)
    marks, readings = _marks(used), []
    for pipeline, fields in groups.items():
        is_found = pd.concat([field.column.text() for field in fields], axis=1).notna().any(axis=1)
        if is_found.any():
            inherited = [field for field in shared if field.target not in {each.target for each in fields}]
            found = [_Field(field.column.only(is_found), field.header) for field in inherited + fields]
            readings.append(_read_fields(found, marks, request, pipeline))
    if not readings:
        raise InputError(f"{request.file}: every pipeline's columns are empty. Check the export.")
    triggers = pd.concat([each.triggers for each in readings]).sort_values("row", kind="stable", ignore_index=True)
    reading = Reading("wide table", triggers, far_unit=_far_unit(used), pipeline_columns=frozenset(groups))
    reading.is_simulated = any(each.is_simulated for each in readings)
    if n_empty := len(table[0].cells) - triggers["row"].nunique():
        reading.remarks["Rows with no figure from any pipeline, which were left out"] = n_empty
    return reading


def _marks(fields: list[_Field]) -> set[str]:
    return decimal_marks(field.column for field in fields if field.target not in (*TRIGGER_TEXT, *_FLAGS))


def _far_unit(fields: list[_Field]) -> str:
    return listed(dict.fromkeys(_PERIODS[field.header.scale or 1] for field in fields if field.target == "far_hz"))


def _read_fields(fields: list[_Field], marks: set[str], request: Request, pipeline: str | None = None) -> Reading:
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
        triggers = trigger_frame(columns.assign(pipeline=pipeline) if pipeline else columns, request.file, quote)
        return Reading("trigger table", triggers, far_unit=_far_unit(fields), is_simulated=is_simulated)
    if "name" in columns:
        untimed = columns.reindex(columns=["gps_time"])["gps_time"].isna()
        stated = parts["name"][0][0].column.only(untimed).parsed(time_of_name)
        columns["gps_time"] = columns["gps_time"].fillna(stated) if "gps_time" in columns else stated
    injections = injection_frame(columns, request.file, quote)
    name = "injection table" if request.role == "injections" else "table of known signals"
    return Reading(name, injections=injections, is_simulated=is_simulated)


def time_of_name(name: str) -> float:
    """Raises a ValueError that continues "the name is 'x', ..."."""
    try:
        time = gps_time_of_name(tidy_event_name(name.rstrip("\u2020\u2021* ")))
    except ValueError:
        time = None
    if time is None:
        raise ValueError("which states no time. Give a gps_time, or the full name in the form GWyymmdd_hhmmss.")
    return time


def _fields(table: Table, request: Request) -> list[_Field]:
    fields = [_Field(column, header) for column in table if (header := understand(column.name))]
    fields = [field for field in fields if field.target in _READ[request.role]]
    # Beside a pipeline, GraceDB's `search` is something else: AllSky, say.
    if any(field.header.meaning == "pipeline" for field in fields):
        fields = [field for field in fields if field.header.meaning != "search"]
    return fields


def _require(fields: list[_Field], table: Table, request: Request, pipeline: str | None = None) -> None:
    targets = {field.target for field in fields} | ({"pipeline"} if pipeline else set())
    if missing := [printed for printed, choices in _NEEDED[request.role].items() if not choices & targets]:
        found = listed((repr(column.name) for column in table if column.name), most=40)
        whose = f" of {pipeline}" if pipeline and not targets >= {"far_hz", "snr"} else ""
        # With a pipeline or a FAR it was meant as triggers, and must not be passed over in a folder.
        raise (InputError if targets & {"pipeline", "far_hz"} else UnrecognisedError)(
            f"{request.file}: a table of {request.role} needs a column for {listed(missing)}{whose}. "
            f"The columns found are {found}. Add or rename what is missing."
        )


def _name_unread(table: Table, used: Table, request: Request) -> None:
    read_names = {column.name for column in used}
    unread = [
        repr(column.name) if column.name else f"column {number} (no name)"
        for number, column in enumerate(table, start=1)
        if column.name not in read_names
        and not (number == 1 and _INDEX_NAME.fullmatch(column.name))
        and (column.name or column.cells.notna().any())
    ]
    if unread:
        logger.warning("%s: these columns were not read: %s.", request.file, listed(unread))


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
            raise UnstatedUnitError(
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
    if target == "name":
        # Papers mark some names with a footnote.
        return {target: column.text().str.rstrip("\u2020\u2021* ")}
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
