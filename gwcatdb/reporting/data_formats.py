"""A table in astronomers' formats, through astropy, with units and descriptions."""

import io
import re

from astropy.io import votable
from astropy.table import MaskedColumn
from astropy.table import Table as AstropyTable

from gwcatdb.reporting.slugs import slug
from gwcatdb.reporting.table import Table

#: astropy miscounts the bytes after a column that is empty in every row. Such a column is written with this
#: character, which no text holds, and then blanked.
_PLACEHOLDER = "\x01"
#: Neither XML nor a fixed-width line can hold these.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")


def data_files(table: Table) -> dict[str, str | bytes]:
    """ECSV, VOTable and, unless there are no rows, the AAS machine-readable format, by file suffix."""
    data = _as_astropy(table)
    ecsv = io.StringIO(newline="\n")
    data.write(ecsv, format="ascii.ecsv")
    files: dict[str, str | bytes] = {"ecsv": ecsv.getvalue().replace("\r\n", "\n")}
    # The other two formats allow only plain labels.
    data.rename_columns(data.colnames, [re.sub(r"^(?=[\d.-])", "_", slug(name)) for name in data.colnames])
    xml = io.BytesIO()
    # The C writer overruns its buffer where a row fills it exactly: https://github.com/astropy/astropy/issues/20419
    votable.from_table(data).to_xml(xml, _debug_python_based_parser=True)
    files["vot"] = xml.getvalue()
    if table.records:
        files["mrt"] = _machine_readable(data, table.title)
    return files


def _as_astropy(table: Table) -> AstropyTable:
    rows = table.rows().values
    columns = []
    for position, field in enumerate(table.data_fields):
        values = [row[position] for row in rows]
        filled = [field.kind() if value is None else value for value in values]
        columns.append(
            MaskedColumn(
                [_CONTROLS.sub(" ", text) for text in filled] if field.kind is str else filled,
                name=field.name,
                mask=[value is None for value in values],
                dtype=field.kind,
                unit=field.unit,
                description=field.description,
            )
        )
    return AstropyTable(columns, meta={"description": str(table.title)})


def _machine_readable(data: AstropyTable, title: str) -> str:
    empty_numbers = []
    for name in data.colnames:
        column = data[name]
        column.description = _ascii(column.description)
        if column.mask.all():
            empty_numbers += [name] * (column.dtype.kind != "U")
            data[name] = MaskedColumn([_PLACEHOLDER] * len(data), unit=column.unit, description=column.description)
        elif column.dtype.kind == "U":
            texts = [_ascii(text) for text in column.filled("").tolist()]
            data[name] = MaskedColumn(texts, mask=column.mask, unit=column.unit, description=column.description)
        elif column.dtype.kind == "b":
            data[name] = column.astype(int)
        elif column.dtype.kind == "f":
            column.format = _exact_format(column.compressed().tolist())
    written = io.StringIO()
    data.write(written, format="ascii.mrt")
    text = written.getvalue().replace("\r\n", "\n").replace(_PLACEHOLDER, " ")
    for name in empty_numbers:
        text = re.sub(rf"A1( +\S+ +{re.escape(name)} )", r"I1\1", text, count=1)
    return text.replace("\nTable:", f"\nTable: {_ascii(_CONTROLS.sub(' ', title))}", 1)


def _ascii(text: str) -> str:
    """The format counts bytes, and astropy characters. Unlike a transliteration, escapes keep distinct names apart."""
    return text.encode("ascii", "backslashreplace").decode()


def _exact_format(values: list[float]) -> str:
    """The shortest format that reads back as every one of these values."""
    formats = [*(f".{digits}f" for digits in range(1, 18)), *(f".{digits}e" for digits in range(1, 17))]
    return next(spec for spec in formats if all(float(format(value, spec)) == value for value in values))
