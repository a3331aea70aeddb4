"""The trigger table and the injection table: from a file's columns to a frame, whatever the file's format."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import INJECTION_COLUMNS, TRIGGER_COLUMNS, injection_frame
from gwcatdb.domain.names import gps_time_of_name, tidy_event_name
from gwcatdb.domain.prose import listed
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR, SECONDS_PER_YEAR
from gwcatdb.readers.columns import Table
from gwcatdb.readers.event_rows import OWN_COLUMNS, holds_event_rows, read_event_table
from gwcatdb.readers.exports import mark_columns, trigger_rows, with_marks
from gwcatdb.readers.fields import FOOTNOTE_MARKS, KnownColumn, converted, marks_of, with_unit
from gwcatdb.readers.gwosc import read_portal_table
from gwcatdb.readers.headers import Header, understand
from gwcatdb.readers.request import Reading, Request, UnrecognisedError
from gwcatdb.readers.searches import gracedb_columns, with_gracedb_columns
from gwcatdb.readers.stand_ins import are_placeholders, checked_triggers
from gwcatdb.readers.wide import EVENT_MEANINGS, has_searches, pipeline_columns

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
    },
    "injections": {"gps_time": {"gps_time"}},
    "signals": {"gps_time or name": {"gps_time", "name"}},
}
_PERIODS = {1.0: "Hz", SECONDS_PER_HOUR: "per hour", SECONDS_PER_DAY: "per day", SECONDS_PER_YEAR: "per year"}
_INDEX_NAME = re.compile(r"|#|index|row|unnamed: \d+", re.IGNORECASE)
_FEWEST_SAMPLES = 100


def read_table(table: Table, request: Request) -> Reading:
    """Make the frame that `request` asks for."""
    if request.role in OWN_COLUMNS:
        return read_event_table(table, request)
    table, n_others = trigger_rows(table)
    names = [column.name for column in table]
    _refuse_doubtful(names, request)
    own = pipeline_columns(names) if request.role == "triggers" else {}
    is_wide = own and (has_searches(names) or not _is_long(names))
    may_be_portal = request.role == "triggers" and not is_wide and "pipeline" not in _targets(names)
    if may_be_portal and (portal := read_portal_table(table, request)):
        return portal
    reading, used = _read_wide(table, own, request) if is_wide else _read_long(table, request)
    marks = mark_columns(table)
    if n_others:
        reading.remarks["Rows of a history that are no triggers, which were left out"] = n_others
    if request.role != "signals":
        reading.leave_unread("columns", _unread(table, [*used, *marks.values()]))
    return with_marks(reading, marks)


def _read_long(table: Table, request: Request) -> tuple[Reading, Table]:
    """A row for each trigger, injection or signal. The columns that were used come with the reading."""
    fields = _fields(table, request)
    _require(fields, table, request)
    from_gracedb = gracedb_columns(table) if request.role != "injections" else {}
    if request.role == "injections":
        _refuse_posterior(fields, request)
    fields = [with_unit(field, request) for field in fields]
    reading = _read_fields(fields, marks_of(fields), request)
    if reading.triggers is not None:
        reading.triggers = with_gracedb_columns(reading.triggers, from_gracedb)
    if reading.injections is not None:
        reading.injections = with_gracedb_columns(reading.injections, from_gracedb)
    return reading, [*(field.column for field in fields), *from_gracedb.values()]


def _refuse_doubtful(names: Sequence[str], request: Request) -> None:
    """A search's SNR marks a table as triggers. FARs alone do not: a list of injections may have those too."""
    is_among_injections = request.role == "injections" and request.is_member
    if holds(names, "triggers"):
        if is_among_injections:
            raise UnrecognisedError(f"{request.file} is a table of triggers, not of injections.")
    elif _has_needed(names, "triggers"):
        injected = _injection_columns(names)
        if is_among_injections and not injected:
            raise InputError(
                f"{request.file} has FARs, so it may hold triggers and not injections. "
                "Give --injections the files themselves, and not their folder or archive."
            )
        if request.role == "triggers" and injected:
            raise InputError(
                f"{request.file} seems to list injections: beside its FARs it has {listed(map(repr, injected))}, and "
                "no search's SNR or event's name. Give it as --injections or, if it holds triggers, remove those."
            )
        if request.role == "triggers" and _is_long(names) and pipeline_columns(names):
            raise InputError(
                f"{request.file} has columns for the pipeline and its FAR, and also FAR columns that name a "
                "pipeline. Remove the one kind or the other."
            )


