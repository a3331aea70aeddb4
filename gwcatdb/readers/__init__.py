"""Files in, frames out.

A format is a module that offers what `_Format` lists, and an entry in `_FORMATS`. One that holds rows and
columns only has to make a `columns.Table`, which `tables` turns into a frame.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import Delivery, trigger_frame
from gwcatdb.domain.records import Source
from gwcatdb.readers import delimited
from gwcatdb.readers.headers import FAR_UNITS
from gwcatdb.readers.request import Reading, Request

__all__ = ["read"]


class _Format(Protocol):
    def recognises(self, content: bytes) -> bool: ...

    def read(self, content: bytes, request: Request) -> Reading: ...


#: The first that recognises a file's content reads it.
_FORMATS: tuple[_Format, ...] = (delimited,)


def read(files: Sequence[Path], *, injections: Sequence[Path] = (), far_unit: str | None = None) -> Delivery:
    """Read trigger files and injection files, each kind into one frame.

    `far_unit`, "hz" or "per-year", serves for FAR columns whose names state no unit.
    """
    if far_unit is not None and far_unit not in FAR_UNITS:
        raise InputError(f"'{far_unit}' is not a FAR unit. Give --far-unit hz or --far-unit per-year.")
    name_counts = Counter(path.name for path in {*files, *injections})
    frames = {"triggers": trigger_frame(pd.DataFrame(), "")}
    sources = []
    is_simulated = False
    for role, paths in (("triggers", files), ("injections", injections)):
        parts = []
        for path in paths:
            content = _content(path)
            file = path.name if name_counts[path.name] == 1 else str(path)
            reading = _format_of(content, file).read(content, Request(file, role, far_unit))
            parts.append(reading.frame)
            sources.append(Source(path.name, hashlib.sha256(content).hexdigest(), role, reading.format))
            is_simulated |= reading.is_simulated
        if parts:
            frames[role] = pd.concat(parts, ignore_index=True)
    return Delivery(frames["triggers"], frames.get("injections"), tuple(sources), is_simulated)


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name the files in it.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its name and its permissions.") from None


def _format_of(content: bytes, file: str) -> _Format:
    for candidate in _FORMATS:
        if candidate.recognises(content):
            return candidate
    raise InputError(
        f"{file} is not a plain text table: it is binary, compressed, UTF-16, XML, JSON or ECSV. "
        "Save the table as CSV in UTF-8."
    )
