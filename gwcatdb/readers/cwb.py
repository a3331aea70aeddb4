"""cWB's trigger text, of `key: value value` lines. Its SNRs are squares, so their roots are taken."""

import math
import re

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import narrowest_search
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import DETECTORS
from gwcatdb.domain.rows import Record
from gwcatdb.readers.candidate_release import pipeline_at
from gwcatdb.readers.decoding import as_unicode
from gwcatdb.readers.details import detectors_in
from gwcatdb.readers.request import Reading, Request, UnrecognisedError
from gwcatdb.readers.unread import unread_figures

_KEYED_LINE = re.compile(r"^[ \t]*(\w+):(.*)", re.MULTILINE)
_SIGNIFICANCE = re.compile(
    r"^[ \t]*#\s*significance based on the last (day|week).*\s*(.*)", re.MULTILINE | re.IGNORECASE
)
#: cWB 7 runs its first comment into this key, with no line's end between them.
_NEXT_TRIGGER = re.compile(r"(?=nevent:)")
_TELLING_KEY = re.compile(r"(?:^|[\r\n])[ \t]*(nevent|ndim|rho|netCC|likelihood|ifo|sSNR):")
#: The last five are other forms of the detectors' SNRs, and those of an injection.
_ACCOUNTED_FOR = ("sSNR", "far_is_upper_limit", "snr", "xSNR", "iSNR", "oSNR", "ioSNR")


def recognises(head: bytes) -> bool:
    text = as_unicode(head)
    return "\0" not in text and _is_trigger(text)


def _is_trigger(text: str) -> bool:
    return len(set(_TELLING_KEY.findall(text))) >= 2


def read(content: bytes, request: Request) -> Reading:
    if request.role == "injections":
        raise UnrecognisedError(f"{request.file} is a cWB trigger, not a list of injections.")
    reading = Reading("cWB trigger text", far_unit="Hz")
    # The text does not say whether it is the BBH search's.
    pipeline = narrowest_search("cwb", pipeline_at(request.place, None))
    blocks = filter(_is_trigger, _NEXT_TRIGGER.split("\n".join(as_unicode(content).splitlines())))
    for row, block in enumerate(blocks, start=1):
        reading.records.append(_record(block, request.file, reading) | {"pipeline": pipeline, "row": row})
    if not reading.records:
        raise InputError(f"{request.file} begins as a cWB trigger, but holds none. Copy it again.")
    return reading


def _record(block: str, file: str, reading: Reading) -> Record:
    lines: dict[str, list[str]] = {}
    for key, values in _KEYED_LINE.findall(block):
        lines.setdefault(key, values.split())
    # GraceDB's rule. In old files `far` stands alone, and is no rate.
    is_stated = bool(lines.get("far") and lines.get("event_time"))
    time_key = "event_time" if is_stated else "time"
    if missing := [key for key in (time_key, "likelihood") if not lines.get(key)]:
        raise InputError(f"{file}: a cWB trigger needs {listed(missing)}. The keys found are {listed(lines, most=40)}.")
    record: Record = {
        "gps_time": _number(lines[time_key][0], time_key, file),
        "far_hz": _number(lines["far"][0], "far", file) if is_stated else _background_far_hz(block, file),
        "far_bound": "<" if "".join(lines.get("far_is_upper_limit", ())).lower() in ("true", "1") else None,
        "snr": math.sqrt(_number(lines["likelihood"][0], "likelihood", file)),
        "triggered": detectors_in(",".join(lines.get("ifo", ()))),
    }
    for detector, square in zip(lines.get("ifo", []), lines.get("sSNR", []), strict=False):
        if detector.lower() in DETECTORS:
            record[f"snr_{detector.lower()}"] = math.sqrt(_number(square, "sSNR", file))
        else:
            reading.leave_unread("detectors", [detector])
    is_filled = {key: any(cell.strip("0.") for cell in cells) for key, cells in lines.items()}
    reading.leave_unread("keys", unread_figures(is_filled, (*_ACCOUNTED_FOR, *(["far"] if is_stated else []))))
    return record


def _background_far_hz(block: str, file: str) -> float:
    """The FAR from the last week's background or, if that is absent or zero, the last day's."""
    lines = {period.lower(): cells.split() for period, cells in _SIGNIFICANCE.findall(block)}
    # A line that has lost its end may have lost digits of the rate.
    if not lines or any(len(cells) < 3 for cells in lines.values()):
        raise InputError(
            f"{file} has no FAR: that is the key far, beside event_time, or else the second number on the line "
            "after '#significance based on the last week', or day. Give the whole file, as cWB uploads it."
        )
    rates = (_number(lines[period][1], "the FAR", file) for period in ("week", "day") if period in lines)
    return next(filter(None, rates), 0.0)


def _number(cell: str, name: str, file: str) -> float:
    if not re.fullmatch(r"\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", cell):
        raise InputError(f"{file}: {name} is {cell[:60]!r}, but must be a number that is not negative. Correct it.")
    return float(cell)