def _injection_columns(names: Sequence[str]) -> list[str]:
    """Those that describe a source and no trigger. A list of named events has them too, as estimates."""
    if _targets(names) & {"name", "alias"}:
        return []
    of_triggers = TRIGGER_COLUMNS if _is_long(names) else ("gps_time",)
    return [name for name in names if _targets([name]) & {*INJECTION_COLUMNS} - {*of_triggers}]


def _refuse_posterior(fields: list[KnownColumn], request: Request) -> None:
    """Posterior samples have an injection's columns, but all describe one moment."""
    times = next(field.column for field in fields if field.target == "gps_time")
    if times.is_numeric and len(times.cells) >= _FEWEST_SAMPLES and times.cells.max() - times.cells.min() < 1:
        raise UnrecognisedError(
            f"{request.file} has {len(times.cells):,} rows within one second, so it holds posterior samples and "
            "not injections. Give the list of injections."
        )


def holds(names: Sequence[str], role: str) -> bool:
    """Whether a table with these columns is to be picked out, from among others, for the role.

    Triggers then need an SNR. A summary of their FARs often lies beside them, and would take it out of the coverage.
    """
    if role in OWN_COLUMNS:
        return holds_event_rows(names, role)
    if role == "triggers":
        return _has_needed(names, role) and (has_searches(names) or (_is_long(names) and "snr" in _targets(names)))
    return _has_needed(names, role) and not (role == "injections" and holds(names, "triggers"))


def fitting_tables(headers: Mapping[str, Sequence[str]], request: Request) -> list[str]:
    """A file's tables to read: those that `holds` picks out, or else, in a file named outright, any triggers."""
    fitting = [key for key, names in headers.items() if holds(names, request.role)]
    if fitting or request.role != "triggers" or request.is_member:
        return fitting
    return [key for key, names in headers.items() if _has_needed(names, "triggers") and not _injection_columns(names)]


def chosen_table(headers: Mapping[str, Sequence[str]], request: Request, kind: str) -> str:
    """The one table to read, among a file's `kind` of them, such as its "sheets"."""
    fitting = fitting_tables(headers, request)
    if len(fitting) > 1:
        raise InputError(
            f"{request.file}: the {kind} {listed(map(repr, fitting))} each hold a table of {request.role}. "
            "Save the ones that you mean as files of their own."
        )
    if not headers:
        raise UnrecognisedError(f"{request.file} holds no table. Give a file that has one of {request.role}.")
    # With none that fits, the likeliest one gives the message that names what it lacks.
    return fitting[0] if fitting else max(headers, key=lambda name: len(_targets(headers[name])))


def _has_needed(names: Sequence[str], role: str) -> bool:
    targets = _targets(names) | ({"pipeline", "far_hz"} if pipeline_columns(names) else set())
    return all(choices & targets for choices in _NEEDED[role].values())


def _is_long(names: Sequence[str]) -> bool:
    """Whether it has a row for each trigger."""
    return _targets(names) >= {"pipeline", "far_hz"}


def _targets(names: Sequence[str]) -> set[str]:
    return {header.target for name in names if (header := understand(name))}


