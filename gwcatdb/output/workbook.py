"""A table as an Excel workbook, with sheets for its rows, its columns and its provenance.

openpyxl lays the workbook out. It takes many times longer over the cells, which are written here in its form.
"""

import io
import math
import re
import zipfile
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

import pandas as pd
from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.rows import Rows
from gwcatdb.output.table import Table
from gwcatdb.text import one_line

_MOST_ROWS = 2**20 - 1
_LONGEST_TEXT = 2**15 - 1
_NO_ROWS = re.compile(rb"<sheetData\s*(?:/>|></sheetData>)")


def workbook_bytes(table: Table) -> bytes:
    if len(table.frame) > _MOST_ROWS:
        raise InputError(f"Excel holds {_MOST_ROWS:,} rows, not {len(table.frame):,}. Give --out FILE.parquet.")
    workbook, empty = Workbook(write_only=True), io.BytesIO()
    rows, columns, provenance = map(workbook.create_sheet, (table.name, "columns", "provenance"))
    _lay_out(rows, table)
    columns.column_dimensions["A"].width = 32
    workbook.save(empty)
    meanings = [(field.name, field.unit, field.description) for field in table.data_fields]
    contents: dict[str, list[Sequence[Any]]] = {
        rows.path: [list(table.frame.columns), *Rows.from_frame(table.frame).values],
        columns.path: [("column", "unit", "meaning"), *meanings],
        provenance.path: [(line,) for line in (table.title, *table.provenance)],
    }
    written = io.BytesIO()
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED) as filled:
        for name in parts.namelist():
            own = contents.get(f"/{name}")
            filled.writestr(name, _with_rows(parts.read(name), own) if own else parts.read(name))
    return written.getvalue()


def _lay_out(sheet: Any, table: Table) -> None:
    last_row = len(table.frame) + 1
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", f"A1:{get_column_letter(len(table.data_fields))}{last_row}"
    for number, field in enumerate(table.data_fields, start=1):
        letter = get_column_letter(number)
        longest = table.frame[field.name].str.len().max() if field.kind is str else 13
        sheet.column_dimensions[letter].width = 3 + min(40, max(len(field.name), 0 if pd.isna(longest) else longest))
        if field.choices:
            cells = f"{letter}2:{letter}{last_row}"
            menu = DataValidation("list", formula1=f'"{",".join(field.choices)}"', allow_blank=True, sqref=cells)
            sheet.data_validations.append(menu)


def _with_rows(sheet: bytes, rows: Sequence[Sequence[Any]]) -> bytes:
    """An empty sheet's XML, filled."""
    letters = [get_column_letter(number) for number in range(1, len(rows[0]) + 1)]
    writers: dict[type, Any] = {bool: _truth_value, int: _number, float: _number}
    as_text = cache(_text)

    def cells(number: int, row: Iterable[Any]) -> list[str]:
        return [
            f'<c r="{letter}{number}" {writers.get(type(value), as_text)(value)}</c>'
            for letter, value in zip(letters, row, strict=True)
            if value is not None
        ]

    data = "".join(f'<row r="{n}">{"".join(cells(n, row))}</row>' for n, row in enumerate(rows, start=1))
    before, after = _NO_ROWS.split(sheet)
    # Without a stated size, openpyxl reads a whole sheet once more, only to look for one.
    size = f'<dimension ref="A1:{letters[-1]}{len(rows)}" /><sheetViews>'
    return b"".join([before.replace(b"<sheetViews>", size.encode()), f"<sheetData>{data}</sheetData>".encode(), after])


def _truth_value(value: bool) -> str:
    return f't="b"><v>{value:d}</v>'


def _number(value: float) -> str:
    return f't="n"><v>{value:.16g}</v>' if math.isfinite(value) else 't="n"><v />'


def _text(value: str) -> str:
    """Marked as text, so that what starts with = is no formula."""
    text = one_line(value)[:_LONGEST_TEXT]
    spaces = "" if text == text.strip() else ' xml:space="preserve"'
    return f't="inlineStr"><is><t{spaces}>{escape(text)}</t></is>'
