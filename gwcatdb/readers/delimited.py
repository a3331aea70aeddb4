"""Tables as delimited text.

pandas parses the cells. It pads short rows and does not count lines, so a file goes straight to it only if
every line is one whole row. Any other is first rewritten, line by line, into a file of that kind.
"""

import csv
import io
import re
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.readers.columns import NULLS, FileColumn, Table
from gwcatdb.readers.decoding import as_unicode
from gwcatdb.readers.layout import FILLER, TextLayout, find_layout, rows
from gwcatdb.readers.recognition import holds
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.tables import read_table
from gwcatdb.readers.vizier import with_described_header

_MARKUP = re.compile(r"\s*<[?!a-zA-Z]")
_TABLE_NAME = re.compile(r"\.[ct]sv(?:\.gz|\.bz2|\.xz)?$", re.IGNORECASE)
_NULLS = sorted({"NaN", *NULLS, *map(str.upper, NULLS), *map(str.title, NULLS)})


def recognises(head: bytes) -> bool:
    text = as_unicode(head)
    return "\0" not in text and not _MARKUP.match(text)


def read(content: bytes, request: Request) -> Reading:
    return read_table(_table(decoded(content, request.file), request.file), request)


def header_of(text: str) -> list[str]:
    """The names of the columns, or none if the text has no header."""
    try:
        return find_layout(text, "").names
    except (InputError, csv.Error):
        return []


def has_table_name(request: Request) -> bool:
    return bool(_TABLE_NAME.search(request.place.name))


def is_table(head: bytes, request: Request) -> bool:
    """Whether text in a folder or an archive is to be read, and its faults refused, or is a README or the like."""
    if has_table_name(request):
        return True
    return not is_readme(request) and holds(header_of("\n".join(as_unicode(head).splitlines())), request)


def is_readme(request: Request) -> bool:
    return request.place.suffix.lower() in (".md", ".rst") or request.place.name.lower().startswith("readme")


def decoded(content: bytes, file: str) -> str:
    text = as_unicode(content)
    if "\0" in text:
        raise InputError(f"{file} begins as text, but holds binary data. It is damaged: copy it again.")
    if not text or text.isspace():
        raise InputError(f"{file} is empty. Give a table with a header and at least one row.")
    # Files that were joined bring their byte-order marks along.
    text = text.replace("\ufeff", "")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _table(text: str, file: str) -> Table:
    layout = with_described_header(text, find_layout(text, file), file)
    body, separator = text[layout.end :].encode(), layout.separator
    if not body.endswith(b"\n") or body.endswith(b"\n\n"):
        body = body.rstrip(b"\n") + b"\n"
    if _is_regular(body, layout):
        numbers = pd.Index(range(layout.row + 1, layout.row + 1 + body.count(b"\n")))
    else:
        records = rows(body.decode(), layout, file)
        rewritten = io.StringIO()
        csv.writer(rewritten, lineterminator="\n").writerows(cells for _, cells in records)
        body, separator = rewritten.getvalue().encode(), ","
        numbers = pd.Index([row for row, _ in records])
    parse = partial(_parse, separator=separator, width=len(layout.names))
    cells = parse(body, na_values=_NULLS).set_axis(numbers).dropna(how="all") if body else pd.DataFrame()
    if cells.empty:
        raise InputError(f"{file} has a header, in row {layout.row}, but no rows below it. Check the export.")
    line_starts = cache(lambda: np.append(0, np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n")) + 1))

    def written(position: int, wanted: pd.Index) -> pd.Series:
        if wanted.empty:
            return pd.Series(index=wanted, dtype="str")
        lines = numbers.get_indexer(wanted)
        starts, ends = line_starts()[lines].tolist(), line_starts()[lines + 1].tolist()
        chosen = b"".join(body[start:end] for start, end in zip(starts, ends, strict=True))
        return parse(chosen, usecols=[position], dtype="str", na_values=[""])[position].set_axis(wanted)

    return [
        FileColumn(file, name, cells[position], partial(written, position))
        for position, name in enumerate(layout.names)
    ]


def _is_regular(body: bytes, layout: TextLayout) -> bool:
    """Whether every line is a row, with all of its separators and none of them inside quotes."""
    if layout.separator.startswith(" ") or layout.line.strip().encode() in body:
        return False
    if FILLER.fullmatch(body[: body.index(b"\n")].decode()) or b"//" in body:
        return False
    telling = f'{layout.separator}\n"#%'.encode()
    skeleton = body.translate(None, bytes(set(range(256)) - set(telling))).replace(b'""', b"")
    line = layout.separator.encode() * (len(layout.names) - 1) + b"\n"
    return skeleton == line * skeleton.count(b"\n")


def _parse(body: bytes, *, separator: str, width: int, **options: Any) -> pd.DataFrame:
    try:
        cells: pd.DataFrame = pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            header=None,
            names=range(width),
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **options,
        )
    except pd.errors.ParserError as error:
        if "out of memory" in str(error):
            raise MemoryError from error
        raise
    return cells
