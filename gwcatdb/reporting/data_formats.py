"""A table in astronomers' formats, through astropy, with units and descriptions."""

import io
import re
import warnings
from collections.abc import Sequence

import pandas as pd
from astropy.io import fits, votable
from astropy.io.votable.tree import Info
from astropy.table import MaskedColumn
from astropy.table import Table as AstropyTable

from gwcatdb.reporting.slugs import slug
from gwcatdb.reporting.table import Field, Table
from gwcatdb.text import ascii_escaped, one_line

#: astropy miscounts the bytes after a column that is empty in every row. Such a column is written with this
#: character, which no text holds, and then blanked.
_PLACEHOLDER = "\x01"


def data_files(table: Table) -> dict[str, str | bytes]:
    """ECSV, VOTable and, unless there are no rows, the AAS machine-readable format, by file suffix."""
    rows = table.rows()
    frame = pd.DataFrame(list(rows.values), columns=list(rows.columns), dtype=object)
    data = as_astropy(table.data_fields, frame, str(table.title))
    files: dict[str, str | bytes] = {"ecsv": ecsv_text(data), "vot": votable_bytes(data)}
    if table.records:
        files["mrt"] = _machine_readable(_plainly_named(data), table.title)
    return files


def as_astropy(
    fields: Sequence[Field], frame: pd.DataFrame, title: str, provenance: Sequence[str] = ()
) -> AstropyTable:
    columns = []
    for position, field in enumerate(fields):
        values = frame.iloc[:, position]
        filled = values.to_numpy(dtype=object, na_value=field.kind()).tolist()
        columns.append(
            MaskedColumn(
                list(map(one_line, filled)) if field.kind is str else filled,
                name=field.name,
                mask=values.isna().to_numpy(),
                dtype=field.kind,
                unit=field.unit,
                description=field.description,
            )
        )
    meta = {"description": title} | ({"provenance": list(map(one_line, provenance))} if provenance else {})
    return AstropyTable(columns, meta=meta)


def ecsv_text(data: AstropyTable) -> str:
    written = io.StringIO(newline="\n")
    _unmasked(data).write(written, format="ascii.ecsv")
    return written.getvalue().replace("\r\n", "\n")


def votable_bytes(data: AstropyTable) -> bytes:
    document, written = votable.from_table(_plainly_named(data)), io.BytesIO()
    for number, line in enumerate(data.meta.get("provenance", ()), start=1):
        document.infos.append(Info(ID=f"provenance_{number}", name="provenance", value=line))
    # The C writer overruns its buffer where a row fills it exactly: https://github.com/astropy/astropy/issues/20419
    document.to_xml(written, _debug_python_based_parser=True)
    return written.getvalue()


def fits_bytes(data: AstropyTable) -> bytes:
    """The table as FITS. The descriptions are in TCOMM cards, and the title and the provenance in comments."""
    plain, written = _in_ascii(_plainly_named(data)), io.BytesIO()
    comments = [plain.meta.pop("description"), *plain.meta.pop("provenance", ())]
    # It warns of the hyphen in a name such as 4-OGC, which the standard allows.
    with warnings.catch_warnings(action="ignore", category=fits.verify.VerifyWarning):
        part = fits.table_to_hdu(plain)
        for number, column in enumerate(plain.itercols(), start=1):
            part.header[f"TCOMM{number}"] = column.description
        for line in comments:
            part.header.add_comment(ascii_escaped(one_line(line)))
        part.writeto(written)
    return written.getvalue()


def _unmasked(data: AstropyTable) -> AstropyTable:
    """With a mask only where a value is missing. astropy writes a masked column as text many times more slowly."""
    return AstropyTable([each if each.mask.any() else each.filled() for each in data.itercols()], meta=data.meta)


def _plainly_named(data: AstropyTable) -> AstropyTable:
    """A copy for the formats that allow only plain labels."""
    names = [re.sub(r"^(?=[\d.-])", "_", slug(name)) for name in data.colnames]
    return AstropyTable(data, names=names, copy=True)


def _in_ascii(data: AstropyTable) -> AstropyTable:
    """The table in ASCII, for FITS and the AAS format.

    Truth values become numbers, since a missing one would read as true.
    """
    for name in data.colnames:
        column = data[name]
        column.description = ascii_escaped(one_line(column.description))
        if column.dtype.kind == "U":
            texts = list(map(ascii_escaped, column.filled("").tolist()))
            data[name] = MaskedColumn(
                texts, mask=column.mask, dtype=str, unit=column.unit, description=column.description, fill_value=""
            )
        elif column.dtype.kind == "b":
            data[name] = MaskedColumn(column.filled(False), mask=column.mask, dtype=int, description=column.description)
    return data


def _machine_readable(data: AstropyTable, title: str) -> str:
    empty_numbers = []
    # The format counts bytes, and astropy characters.
    for name in _in_ascii(data).colnames:
        column = data[name]
        if column.mask.all():
            empty_numbers += [name] * (column.dtype.kind != "U")
            data[name] = MaskedColumn([_PLACEHOLDER] * len(data), unit=column.unit, description=column.description)
        elif column.dtype.kind == "f":
            column.format = _exact_format(column.compressed().tolist())
    written = io.StringIO()
    _unmasked(data).write(written, format="ascii.mrt")
    text = written.getvalue().replace("\r\n", "\n").replace(_PLACEHOLDER, " ")
    for name in empty_numbers:
        text = re.sub(rf"A1( +\S+ +{re.escape(name)} )", r"I1\1", text, count=1)
    return text.replace("\nTable:", f"\nTable: {ascii_escaped(one_line(title))}", 1)


def _exact_format(values: list[float]) -> str:
    """The shortest format that reads back as every one of these values."""
    formats = [*(f".{digits}f" for digits in range(1, 18)), *(f".{digits}e" for digits in range(1, 17))]
    return next(spec for spec in formats if all(float(format(value, spec)) == value for value in values))
