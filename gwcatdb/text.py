"""Plain text for terminals and spreadsheets, in which a user's text stays text and a password stays unseen."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.rows import Rows, plain_values

if TYPE_CHECKING:
    import pandas as pd

_CHUNK_ROWS = 20_000
#: Neither XML nor a fixed-width line can hold these.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ufffe\uffff]+")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNS_OF_A_PASSWORD = re.compile(
    r"""
      ^[^/\\]{2,}:(?!//).*@ | :[^/\\]*@ | //[^/@]*:.*@     # USER:PASSWORD@HOST, whatever comes before
    | (passw\w*|pwd|(?<![a-z])(pass|pw|secret))\s*[=:]   # a setting, by any of its usual names
    | ^([^:/]*:){4}                                      # a line of ~/.pgpass
    """,
    re.IGNORECASE | re.VERBOSE,
)


def may_hold_a_password(text: str) -> bool:
    """Whether text looks like a server's address with a password in it, however mistyped."""
    return bool(_SIGNS_OF_A_PASSWORD.search(text))


def csv_text(rows: Rows, *, has_header: bool = True) -> str:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    lines = [rows.columns, *rows.values] if has_header else rows.values
    return _csv_lines(map(_inert_column, zip(*lines, strict=True)))


def frame_csv(frame: "pd.DataFrame") -> str:
    """Write a frame as CSV, as `csv_text` does rows. Numbers have all their digits, so they come back exactly."""
    chunks = (frame.iloc[start : start + _CHUNK_ROWS] for start in range(0, len(frame), _CHUNK_ROWS))
    lines = (_csv_lines(_inert_column(plain_values(column)) for _, column in chunk.items()) for chunk in chunks)
    return "".join([csv_text(Rows(tuple(frame.columns), [])), *lines])


def _csv_lines(columns: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def ascii_escaped(text: str) -> str:
    """The text in ASCII alone, with escapes. Unlike a transliteration, escapes keep distinct names apart."""
    return text.encode("ascii", "backslashreplace").decode()


def _inert_column(values: Sequence[object]) -> Sequence[object]:
    return [f"'{each}" if isinstance(each, str) and each.startswith(_FORMULA_STARTS) else each for each in values]


def checked_text(kind: str, text: str) -> str:
    """A user's text, trimmed. It is refused if it holds a control character other than a tab or a line's end."""
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in re.sub(r"[\t\r\n]", "", text)):
        raise InputError(f"The {kind} holds a control character, or bytes that are not text. Type it again.")
    return text.strip()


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
