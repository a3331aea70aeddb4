"""cWB's trigger text, of `key: value value` lines. Its SNRs are squares, as they are in no other format."""

import math
import re

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import DETECTORS
from gwcatdb.domain.rows import Record
from gwcatdb.readers.request import Reading, Request, UnrecognisedError

_KEYED_LINE = re.compile(r"^[ \t]*(\w+):(.*)", re.MULTILINE)
_SIGNIFICANCE = re.compile(r"^[ \t]*#\s*significance based on the last day.*\s+(.*)", re.MULTILINE | re.IGNORECASE)
_NEXT_TRIGGER = re.compile(r"^(?=[ \t]*nevent:)", re.MULTILINE)


def recognises(head: bytes) -> bool:
    if b"\0" in head:
        return False
    return len(set(re.findall(rb"(?:^|[\r\n])[ \t]*(nevent|ndim|rho|netCC|likelihood|ifo|sSNR):", head))) >= 2


def read(content: bytes, request: Request) -> Reading:
    if request.role == "injections":
        raise UnrecognisedError(f"{request.file} is a cWB trigger, not a list of injections.")
    text = "\n".join(content.decode("utf-8-sig", errors="replace").splitlines())
    blocks = [block for block in _NEXT_TRIGGER.split(text) if recognises(block.encode())]
    records = [_record(block, request.file) | {"row": row} for row, block in enumerate(blocks, start=1)]
    if not records:
        raise InputError(f"{request.file} begins as a cWB trigger, but holds none. Copy it again.")
    return Reading("cWB trigger text", records=records, far_unit="Hz")


def _record(block: str, file: str) -> Record:
    lines: dict[str, list[str]] = {}
    for key, values in _KEYED_LINE.findall(block):
        lines.setdefault(key, values.split())
    if missing := [key for key in ("time", "likelihood") if not lines.get(key)]:
        raise InputError(f"{file}: a cWB trigger needs {listed(missing)}. The keys found are {listed(lines, most=40)}.")
    significance = _SIGNIFICANCE.search(block)
    # A line that has lost its end may have lost digits of the rate.
    if significance is None or len(significance[1].split()) < 3:
        raise InputError(
            f"{file} has no FAR: that is the second number on the line after "
            "'#significance based on the last day'. Give the whole file, as cWB uploads it."
        )
    record: Record = {
        "pipeline": "cwb",
        "gps_time": _number(lines["time"][0], "time", file),
        "far_hz": _number(significance[1].split()[1], "the FAR", file),
        "snr": math.sqrt(_number(lines["likelihood"][0], "likelihood", file)),
    }
    for detector, square in zip(map(str.lower, lines.get("ifo", [])), lines.get("sSNR", []), strict=False):
        if detector in DETECTORS:
            record[f"snr_{detector}"] = math.sqrt(_number(square, "sSNR", file))
    return record


def _number(cell: str, name: str, file: str) -> float:
    if not re.fullmatch(r"\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", cell):
        raise InputError(f"{file}: {name} is {cell[:60]!r}, but must be a number that is not negative. Correct it.")
    return float(cell)