def _read_wide(table: Table, own: dict[str, dict[int, Header]], request: Request) -> tuple[Reading, Table]:
    """A row for each event, and columns for each pipeline. Empty cells mean that the pipeline had no trigger."""
    shared = [field for field in _fields(table, request) if field.header.meaning in EVENT_MEANINGS]
    groups = {}
    for pipeline, headers in own.items():
        fields = [KnownColumn(table[position], header) for position, header in headers.items()]
        groups[pipeline] = [with_unit(field, request) for field in fields if field.target in _READ["triggers"]]
        _require(shared + groups[pipeline], table, request, pipeline)
    used = [*shared, *(field for fields in groups.values() for field in fields)]
    marks, readings, n_blank = marks_of(used), [], 0
    for pipeline, fields in groups.items():
        cells = pd.concat([field.column.text() for field in fields], axis=1)
        is_found = (cells.notna() & ~cells.apply(are_placeholders)).any(axis=1)
        n_blank += int((cells.notna().any(axis=1) & ~is_found).sum())
        if is_found.any():
            inherited = [field for field in shared if field.target not in {each.target for each in fields}]
            found = [KnownColumn(field.column.only(is_found), field.header) for field in inherited + fields]
            readings.append(_read_fields(found, marks, request, pipeline))
    if not readings:
        raise InputError(f"{request.file}: every pipeline's columns are empty. Check the export.")
    triggers = pd.concat([each.triggers for each in readings]).sort_values("row", kind="stable", ignore_index=True)
    reading = Reading("wide table", triggers, far_unit=_far_unit(used), pipeline_columns=frozenset(groups))
    reading.is_simulated = any(each.is_simulated for each in readings)
    if n_empty := len(table[0].cells) - triggers["row"].nunique():
        reading.remarks["Rows with no figure from any pipeline, which were left out"] = n_empty
    if n_blank:
        reading.remarks["Searches with only placeholders such as -1 in a row, taken as having no trigger"] = n_blank
    return reading, [field.column for field in used]


def _far_unit(fields: list[KnownColumn]) -> str:
    return listed(dict.fromkeys(_PERIODS[field.header.scale or 1] for field in fields if field.target == "far_hz"))


def _read_fields(fields: list[KnownColumn], marks: set[str], request: Request, pipeline: str | None = None) -> Reading:
    cells = converted(fields, marks)
    columns = cells.frame
    is_simulated = "simulated" in columns and bool(columns["simulated"].eq(1).any())
    if request.role == "triggers":
        columns = columns.assign(pipeline=pipeline) if pipeline else columns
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
    """Raises a ValueError that continues "the name is 'x', ..."."""
    try:
        time = gps_time_of_name(tidy_event_name(name.rstrip(FOOTNOTE_MARKS)))
    except ValueError:
        time = None
    if time is None:
        raise ValueError("which states no time. Give a gps_time, or the full name in the form GWyymmdd_hhmmss.")
    return time


def _fields(table: Table, request: Request) -> list[KnownColumn]:
    fields = [KnownColumn(column, header) for column in table if (header := understand(column.name))]
    fields = [field for field in fields if field.target in _READ[request.role]]
    # Beside a pipeline, GraceDB's `search` is something else: AllSky, say.
    if any(field.header.meaning == "pipeline" for field in fields):
        fields = [field for field in fields if field.header.meaning != "search"]
    return fields


def _require(fields: list[KnownColumn], table: Table, request: Request, pipeline: str | None = None) -> None:
    targets = {field.target for field in fields} | ({"pipeline"} if pipeline else set())
    if missing := [printed for printed, choices in _NEEDED[request.role].items() if not choices & targets]:
        found = listed((repr(column.name) for column in table if column.name), most=40)
        whose = f" of {pipeline}" if pipeline and "far_hz" not in targets else ""
        # With a pipeline or a FAR it was meant as triggers, and must not be passed over in a folder.
        raise (InputError if targets & {"pipeline", "far_hz"} else UnrecognisedError)(
            f"{request.file}: a table of {request.role} needs a column for {listed(missing)}{whose}. "
            f"The columns found are {found}. Add or rename what is missing."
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
