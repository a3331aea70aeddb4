"""The trigger table and the injection table: from a file's columns to a frame, whatever the file's format."""

import re
from dataclasses import replace

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import INJECTION_COLUMNS, TRIGGER_IDENTITY, injection_frame
from gwcatdb.domain.names import gps_time_of_name, tidy_event_name
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import chirp_mass_of
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR
from gwcatdb.readers.columns import FileColumn, Table
from gwcatdb.readers.details import read_details, with_details
from gwcatdb.readers.event_rows import OWN_COLUMNS, read_event_table
from gwcatdb.readers.exports import is_export, mark_columns, trigger_rows, with_marks
from gwcatdb.readers.fields import FOOTNOTE_MARKS, KnownColumn, converted, marks_of, with_unit
from gwcatdb.readers.gwosc import read_portal_table
from gwcatdb.readers.headers import Header, understand
from gwcatdb.readers.mass_frames import with_implied_frames
from gwcatdb.readers.placeholders import are_placeholders, checked_triggers
from gwcatdb.readers.published_tables import published_table
from gwcatdb.readers.recognition import NEEDED, is_long, refuse_doubtful, takes_pipeline, targets_of
from gwcatdb.readers.request import Reading, Request, UnrecognisedError
from gwcatdb.readers.searches import gracedb_columns, with_gracedb_columns
from gwcatdb.readers.times import dated_rows
from gwcatdb.readers.vizier import with_limit_flags
from gwcatdb.readers.wide import EVENT_DETAILS, EVENT_MEANINGS, has_searches, pipeline_columns

_READ = {
    "triggers": {*TRIGGER_IDENTITY, "nanoseconds", "simulated"},
    "injections": {*INJECTION_COLUMNS, "nanoseconds", "simulated"},
    "signals": {"gps_time", "name", "nanoseconds"},
}
_PERIODS = {1.0: "Hz", SECONDS_PER_HOUR: "per hour", SECONDS_PER_DAY: "per day", SECONDS_PER_YEAR: "per year"}
_INDEX_NAME = re.compile(r"|#|index|row|number|unnamed: \d+", re.IGNORECASE)
_FEWEST_SAMPLES = 100


def read_table(table: Table, request: Request) -> Reading:
    """Make the frame that `request` asks for."""
    table = with_implied_frames(with_limit_flags(table))
    if request.role in OWN_COLUMNS:
        return read_event_table(table, request)
    table, n_others = trigger_rows(table)
    published = published_table([column.name for column in table]) if request.role == "triggers" else None
    table = published.prepared(table) if published else table
    names = [column.name for column in table]
    if published and not request.pipeline and "pipeline" not in targets_of(names):
        raise InputError(f"{request.file}: this {published.format} has no column for its search. Give --pipeline NAME.")
    refuse_doubtful(names, request)
    own = pipeline_columns(names) if request.role == "triggers" else {}
    is_wide = own and (has_searches(names) or not is_long(names))
    may_be_portal = request.role == "triggers" and not is_wide and "pipeline" not in targets_of(names)
    if may_be_portal and (portal := read_portal_table(table, request)):
        return portal
    if took_pipeline := takes_pipeline(names, request):
        table = [*table, _pipeline_column(table[0], request)]
    reading, used = _read_wide(table, own, request) if is_wide else _read_long(table, request)
    reading.took_pipeline = took_pipeline
    reading = published.finished(reading) if published else reading
    if reading.triggers is not None:
        reading.triggers = _with_masses(reading.triggers)
        if dated := [row for field in _known(table) if field.target == "gps_time" for row in dated_rows(field.column)]:
            reading.triggers = reading.triggers.assign(is_dated=reading.triggers["row"].isin(dated))
        if is_export(table):
            reading.triggers = reading.triggers.assign(is_exported=True)
    marks = mark_columns(table)
    if n_others:
        reading.remarks["Rows of a history that are no triggers, which were left out"] = n_others
    if request.role != "signals":
        reading.leave_unread("columns", _unread(table, [*used, *marks.values()]))
    return with_marks(reading, marks)


