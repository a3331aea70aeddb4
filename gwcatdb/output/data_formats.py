"""A table in astronomers' formats, with units and descriptions.

astropy writes each header. It takes many times longer over the rows of the text formats, which are written here.
"""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from astropy.io import fits, votable
from astropy.io.votable.tree import Info
from astropy.table import MaskedColumn
from astropy.table import Table as AstropyTable

from gwcatdb.output.machine_readable import machine_readable_text
from gwcatdb.output.slugs import slug
from gwcatdb.output.table import Table
from gwcatdb.text import ascii_escaped, one_line

#: All that one card of a FITS header holds.
_LONGEST_NAME = 68
_VOTABLE_INFINITIES = {"inf": "+Inf", "-inf": "-Inf"}
#: What makes text of a value, by NumPy's letter for its kind.
_Writers = dict[str, Callable[[Any], str]]


def data_files(table: Table) -> dict[str, str | bytes]:
    """ECSV, VOTable and, unless there are no rows, the AAS machine-readable format, by file suffix."""
    data = as_astropy(table)
    files: dict[str, str | bytes] = {"ecsv": ecsv_text(data), "vot": votable_bytes(data)}
    if table.records:
        files["mrt"] = machine_readable_text(_in_ascii(data), table.name, _ascii_line(table.title))
    return files


def as_astropy(table: Table) -> AstropyTable:
    columns = []
    for field in table.data_fields:
        values = table.frame[field.name]
        filled = values.fillna(field.kind())
        columns.append(
            MaskedColumn(
                list(map(cache(one_line), filled.tolist())) if field.kind is str else filled.to_numpy(field.kind),
                name=field.name,
                mask=values.isna().to_numpy(),
                dtype=field.kind,
                unit=field.unit,
                description=field.description,
            )
        )
    meta: dict[str, object] = {"description": str(table.title)}
    if table.provenance:
        meta["provenance"] = list(map(one_line, table.provenance))
    return AstropyTable(columns, meta=meta)


def ecsv_text(data: AstropyTable) -> str:
    header = io.StringIO(newline="\n")
    data[:0].filled().write(header, format="ascii.ecsv")
    rows = "".join(f"{' '.join(cells)}\n" for cells in _rows(data, {"U": cache(_ecsv_cell)}, missing='""'))
    # A row that began with "#", as the header's lines do, would be lost as a comment.
    return header.getvalue().replace("\r\n", "\n") + re.sub(r"(?m)^#\S*", r'"\g<0>"', rows)


def _ecsv_cell(text: str) -> str:
    text = text.strip(" ")
    if text and " " not in text and '"' not in text:
        return text
    return '"' + text.replace('"', '""') + '"'


def votable_bytes(data: AstropyTable) -> bytes:
    document, header = votable.from_table(_plainly_named(data[:0])), io.BytesIO()
    for field, name in zip(document.get_first_table().fields, data.colnames, strict=True):
        # An ID may hold hyphens, so astropy, which goes by that, shows a name such as best_p_astro_4-OGC as it is.
        field.ID = slug(name)
        if field.arraysize:
            # Text of a fixed length may not be empty.
            field.arraysize = "*"
        if field.datatype == "bit":
            # Nor may a bit.
            field.datatype = "boolean"
    for number, line in enumerate(data.meta.get("provenance", ()), start=1):
        document.infos.append(Info(ID=f"provenance_{number}", name="provenance", value=line))
    document.to_xml(header)
    writers: _Writers = {"U": cache(escape), "f": _votable_number, "b": lambda value: "T" if value else "F"}
    rows = "".join(
        "     <TR>\n      <TD>" + "</TD>\n      <TD>".join(cells) + "</TD>\n     </TR>\n"
        for cells in _rows(data, writers, missing="")
    ).replace("<TD></TD>", "<TD/>")
    # STILTS finds no table without DATA, even an empty one.
    body = f" <DATA>\n    <TABLEDATA>\n{rows}    </TABLEDATA>\n   </DATA>\n  " if rows else "<DATA><TABLEDATA/></DATA>"
    return header.getvalue().replace(b"</TABLE>", f"{body}</TABLE>".encode())


def _votable_number(value: float) -> str:
    text = repr(value).removesuffix(".0")
    return _VOTABLE_INFINITIES.get(text, text)


def _rows(data: AstropyTable, writers: _Writers, missing: str) -> Iterator[tuple[str, ...]]:
    """Each row's cells as text. A kind of value that has no writer is written by `str`."""
    columns = []
    for column in data.itercols():
        cells = np.full(len(column), missing, dtype=object)
        cells[~column.mask] = list(map(writers.get(column.dtype.kind, str), column.compressed().tolist()))
        columns.append(cells.tolist())
    return zip(*columns, strict=True)


def fits_bytes(data: AstropyTable) -> bytes:
    """The table as FITS. The descriptions are in TCOMM cards, and the title and the provenance in comments."""
    plain, written = _in_ascii(data), io.BytesIO()
    comments = [plain.meta.pop("description"), *plain.meta.pop("provenance", ())]
    part = fits.table_to_hdu(plain)
    part.header["LONGSTRN"] = ("OGIP 1.0", "Long text goes on in CONTINUE cards")
    for number, column in enumerate(plain.itercols(), start=1):
        part.header[f"TCOMM{number}"] = column.description
    for line in comments:
        part.header.add_comment(_ascii_line(line))
    part.writeto(written)
    return written.getvalue()


def _plainly_named(data: AstropyTable) -> AstropyTable:
    """A copy whose names can stand in an expression, for the formats that do not take any text as a name.

    FITS and STILTS ignore letter case. A name that would be too long, or the same as another, ends in a checksum.
    """
    plain = {name: re.sub(r"\W+", "_", name, flags=re.ASCII) for name in data.colnames}
    counts = Counter(each.lower() for each in plain.values())
    names = []
    for name, label in plain.items():
        # Of two that clash, one that was already plain and in lower case keeps its name.
        is_distinct = counts[label.lower()] == 1 or name == label.lower()
        checksum = f"_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        if is_distinct and len(label) <= _LONGEST_NAME:
            names.append(label)
        else:
            names.append(label[: _LONGEST_NAME - len(checksum)] + checksum)
    return AstropyTable(data, names=names, copy=True)


def _in_ascii(data: AstropyTable) -> AstropyTable:
    """A plainly named copy in ASCII, for FITS and the AAS format.

    Truth values become numbers, since a missing one would read as true.
    """
    data = _plainly_named(data)
    for name in data.colnames:
        column = data[name]
        column.description = _ascii_line(column.description)
        if column.dtype.kind == "U":
            texts = list(map(cache(ascii_escaped), column.filled("").tolist()))
            data[name] = MaskedColumn(
                texts, mask=column.mask, dtype=str, unit=column.unit, description=column.description, fill_value=""
            )
        elif column.dtype.kind == "b":
            data[name] = MaskedColumn(column.filled(False), mask=column.mask, dtype=int, description=column.description)
    return data


def _ascii_line(text: str) -> str:
    return ascii_escaped(one_line(text))
