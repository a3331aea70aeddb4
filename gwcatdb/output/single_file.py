"""A wide table of data, which is written as one file in the format that its name asks for."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rows import Rows
from gwcatdb.output.table import Field
from gwcatdb.text import frame_csv, one_line

_DTYPES = {str: "str", float: "float64", int: "Int64", bool: "boolean"}
_MOST_EXCEL_ROWS = 2**20 - 1


@dataclass(frozen=True)
class Sheet:
    """A wide table of data, to be written as one file.

    `frame` has a column for each field. `provenance` is sentences, and `choices` what a user may fill in.
    """

    name: str
    title: str
    fields: Sequence[Field]
    frame: pd.DataFrame
    provenance: Sequence[str]
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)


def typed_frame(fields: Sequence[Field], frame: pd.DataFrame) -> pd.DataFrame:
    """These columns, each of its field's type whether or not it has any values."""
    names = [each.name for each in fields]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Two columns would be named {listed(repeated)}. Leave out one of the releases.")
    wanted = frame.reindex(columns=names).reset_index(drop=True)
    return wanted.astype({each.name: _DTYPES[each.kind] for each in fields})


def sheet_writer(path: Path) -> Callable[[Sheet], str | bytes]:
    if writer := _WRITERS.get(path.suffix.lower()):
        return writer
    raise InputError(f"The suffix of {path} names no format. Give --out a file that ends in {', '.join(_WRITERS)}.")


def _astropy(sheet: Sheet) -> Any:
    from gwcatdb.output.data_formats import as_astropy

    return as_astropy(sheet.fields, sheet.frame, sheet.title, sheet.provenance)


def _ecsv(sheet: Sheet) -> str:
    from gwcatdb.output.data_formats import ecsv_text

    return ecsv_text(_astropy(sheet))


def _votable(sheet: Sheet) -> bytes:
    from gwcatdb.output.data_formats import votable_bytes

    return votable_bytes(_astropy(sheet))


def _fits(sheet: Sheet) -> bytes:
    from gwcatdb.output.data_formats import fits_bytes

    return fits_bytes(_astropy(sheet))


def _parquet(sheet: Sheet) -> bytes:
    """The sheet as Parquet. Missing values are nulls. astropy's own writer would add a column of masks beside each."""
    import pyarrow
    from astropy.table.meta import get_yaml_from_table
    from pyarrow import parquet

    table = pyarrow.Table.from_pandas(sheet.frame, preserve_index=False)
    columns = [
        column.with_metadata({"description": each.description} | ({"unit": each.unit} if each.unit else {}))
        for column, each in zip(table.schema, sheet.fields, strict=True)
    ]
    data = _astropy(sheet)
    widths = {each.name: data[each.name].dtype.itemsize // 4 for each in sheet.fields if each.kind is str}
    metadata = {
        "provenance": "\n".join([sheet.title, *sheet.provenance]),
        # astropy takes its units from here, and the widths of its text, in which it spells a null "None".
        "table_meta_yaml": "\n".join(get_yaml_from_table(data)),
        **{f"table::len::{name}": str(max(width, len("None"))) for name, width in widths.items()},
    }
    written = io.BytesIO()
    parquet.write_table(table.cast(pyarrow.schema(columns, table.schema.metadata | metadata)), written)
    return written.getvalue()


def _excel(sheet: Sheet) -> bytes:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    if len(sheet.frame) > _MOST_EXCEL_ROWS:
        raise InputError(f"Excel holds {_MOST_EXCEL_ROWS:,} rows, not {len(sheet.frame):,}. Give --out FILE.parquet.")
    workbook, last_row = Workbook(write_only=True), len(sheet.frame) + 1
    rows, columns, provenance = map(workbook.create_sheet, (sheet.name, "columns", "provenance"))
    rows.freeze_panes, rows.auto_filter.ref = "B2", f"A1:{get_column_letter(len(sheet.fields))}{last_row}"
    for number, each in enumerate(sheet.fields, start=1):
        letter = get_column_letter(number)
        longest = sheet.frame[each.name].str.len().max() if each.kind is str else 13
        rows.column_dimensions[letter].width = 3 + min(40, max(len(each.name), 0 if pd.isna(longest) else longest))
        if choices := sheet.choices.get(each.name):
            cells = f"{letter}2:{letter}{last_row}"
            menu = DataValidation("list", formula1=f'"{",".join(choices)}"', allow_blank=True, sqref=cells)
            rows.data_validations.append(menu)
    columns.column_dimensions["A"].width = 32
    _append(rows, [sheet.frame.columns, *Rows.from_frame(sheet.frame).values])
    _append(columns, [("column", "unit", "meaning"), *((f.name, f.unit, f.description) for f in sheet.fields)])
    _append(provenance, [(line,) for line in (sheet.title, *sheet.provenance)])
    written = io.BytesIO()
    workbook.save(written)
    return written.getvalue()


def _append(worksheet: Any, rows: Sequence[Any]) -> None:
    from openpyxl.cell import WriteOnlyCell

    def as_text(text: str) -> Any:
        """It would otherwise store text that starts with = as a formula."""
        cell = WriteOnlyCell(worksheet, one_line(text))
        cell.data_type = "s"
        return cell

    for row in rows:
        worksheet.append([as_text(value) if isinstance(value, str) else value for value in row])


_WRITERS: dict[str, Callable[[Sheet], str | bytes]] = {
    ".csv": lambda sheet: frame_csv(sheet.frame),
    ".ecsv": _ecsv,
    ".parquet": _parquet,
    ".fits": _fits,
    ".vot": _votable,
    ".xml": _votable,
    ".xlsx": _excel,
}
