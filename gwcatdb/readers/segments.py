"""Lists of segments, as GWOSC's timeline gives them: a line for each, with its start, its end and its length."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gwcatdb.domain.detectors import NETWORK, parse_detectors
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.gps import EARLIEST_GPS, LATEST_GPS
from gwcatdb.domain.prose import listed
from gwcatdb.domain.segments import SegmentList, Times, lists_of
from gwcatdb.readers.containers import WalkedFile, walk
from gwcatdb.readers.decoding import as_unicode

_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]{1,3})?")
#: A spreadsheet's #N/A or #VALUE! stands for a lost figure, and starts no comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
_GPS_TIME = re.compile(r"\d{9}")
_FORM = "Each line must give a segment's start, its end and optionally its length, in GPS seconds."
#: Each of the three figures may have been rounded to a second.
_LENGTH_SLACK_S = 1


class Segment(NamedTuple):
    gps_start: float
    gps_end: float
    place: str


def read_segments(path: Path, detector: str | None) -> list[SegmentList]:
    """Read a file of segments, as a list for each part. Its name gives the detector, if none is given."""
    name, texts = path.absolute().name, list[str]()

    def visit(member: WalkedFile) -> bool:
        if member.is_inside:
            raise InputError(f"{name} is a folder or an archive. Give the files of segments themselves.")
        texts.append(as_unicode(member.read()))
        return True

    sha256 = walk(path, name, visit)
    segments = checked_segments(list(_rows("".join(texts), name)), name)
    if detector is None:
        if len(named := detectors_in(name)) != 1:
            found = listed(named) or "no detector"
            raise InputError(f"The name {name} gives {found}. Say whose segments these are, as in --detector H1.")
        [detector] = named
    return lists_of(detector, name, sha256, segments)


def one_detector(text: str) -> str:
    try:
        if (detector := parse_detectors(text)) in NETWORK:
            return detector
    except ValueError:
        pass
    raise InputError(f"--detector is '{text}', but must be one of {', '.join(NETWORK)}.")


def detectors_in(file_name: str) -> list[str]:
    """The detectors that a file's name gives. A small v1 is as likely to be the file's version as to be Virgo."""
    words = [word.upper() for word in re.findall(r"[A-Za-z0-9]+", file_name) if word != "v1"]
    named = "".join(word for word in words if re.fullmatch(f"(?:{'|'.join(NETWORK)})+", word))
    return [each for each in NETWORK if each in named]


def checked_segments(rows: Sequence[Segment], source: str) -> Times:
    """The segments' GPS starts and ends, in time order, without repeats and without those of no length.

    Two that overlap are refused.
    """
    for start, end, place in rows:
        if not EARLIEST_GPS <= start <= end < LATEST_GPS:
            raise InputError(
                f"{source}, {place}: {start:.15g} to {end:.15g} is no stretch of GPS time between the years 2000 and "
                f"2099. {_FORM}"
            )
    kept = sorted({row[:2]: row for row in rows if row.gps_start < row.gps_end}.values())
    if not kept:
        raise InputError(f"{source} holds no segment. {_FORM}")
    for earlier, later in pairwise(kept):
        if later.gps_start < earlier.gps_end:
            raise InputError(
                f"{source}: the segments of {earlier.place} and {later.place} overlap, as if two detectors' lists "
                "had been joined. Give each list as a file of its own."
            )
    return np.array([row[:2] for row in kept], dtype=float)


def _rows(text: str, file: str) -> Iterator[Segment]:
    if "\0" in text:
        raise InputError(f"{file} is not plain text. Save it as text. {_FORM}")
    headings, width = set[str](), 0
    # Files that were joined bring their byte-order marks and their headings along.
    for number, line in enumerate(text.replace("\ufeff", "").splitlines(), start=1):
        cells = re.findall(r"""[^\s,;|"']+""", _COMMENT.split(line)[0])
        if not cells or line in headings:
            continue
        where, shown = f"{file}, line {number}", repr(line.strip()[:80])
        if not all(map(_NUMBER.fullmatch, cells)):
            if width or _GPS_TIME.search(line):
                raise InputError(f"{where}: {shown} is no segment. {_FORM} Start any other line with #.")
            headings.add(line)
            continue
        if len(cells) != (width := width or len(cells)):
            raise InputError(f"{where}: {shown} does not have {width} numbers, as the lines above do. Correct it.")
        if not 2 <= width <= 4:
            raise InputError(f"{where}: {shown} is no segment. {_FORM}")
        # The segwizard form, which gwpy writes, numbers its lines.
        start, end, *length = map(Decimal, cells[1:] if width == 4 else cells)
        if any(int(each.as_tuple().exponent) > 0 for each in (start, end)):
            raise InputError(f"{where}: the times in {shown} have been rounded. Save them with all of their digits.")
        if length and abs(end - start - length[0]) > _LENGTH_SLACK_S:
            raise InputError(f"{where}: in {shown}, the length is not the end less the start. {_FORM}")
        yield Segment(float(start), float(end), f"line {number}")