def _with_masses(triggers: pd.DataFrame) -> pd.DataFrame:
    """Give a trigger that has its template's two masses, and no chirp mass, the chirp mass and the total mass."""
    bare = triggers.loc[triggers["chirp_mass"].isna(), ["mass1", "mass2"]].dropna()
    if bare.empty:
        return triggers
    mass1, mass2 = bare["mass1"], bare["mass2"]
    derived = {"chirp_mass": chirp_mass_of(mass1, mass2), "total_mass": mass1 + mass2}
    return triggers.assign(**{name: triggers[name].fillna(values) for name, values in derived.items()})


def _pipeline_column(other: FileColumn, request: Request) -> FileColumn:
    cells = pd.Series(request.pipeline, other.cells.index, dtype="str")
    return FileColumn(request.file, "pipeline", cells, lambda rows: cells.loc[rows])


def _read_long(table: Table, request: Request) -> tuple[Reading, Table]:
    """A row for each trigger, injection or signal. The columns that were used come with the reading."""
    fields = _fields(table, request)
    _require(fields, table, request)
    from_gracedb = gracedb_columns(table) if request.role != "injections" else {}
    if request.role == "injections":
        _refuse_posterior(fields, request)
    fields = [with_unit(field, request) for field in fields]
    reading = _read_fields(fields, request)
    used = [*(field.column for field in fields), *from_gracedb.values()]
    if reading.triggers is not None:
        details, detailed = read_details([field for field in _known(table) if field.header.is_detail], reading)
        reading.triggers = with_details(with_gracedb_columns(reading.triggers, from_gracedb), details)
        used += detailed
    if reading.injections is not None:
        reading.injections = with_gracedb_columns(reading.injections, from_gracedb)
        if request.role == "signals":
            statuses, _ = read_details([each for each in _known(table) if each.target == "superevent_status"], reading)
            reading.injections = reading.injections.join(statuses, on="row")
    return reading, used


def _refuse_posterior(fields: list[KnownColumn], request: Request) -> None:
    """Refuse posterior samples that are given as injections.

    They have an injection's columns, but all describe one moment.
    """
    times = next(field.column for field in fields if field.target == "gps_time")
    if times.is_numeric and len(times.cells) >= _FEWEST_SAMPLES and times.cells.max() - times.cells.min() < 1:
        raise UnrecognisedError(
            f"{request.file} has {len(times.cells):,} rows within one second, so it holds posterior samples and "
            "not injections. Give the list of injections."
        )


def _read_wide(table: Table, own: dict[str, dict[int, Header]], request: Request) -> tuple[Reading, Table]:
    """A row for each event, and columns for each pipeline. Empty cells mean that the pipeline had no trigger."""
    shared = [field for field in _fields(table, request) if field.header.meaning in EVENT_MEANINGS]
    groups, own_details = {}, {}
    for pipeline, headers in own.items():
        fields = [KnownColumn(table[position], header) for position, header in headers.items()]
        groups[pipeline] = [with_unit(field, request) for field in fields if field.target in _READ["triggers"]]
        _require(shared + groups[pipeline], table, request, pipeline)
        own_details[pipeline] = [field for field in fields if field.header.is_detail]
    used = [*shared, *(field for fields in groups.values() for field in fields)]
    reading = Reading("wide table", far_unit=_far_unit(used), pipeline_columns=frozenset(groups))
    of_events, detailed = read_details(_event_details(table), reading)
    marks, frames, n_blank = marks_of(used), [], 0
    for pipeline, fields in groups.items():
        cells = pd.concat([field.column.text() for field in fields], axis=1)
        is_found = (cells.notna() & ~cells.apply(are_placeholders)).any(axis=1)
        n_blank += int((cells.notna().any(axis=1) & ~is_found).sum())
        if is_found.any():
            inherited = [field for field in shared if field.target not in {each.target for each in fields}]
            found = [KnownColumn(field.column.only(is_found), field.header) for field in inherited + fields]
            given = converted(found, marks)
            triggers = checked_triggers(given.frame.assign(pipeline=pipeline), request.file, given.quote)
            details, columns = read_details(own_details[pipeline], reading)
            frames.append(with_details(with_details(triggers, details), of_events))
            detailed += columns
            reading.is_simulated |= _is_simulated(given.frame)
    if not frames:
        raise InputError(f"{request.file}: every pipeline's columns are empty. Check the export.")
    reading.triggers = triggers = pd.concat(frames).sort_values("row", kind="stable", ignore_index=True)
    if n_empty := len(table[0].cells) - triggers["row"].nunique():
        reading.remarks["Rows with no figure from any pipeline, which were left out"] = n_empty
    if n_blank:
        reading.remarks["Searches with only placeholders such as -1 in a row, taken as having no trigger"] = n_blank
    return reading, [*(field.column for field in used), *detailed]


