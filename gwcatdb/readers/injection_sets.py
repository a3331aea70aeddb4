"""The published injection sets: the LLPIC list, and the sensitivity sets of O3 and O4.

Here they label a mock's triggers, so their FARs are not read. `campaigns` reads a sensitivity set that comes alone.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.readers.headers import SOURCE_FRAME
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.tables import read_table
from gwcatdb.readers.typed_columns import typed_column, without_empty_rows
from gwcatdb.readers.unread import figure_names

#: By the path of each table in an HDF5 file, what loads each of its columns.
StoredTables = Mapping[str, Mapping[str, Callable[[], Any]]]

_TIMES = ("time_geocenter", "gps_time", "geocent_end_time", "tc")
#: Of each group, the first that a set has is read.
_COLUMNS = (
    _TIMES,
    ("geocent_end_time_ns",),
    ("mass1_detector", "mass1"),
    ("mass2_detector", "mass2"),
    ("mass1_source", "mass1" + SOURCE_FRAME),
    ("mass2_source", "mass2" + SOURCE_FRAME),
    ("luminosity_distance", "distance"),
    ("redshift", "z"),
    ("simulated",),
)
#: Every set has dozens of these, and no injection is stored with any.
_NEVER_STORED = re.compile("spin|snr|lnpdraw|sampling_pdf")


def injection_set_path(tables: StoredTables) -> str | None:
    """The path of the file's table of injections, or None if the file is no such set."""
    if {"time_geocenter", "mass1_source"} & set(tables.get("events", ())) and "pipeline" not in tables["events"]:
        return "events"
    return "injections" if "injections" in tables else None


def read_injection_set(path: str, stored: Mapping[str, Callable[[], Any]], request: Request) -> Reading:
    if stored.keys().isdisjoint(_TIMES):
        raise InputError(
            f"{request.file}: {path} needs a column for the time, such as time_geocenter or gps_time. "
            f"The columns found are {listed(stored, most=40)}."
        )
    names = list(filter(None, (next((name for name in group if name in stored), None) for group in _COLUMNS)))
    table = [typed_column(request.file, name, stored[name]()) for name in names]
    reading = read_table(without_empty_rows(table, request.file), replace(request, role="injections"))
    unread = (name for name in stored if name not in names and not _NEVER_STORED.search(name))
    reading.leave_unread("columns", figure_names(unread))
    return replace(reading, format="HDF5 injection set")
