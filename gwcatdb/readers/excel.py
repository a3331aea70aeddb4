"""Excel workbooks. A sheet is laid out by hand, as a text table is, so it is read as one."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import ParseError

from gwcatdb.domain import limits
from gwcatdb.domain.errors import InputError
from gwcatdb.readers import delimited
from gwcatdb.readers.containers import damaged, too_large
from gwcatdb.readers.recognition import chosen_table
from gwcatdb.readers.request import Reading, Request, UnrecognisedError

_INLINE_TEXT = re.compile(rb't="inlineStr"><is><t>([^<]*)</t></is>')


def recognises(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04")


def read(content: bytes, request: Request) -> Reading:
    sheets = _sheets(content, request.file)
    chosen = chosen_table({name: delimited.header_of(text) for name, text in sheets.items()}, request, "sheets")
    reading = delimited.read(sheets[chosen].encode(), request)
    reading.leave_unread("sheets", (repr(name) for name, text in sheets.items() if name != chosen and text.strip()))
    return reading


def _sheets(content: bytes, file: str) -> dict[str, str]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise UnrecognisedError(f"{file} is a zip file, and no Excel workbook. Unzip it, and give the folder.")
            if sum(part.file_size for part in archive.infolist()) > (limit := limits.in_memory_bytes(len(content))):
                raise too_large(file, "unpacks to", limit)
            unpacked = _with_plain_text(archive)
        # Its warnings are about styles and extensions, none of which we read.
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(unpacked, read_only=True, data_only=True)
            return {sheet.title: _as_csv(sheet) for sheet in workbook.worksheets} or {"": ""}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, ParseError, EOFError, OSError, KeyError, TypeError, ValueError) as error:
        raise damaged(file, error) from None


def _with_plain_text(archive: zipfile.ZipFile) -> io.BytesIO:
    """The workbook, with unstyled text in the other form that the format has, which openpyxl reads far sooner."""
    unpacked = io.BytesIO()
    with zipfile.ZipFile(unpacked, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            # Its pictures are not read.
            if name.lower().endswith((".xml", ".rels")):
                copy.writestr(name, _INLINE_TEXT.sub(rb't="str"><v>\1</v>', archive.read(name)))
    return unpacked


def _as_csv(sheet: Any) -> str:
    # Some programs record too small a size, and rows would be lost.
    sheet.reset_dimensions()
    rows = [["" if value is None else _cell(value) for value in row] for row in sheet.iter_rows(values_only=True)]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row and row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    return value.isoformat() if isinstance(value, datetime) else " ".join(str(value).split())
