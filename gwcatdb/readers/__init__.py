"""Files in, frames out.

A format is a module that offers what `_Format` lists, and an entry in `_FORMATS`. One that holds rows and
columns only has to make a `columns.Table`, which `tables` turns into a frame.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Protocol

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery, places
from gwcatdb.domain.pipelines import parse_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Source
from gwcatdb.files import HeldTable
from gwcatdb.readers import cwb, delimited, ecsv, excel, fits, hdf5, json_files, ligolw, mrt, parquet, votable
from gwcatdb.readers.collection import Collection
from gwcatdb.readers.containers import WalkedFile, walk
from gwcatdb.readers.dataframes import held_name, read_held
from gwcatdb.readers.event_rows import EventRows
from gwcatdb.readers.headers import FAR_UNITS
from gwcatdb.readers.request import Reading, Request, UnrecognisedError
from gwcatdb.readers.tables import time_of_name

__all__ = ["read", "read_event_rows"]

logger = logging.getLogger(__name__)


class _Format(Protocol):
    def recognises(self, head: bytes, /) -> bool: ...

    def read(self, content: bytes, request: Request) -> Reading: ...


#: The first that recognises the start of a file reads it.
_FORMATS: tuple[_Format, ...] = (ligolw, fits, hdf5, parquet, excel, votable, json_files, ecsv, mrt, cwb, delimited)
#: Folders and archives hold other things in these formats. Each says, from its start, whether a file is to be read.
_SCREENS: dict[object, Callable[[bytes, Request], bool]] = {each: each.is_table for each in (fits, mrt, delimited)}
_KIND = re.compile(r"(\.[A-Za-z]\w{0,7})?(\.gz|\.bz2|\.xz)?$")


def read(
    files: Sequence[Path | HeldTable],
    *,
    injections: Sequence[Path | HeldTable] = (),
    known_signals: Sequence[Path | HeldTable] = (),
    far_unit: str | None = None,
    pipeline: str | None = None,
) -> Delivery:
    """Read files, folders, archives and frames of triggers, of injections and of known signals.

    `far_unit`, "hz" or "per-year", serves for FAR columns whose names state no unit, and `pipeline` for triggers
    that name no search.
    """
    if far_unit is not None and far_unit not in FAR_UNITS:
        raise InputError(f"'{far_unit}' is not a FAR unit. Give --far-unit hz or --far-unit per-year.")
    pipeline = None if pipeline is None else parse_pipeline(pipeline)
    given = {"triggers": files, "injections": injections, "signals": known_signals}
    names = iter(_names([source for each in given.values() for source in each]))
    found, signals = Collection(), Collection()
    sources = []
    for role, each in given.items():
        collection, search = signals if role == "signals" else found, pipeline if role == "triggers" else None
        for source in each:
            request = Request(next(names), role, far_unit, PurePosixPath(), is_member=False, pipeline=search)
            if isinstance(source, Path):
                sources.append(_read_path(source, request, collection))
            else:
                reading, sha256 = read_held(source, request)
                collection.add(reading, request)
                sources.append(Source(request.file, sha256, role, reading.format))
    triggers = found.triggers()
    found.require_whole_superevents(triggers)
    found.report()
    signals.report()
    return Delivery(
        triggers,
        found.injections(),
        tuple(sources),
        any(reading.is_simulated for reading in found),
        listings=found.listings(),
        signal_times=_times(signals) if known_signals else None,
        far_units=tuple(dict.fromkeys(reading.far_unit for reading in found if reading.far_unit)),
        tables=found.tables(),
        far_cut_hz=found.far_cut_hz(),
    )


def _names(sources: Sequence[Path | HeldTable]) -> list[str]:
    """What messages call each. Two never share a name, since rows are told apart by theirs."""
    paths = Counter(path.name for path in {each for each in sources if isinstance(each, Path)})
    n_held, numbers = sum(not isinstance(each, Path) for each in sources), count(1)
    return [
        (each.name if paths[each.name] == 1 and each.name else str(each))
        if isinstance(each, Path)
        else held_name(each) + (f" ({next(numbers)} of {n_held})" if n_held > 1 else "")
        for each in sources
    ]


def read_event_rows(source: Path | HeldTable, role: str) -> EventRows:
    """Read one table of "scores" or of "reviews", in any format that holds rows and columns."""
    if isinstance(source, Path):
        name, readings = source.name, list[Reading]()

        def visit(member: WalkedFile) -> bool:
            if member.is_inside:
                raise InputError(f"{name} is a folder or an archive. Give the table of {role} itself.")
            readings.append(_read_member(member, Request(name, role, None, member.place, is_member=False)))
            return True

        sha256 = walk(source, name, visit)
    else:
        name = held_name(source)
        reading, sha256 = read_held(source, Request(name, role, None, PurePosixPath(), is_member=False))
        readings = [reading]
    if not readings or readings[0].event_rows is None:
        raise InputError(f"{name} holds no table of {role}. Give a table, such as CSV, with a row for each event.")
    return EventRows(readings[0].event_rows, name, sha256)


def _read_path(path: Path, asked: Request, collection: Collection) -> Source:
    file, role = asked.file, asked.role
    formats: set[str] = set()
    n_unread: Counter[str] = Counter()
    examples: dict[str, list[str]] = defaultdict(list)

    def visit(member: WalkedFile) -> bool:
        request = replace(asked, file=member.file, place=member.place, is_member=member.is_inside)
        try:
            reading = _read_member(member, request)
        except UnrecognisedError:
            if not member.is_inside:
                raise
            kind = _kind(member)
            n_unread[kind] += 1
            if n_unread[kind] <= 2:
                examples[kind].append(member.file.removeprefix(f"{file}/"))
            return False
        collection.add(reading, request)
        formats.add(reading.format)
        return True

    sha256 = walk(path, file, visit)
    unread = "; ".join(
        f"{n:,} {kind} ({listed(examples[kind]) if n <= 2 else f'such as {examples[kind][0]}'})"
        for kind, n in n_unread.most_common()
    )
    if not formats:
        raise UnrecognisedError(f"{file} holds no file of {role}. It holds: {unread or 'nothing'}.")
    if unread:
        logger.warning("%s: these files were not read: %s.", file, unread)
    return Source(path.absolute().name, sha256, role, listed(sorted(formats)))


def _read_member(member: WalkedFile, request: Request) -> Reading:
    reader = next((each for each in _FORMATS if each.recognises(member.head)), None)
    is_passed_over = member.is_inside and (
        member.is_link or member.is_hidden or (reader in _SCREENS and not _SCREENS[reader](member.head, request))
    )
    if reader is None and member.is_inside and delimited.has_table_name(request) and not is_passed_over:
        raise InputError(f"{member.file} is not a plain text table. Save it as CSV in UTF-8.")
    if reader is None or is_passed_over:
        raise UnrecognisedError(
            f"{member.file} is not in a format that gwcatdb reads. It is not a plain text table, nor ECSV, FITS, "
            "VOTable, MRT, Parquet, HDF5, Excel (.xlsx), LIGO_LW XML, JSON or cWB text. Give one of those, such as "
            "CSV in UTF-8."
        )
    if reader is hdf5 and member.path:
        return hdf5.read(member.path, request)
    return reader.read(member.read(), request)


def _kind(member: WalkedFile) -> str:
    suffixes = _KIND.search(member.place.name)
    return "links" if member.is_link else (suffixes and suffixes[0].lower()) or "without a suffix"


def _times(signals: Collection) -> np.ndarray:
    rows = pd.concat([signals.triggers(), signals.injections()], ignore_index=True)
    if "is_test" in rows:
        rows = rows[~rows["is_test"].eq(True)]
    # A superevent and its events may come in different files.
    is_retracted = rows["superevent_status"].notna()
    is_retracted |= rows["alias"].isin(rows["alias"][is_retracted].dropna())
    if is_retracted.any():
        logger.warning("Retracted superevents are no known signals: %s.", places(rows[is_retracted].head(5)))
        rows = rows[~is_retracted]
    pairs = [*zip(rows["gps_time"], rows["name"], strict=True)]
    pairs += [(listing.gps_time, listing.name) for listing in signals.listings()]
    return np.unique([time if pd.notna(time) else _stated_time(name) for time, name in pairs])


def _stated_time(name: str) -> float:
    try:
        return time_of_name(name)
    except ValueError as error:
        raise InputError(f"A known signal is named {name!r}, {error}") from None
