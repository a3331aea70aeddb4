"""A table's data as one file, in the format that the file's name asks for."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gwcatdb.domain.errors import InputError
from gwcatdb.output.table import Table
from gwcatdb.text import frame_csv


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
    from gwcatdb.output.workbook import workbook_bytes

    return workbook_bytes(table)


_WRITERS: dict[str, Callable[[Table], str | bytes]] = {
    ".csv": lambda table: frame_csv(table.frame),
    ".ecsv": _ecsv,
    ".parquet": _parquet,
    ".fits": _fits,
    ".vot": _votable,
    ".xml": _votable,
    ".xlsx": _excel,
}
