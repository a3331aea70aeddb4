"""The AAS journals' machine-readable format: a header that describes each column's bytes, and rows of fixed width.

STILTS cannot read what astropy writes, whose title is empty and whose block of notes passes for two more rows. astropy
also miscounts the bytes after an empty column. The standard is at https://journals.aas.org/mrt-standards/.
"""

import re
import textwrap

from astropy.table import MaskedColumn
from astropy.table import Table as AstropyTable

_LINE_WIDTH = 80
_RULE = "-" * _LINE_WIDTH
#: Long labels make the header wider, sooner than leave an explanation less room than this.
_NARROWEST_EXPLANATION = 30


def machine_readable_text(data: AstropyTable, name: str, title: str) -> str:
    """The table, which must have rows and be in ASCII, since the format counts bytes."""
    heads, columns, start = [], [], 1
    for column in data.itercols():
        fortran_format, cells = _cells(column)
        end = start + len(cells[0]) - 1
        span = f"{start:4}-{end:4}" if end > start else f"{end:9}"
        unit = column.unit.to_string("cds") if column.unit else "---"
        heads.append(f"{span} {fortran_format:7} {unit:7} {column.name}")
        columns.append(cells)
        start = end + 2
    indent = max(map(len, heads)) + 1
    lines = [
        f"Title: {title}",
        "Authors:",
        f"Table: {title}",
        "=" * _LINE_WIDTH,
        f"Byte-by-byte Description of file: {name}.mrt",
        _RULE,
        "    Bytes Format  Units   Label".ljust(indent) + " Explanations",
        _RULE,
        *(_described(head.ljust(indent), column) for head, column in zip(heads, data.itercols(), strict=True)),
        _RULE,
        *map(" ".join, zip(*columns, strict=True)),
    ]
    return "\n".join(lines) + "\n"


def _cells(column: MaskedColumn) -> tuple[str, list[str]]:
    """The column's Fortran format, and its cells, which are all of that width."""
    values = column.tolist()
    spec = _exact_format(column.compressed().tolist()) if column.dtype.kind == "f" else ""
    texts = ["" if value is None else format(value, spec) for value in values]
    width = max(1, *map(len, texts))
    if column.dtype.kind == "U":
        return f"A{width}", [text.ljust(width) for text in texts]
    if column.dtype.kind == "i":
        return f"I{width}", [text.rjust(width) for text in texts]
    # Java reads only the long spelling, and Python either.
    texts = [text.replace("inf", "Infinity") for text in texts]
    width = max(len("0.0"), *map(len, texts))
    return f"{spec[-1].upper()}{width}{spec[:-1]}", [text.rjust(width) for text in texts]


def _exact_format(values: list[float]) -> str:
    """The shortest format that reads back as every one of these values."""
    formats = [*(f".{digits}f" for digits in range(1, 18)), *(f".{digits}e" for digits in range(1, 17))]
    return next(spec for spec in formats if all(float(format(value, spec)) == value for value in values))


def _described(head: str, column: MaskedColumn) -> str:
    """The header's lines on one column. A question mark says that it has empty cells."""
    explanation = f"? {column.description}" if column.mask.any() else column.description
    # A line that began with a number would pass for another column's.
    unbroken = re.sub(r" +(?=\d)", "\N{NO-BREAK SPACE}", explanation)
    width = max(_NARROWEST_EXPLANATION, _LINE_WIDTH - len(head) - 1)
    lines = textwrap.wrap(unbroken, width, break_long_words=False, break_on_hyphens=False)
    return f"{head} " + f"\n{' ' * len(head)} ".join(lines).replace("\N{NO-BREAK SPACE}", " ")