def _event_details(table: Table) -> list[KnownColumn]:
    """A wide table's columns of details that hold for the whole event.

    A column that says outright which detectors were observing comes before `instruments`.
    """
    fields = [field for field in _known(table) if field.header.meaning in EVENT_DETAILS]
    fields.sort(key=lambda field: field.header.meaning == "instruments")
    return [KnownColumn(f.column, replace(f.header, meaning=EVENT_DETAILS[f.header.meaning])) for f in fields]


def _far_unit(fields: list[KnownColumn]) -> str:
    return listed(dict.fromkeys(_PERIODS[field.header.scale or 1] for field in fields if field.target == "far_hz"))


def _is_simulated(columns: pd.DataFrame) -> bool:
    return "simulated" in columns and bool(columns["simulated"].eq(1).any())


def _read_fields(fields: list[KnownColumn], request: Request) -> Reading:
    cells = converted(fields, marks_of(fields))
    columns, is_simulated = cells.frame, _is_simulated(cells.frame)
    if request.role == "triggers":
        triggers = checked_triggers(columns, request.file, cells.quote)
        return Reading("trigger table", triggers, far_unit=_far_unit(fields), is_simulated=is_simulated)
    if "name" in columns:
        untimed = columns.reindex(columns=["gps_time"])["gps_time"].isna()
        stated = cells.parts["name"][0][0].column.only(untimed).parsed(time_of_name)
        columns["gps_time"] = columns["gps_time"].fillna(stated) if "gps_time" in columns else stated
    injections = injection_frame(columns, request.file, cells.quote)
    name = "injection table" if request.role == "injections" else "table of known signals"
    return Reading(name, injections=injections, is_simulated=is_simulated)


def time_of_name(name: str) -> float:
    """The GPS time that an event's name states. Raises a ValueError that continues "the name is 'x', ..."."""
    try:
        time = gps_time_of_name(tidy_event_name(name.rstrip(FOOTNOTE_MARKS)))
    except ValueError:
        time = None
    if time is None:
        raise ValueError("which states no time. Give a gps_time, or the full name in the form GWyymmdd_hhmmss.")
    return time


def _known(table: Table) -> list[KnownColumn]:
    return [KnownColumn(column, header) for column in table if (header := understand(column.name))]


def _fields(table: Table, request: Request) -> list[KnownColumn]:
    fields = [field for field in _known(table) if field.target in _READ[request.role]]
    # Beside a pipeline, GraceDB's `search` is something else: AllSky, say.
    if any(field.header.meaning == "pipeline" for field in fields):
        fields = [field for field in fields if field.header.meaning != "search"]
    return fields


def _require(fields: list[KnownColumn], table: Table, request: Request, pipeline: str | None = None) -> None:
    targets = {field.target for field in fields} | ({"pipeline"} if pipeline else set())
    given = targets | ({"pipeline"} if request.pipeline else set())
    if missing := [printed for printed, choices in NEEDED[request.role].items() if not choices & given]:
        found = listed((repr(column.name) for column in table if column.name), most=40)
        whose = f" of {pipeline}" if pipeline and "far_hz" not in targets else ""
        option = " If its rows are all of one search, --pipeline NAME names that." if "pipeline" in missing else ""
        # With a pipeline or a FAR it was meant as triggers, and must not be passed over in a folder.
        raise (InputError if targets & {"pipeline", "far_hz"} else UnrecognisedError)(
            f"{request.file}: a table of {request.role} needs a column for {listed(missing)}{whose}. "
            f"The columns found are {found}. Add or rename what is missing.{option}"
        )


def _unread(table: Table, used: Table) -> list[str]:
    read_names = {column.name for column in used}
    return [
        repr(column.name) if column.name else f"column {number} (no name)"
        for number, column in enumerate(table, start=1)
        if column.name not in read_names
        and not (number == 1 and _INDEX_NAME.fullmatch(column.name))
        and (column.name or column.cells.notna().any())
    ]
