"""A table's data as one file, in the format that the file's name asks for."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.rows import Rows
from gwcatdb.output.table import Table
from gwcatdb.text import frame_csv, one_line

_MOST_EXCEL_ROWS = 2**20 - 1


def file_writer(path: Path) -> Callable[[Table], str | bytes]:
    if writer := _WRITERS.get(path.suffix.lower()):
        return writer
    raise InputError(f"The suffix of {path} names no format. Give --out a file that ends in {', '.join(_WRITERS)}.")


def _astropy(table: Table) -> Any:
    from gwcatdb.output.data_formats import as_astropy

    return as_astropy(table)


def _ecsv(table: Table) -> str:
    from gwcatdb.output.data_formats import ecsv_text

    return ecsv_text(_astropy(table))


def _votable(table: Table) -> bytes:
    from gwcatdb.output.data_formats import votable_bytes

    return votable_bytes(_astropy(table))


def _fits(table: Table) -> bytes:
    from gwcatdb.output.data_formats import fits_bytes

    return fits_bytes(_astropy(table))


def _parquet(table: Table) -> bytes:
    """The table as Parquet. Missing values are nulls. astropy's own writer would add a column of masks beside each."""
    import pyarrow
    from astropy.table.meta import get_yaml_from_table
    from pyarrow import parquet

    arrow = pyarrow.Table.from_pandas(table.frame, preserve_index=False)
    columns = [
        column.with_metadata({"description": field.description} | ({"unit": field.unit} if field.unit else {}))
        for column, field in zip(arrow.schema, table.data_fields, strict=True)
    ]
    data = _astropy(table)
    widths = {field.name: data[field.name].dtype.itemsize // 4 for field in table.data_fields if field.kind is str}
    metadata = {
        "provenance": "\n".join([table.title, *table.provenance]),
        # astropy takes its units from here, and the widths of its text, in which it spells a null "None".
        "table_meta_yaml": "\n".join(get_yaml_from_table(data)),
        **{f"table::len::{name}": str(max(width, len("None"))) for name, width in widths.items()},
    }
    written = io.BytesIO()
    parquet.write_table(arrow.cast(pyarrow.schema(columns, arrow.schema.metadata | metadata)), written)
    return written.getvalue()


def _excel(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    if len(table.frame) > _MOST_EXCEL_ROWS:
        raise InputError(f"Excel holds {_MOST_EXCEL_ROWS:,} rows, not {len(table.frame):,}. Give --out FILE.parquet.")
    workbook, last_row = Workbook(write_only=True), len(table.frame) + 1
    rows, columns, provenance = map(workbook.create_sheet, (table.name, "columns", "provenance"))
    rows.freeze_panes, rows.auto_filter.ref = "B2", f"A1:{get_column_letter(len(table.data_fields))}{last_row}"
    for number, field in enumerate(table.data_fields, start=1):
        letter = get_column_letter(number)
        longest = table.frame[field.name].str.len().max() if field.kind is str else 13
        rows.column_dimensions[letter].width = 3 + min(40, max(len(field.name), 0 if pd.isna(longest) else longest))
        if field.choices:
            cells = f"{letter}2:{letter}{last_row}"
            menu = DataValidation("list", formula1=f'"{",".join(field.choices)}"', allow_blank=True, sqref=cells)
            rows.data_validations.append(menu)
    columns.column_dimensions["A"].width = 32
    _append(rows, [table.frame.columns, *Rows.from_frame(table.frame).values])
    _append(
        columns,
        [("column", "unit", "meaning"), *((field.name, field.unit, field.description) for field in table.data_fields)],
    )
    _append(provenance, [(line,) for line in (table.title, *table.provenance)])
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


_WRITERS: dict[str, Callable[[Table], str | bytes]] = {
    ".csv": lambda table: frame_csv(table.frame),
    ".ecsv": _ecsv,
    ".parquet": _parquet,
    ".fits": _fits,
    ".vot": _votable,
    ".xml": _votable,
    ".xlsx": _excel,
}
