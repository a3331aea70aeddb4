"""Numbers, bounds and flags, as people write them in cells."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gwcatdb.domain.frames import respelt
from gwcatdb.readers.columns import FileColumn

_BOUNDS = {"<": "<", "<=": "<", "\u2264": "<", ">": ">", ">=": ">", "\u2265": ">"}
_BOUND = re.compile(r"^(?:[<>]=?|[\u2264\u2265])")
_DAGGER = "\u2020"
#: Keyed by the decimal mark. The other mark may group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:[ '\u2019]\d{3})+(?:[.,]\d*)?")
_EXPONENT = re.compile(r"(?<=[\d.])(?:d| ?[x\u00d7*] ?10(?:\^|(?=-)))(?=[+-]?\d+$)")
_INFINITY = re.compile(r"\+?(?:inf|infinity|\u221e)", re.IGNORECASE)
_FLAGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "signal"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n", "noise"), 0.0),
}


def decimal_marks(columns: Iterable[FileColumn]) -> set[str]:
    """The decimal marks that a table uses. They settle what 1,234 and 1.234 mean."""
    columns = list(columns)
    if not any(not column.is_numeric and column.text().str.contains(",").any() for column in columns):
        return {"."}
    return proven_marks(columns)


def proven_marks(columns: Iterable[FileColumn]) -> set[str]:
    """The decimal marks of the numbers that have only one reading."""
    texts = (text for column in columns for text in column.text().dropna().unique().tolist())
    readings = (_readings(_without_bound(text)) for text in texts)
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def parse_number(text: str, marks: set[str]) -> float:
    """Read a number exactly. Raises ValueError for text, and for a number that has two readings."""
    readings = _readings(text)
    if not readings:
        raise ValueError("which is not a number. Correct it, or leave the cell empty.")
    values = set(readings.values())
    if len(values) == 1:
        return values.pop()
    mark = "," if "," in text else "."
    if marks == {mark} or (mark == "." and "," not in marks):
        return readings[mark]
    raise ValueError(
        f"which could be {min(values):g} or {max(values):g}. "
        "Save the file with decimal points and no thousands separators."
    )


def numbers(column: FileColumn, marks: set[str], *, bounded: bool = False, finite: bool = True) -> pd.Series:
    """A column's numbers. If `bounded`, cells may carry the signs that `bounds` reads."""

    def parse(text: str) -> float:
        text = _without_bound(text) if bounded else text
        return math.inf if _INFINITY.fullmatch(text) else parse_number(text, marks)

    values = column.cells.astype("float64") if column.is_numeric and "," not in marks else column.parsed(parse)
    if finite:
        column.refuse(values.abs() == math.inf, lambda _: "but must be finite. Correct it.")
    return values


def bounds(column: FileColumn) -> pd.Series:
    """ "<" or ">" for each cell that starts with such a sign."""
    if column.is_numeric:
        return pd.Series(dtype="str").reindex(column.cells.index)
    return respelt(column.text(), _bound)


def bound_signs(column: FileColumn) -> pd.Series:
    """A column that holds nothing but the signs of bounds."""
    texts = column.text()
    wrong = texts.notna() & ~texts.isin([*_BOUNDS, "="])
    column.refuse(wrong, lambda _: "but must be <, > or empty.")
    return respelt(texts, _BOUNDS.get)


def flags(column: FileColumn) -> pd.Series:
    """1 for true, yes or signal, and 0 for false, no or noise."""
    if column.is_numeric and np.isin(column.cells.dropna(), [0, 1]).all():
        return column.cells.astype("float64")
    return column.parsed(_flag)


def _flag(text: str) -> float:
    flag = _FLAGS.get(re.sub(r"[.,]0*$", "", text.lower()))
    if flag is None:
        raise ValueError("but must be 1 or 0, true or false, or signal or noise.")
    return flag


def _bound(text: str) -> str | None:
    sign = _BOUND.match(text.strip(f"{_DAGGER} "))
    return _BOUNDS[sign[0]] if sign else None


def _without_bound(text: str) -> str:
    return _BOUND.sub("", text.strip(f"{_DAGGER} ")).strip()


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that makes a number of the text."""
    if not text.isascii():
        # Superscripts count only as the exponent of ten: a footnote mark must not become a digit.
        text = re.sub(
            r"(?<=10)[\u207a\u207b]?[\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+$",
            lambda power: "^" + unicodedata.normalize("NFKC", power[0]),
            text,
        )
        text = re.sub(r"[\u2010-\u2013\u2212]", "-", re.sub(r"\s", " ", text))
    text = _EXPONENT.sub("e", text.lower())
    if _SPACED_THOUSANDS.fullmatch(text):
        text = re.sub(r"[ '\u2019]", "", text)
    return {
        mark: float(text.replace(other, "").replace(mark, "."))
        for mark, other in (".,", ",.")
        if _NUMBER[mark].fullmatch(text)
    }
