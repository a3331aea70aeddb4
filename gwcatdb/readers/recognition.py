"""What a table holds, as far as the names of its columns show."""

from collections.abc import Mapping, Sequence

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import INJECTION_COLUMNS, TRIGGER_COLUMNS
from gwcatdb.domain.prose import listed
from gwcatdb.readers.event_rows import OWN_COLUMNS, holds_event_rows
from gwcatdb.readers.headers import understand
from gwcatdb.readers.published_tables import published_table
from gwcatdb.readers.request import Request, UnrecognisedError
from gwcatdb.readers.wide import has_searches, pipeline_columns

NEEDED = {
    "triggers": {
        "gps_time or name": {"gps_time", "name"},
        "pipeline": {"pipeline"},
        "FAR (far_hz, far_per_year or ifar_years)": {"far_hz"},
    },
    "injections": {"gps_time": {"gps_time"}},
    "signals": {"gps_time or name": {"gps_time", "name"}},
}


def holds(names: Sequence[str], request: Request) -> bool:
    """Whether a table with these columns is to be picked out, from among others, for the request's role."""
    if (role := request.role) in OWN_COLUMNS:
        return holds_event_rows(names, role)
    if role == "triggers":
        is_published = bool(published_table(names)) and takes_pipeline(names, request)
        return is_published or _holds_triggers(_as_read(names, request))
    return _has_needed(names, role) and not (role == "injections" and _holds_triggers(names))


def fitting_tables(headers: Mapping[str, Sequence[str]], request: Request) -> list[str]:
    """A file's tables to read: those that `holds` picks out, or else, in a file named outright, any triggers."""
    fitting = [key for key, names in headers.items() if holds(names, request)]
    if fitting or request.role != "triggers" or request.is_member:
        return fitting
    # One that lacks only its pipeline comes last. It takes the user's, or gives the message that asks for it.
    fitting = [key for key, names in headers.items() if _may_be_triggers(names)]
    return fitting or [key for key, names in headers.items() if _may_be_triggers([*names, "pipeline"])]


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
    return fitting[0] if fitting else max(headers, key=lambda name: len(targets_of(headers[name])))


def refuse_doubtful(names: Sequence[str], request: Request) -> None:
    """Refuse a table that seems to hold injections where triggers were asked for, or the reverse.

    A search's SNR marks a table as triggers. FARs alone do not: a list of injections may have those too.
    """
    names = _as_read(names, request)
    is_among_injections = request.role == "injections" and request.is_member
    if _holds_triggers(names):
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
        if request.role == "triggers" and is_long(names) and pipeline_columns(names):
            raise InputError(
                f"{request.file} has columns for the pipeline and its FAR, and also FAR columns that name a "
                "pipeline. Remove the one kind or the other."
            )


def takes_pipeline(names: Sequence[str], request: Request) -> bool:
    """Whether a table has FARs and names no search, so that the user's --pipeline applies."""
    if request.role != "triggers" or not request.pipeline or pipeline_columns(names):
        return False
    return targets_of(names) & {"pipeline", "far_hz"} == {"far_hz"}


def _as_read(names: Sequence[str], request: Request) -> list[str]:
    """The names of the columns that `read_table` will go by."""
    published = published_table(names) if request.role == "triggers" else None
    ours = list(published.names(names) if published else names)
    return [*ours, "pipeline"] if takes_pipeline(names, request) else ours


def is_long(names: Sequence[str]) -> bool:
    """Whether it has a row for each trigger."""
    return targets_of(names) >= {"pipeline", "far_hz"}


def targets_of(names: Sequence[str]) -> set[str]:
    return {header.target for name in names if (header := understand(name))}


def _holds_triggers(names: Sequence[str]) -> bool:
    """Whether these are the columns of triggers.

    They need an SNR here. A summary of their FARs often lies beside them, and would take it out of the coverage.
    """
    return _has_needed(names, "triggers") and (has_searches(names) or (is_long(names) and "snr" in targets_of(names)))


def _may_be_triggers(names: Sequence[str]) -> bool:
    return _has_needed(names, "triggers") and not _injection_columns(names)


def _has_needed(names: Sequence[str], role: str) -> bool:
    targets = targets_of(names) | ({"pipeline", "far_hz"} if pipeline_columns(names) else set())
    return all(choices & targets for choices in NEEDED[role].values())


def _injection_columns(names: Sequence[str]) -> list[str]:
    """The columns that describe a source and no trigger. A list of named events has them too, as estimates."""
    if targets_of(names) & {"name", "alias"}:
        return []
    of_triggers = TRIGGER_COLUMNS if is_long(names) else ("gps_time",)
    return [name for name in names if targets_of([name]) & {*INJECTION_COLUMNS} - {*of_triggers}]
