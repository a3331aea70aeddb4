"""Plain text for terminals and spreadsheets, in which a user's text stays text."""

import csv
import io
from collections.abc import Sequence

from gwcatdb.domain.rows import Rows

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(rows: Rows) -> str:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in [rows.columns, *rows.values])
    return text.getvalue()


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def printable(text: str) -> str:
    """Spell out control characters, so that text from someone else's file cannot drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def aligned(lines: Sequence[Sequence[str]], to_the_right: Sequence[bool]) -> list[str]:
    """Set lines of cells in columns. Nothing is cut to fit a narrow terminal."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    layout = "  ".join(
        f"{{:{'>' if right else '<'}{width}}}" for right, width in zip(to_the_right, widths, strict=True)
    )
    return [layout.format(*line).rstrip() for line in lines]
