"""Times in cells, written as GPS seconds or as UTC."""

import re
from datetime import datetime, timedelta

import pandas as pd

from gwcatdb.domain.gps import gps_from_utc
from gwcatdb.readers.columns import FileColumn
from gwcatdb.readers.numbers import numbers, parse_number

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), start=1) for length in (3, 4, len(name))
}
_CLOCK = re.compile(
    r"(?:t|\b|_)(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d(?:[.,]\d+)?) ?(?P<half>[ap]m)? ?"
    r"(?:z|utc?|gmt)? ?(?:(?P<sign>[+-])(?P<zone_hours>[01]?\d)(?::?(?P<zone_minutes>[0-5]\d))?\b)?"
)
_COMPACT = re.compile(r"^(\d{4})-?(\d\d)-?(\d\d)[t_ ](\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})\b")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_LIKE_A_DATE = re.compile(r"\d:\d|\d[-/]\d+[-/]\d|\d{8}[t_ ]\d{6}|\b\d\d?\.\d\d?\.\d{4}|[a-z]{3}.*\d{4}")
_EXAMPLE = "Write it as 2019-04-25 08:18:05.017, in UTC or with an offset such as +02:00."
_DIGITS_TO_THE_SECOND = 10


def gps_times(column: FileColumn, meaning: str, marks: set[str]) -> pd.Series:
    """The GPS times of a column whose `meaning` is "gps_time", "utc", or "time", which may be either."""
    if column.is_numeric and meaning != "utc":
        times = numbers(column, marks)
    else:
        day_first = _day_first(column.text())

        def parse(text: str) -> float:
            if meaning == "utc" or _LIKE_A_DATE.search(text.lower()):
                return _gps_of_utc(text, day_first)
            return parse_number(text, marks)

        times = column.parsed(parse)
    _refuse_rounded(column, times)
    return times


def dated_rows(column: FileColumn) -> list[int]:
    """The rows in which a column of times has a date, and not a number."""
    if column.is_numeric:
        return []
    texts = column.text().dropna().str.lower()
    return [row for row, text in zip(texts.index, texts.tolist(), strict=True) if _LIKE_A_DATE.search(text)]


def _refuse_rounded(column: FileColumn, times: pd.Series) -> None:
    suspects = times.index[times.round(-1) == times]
    if len(suspects):
        mantissas = column.written(suspects).str.extract(r"^\s*([\d.,]+)[eE]", expand=False)
        column.refuse(
            mantissas.str.count(r"\d") < _DIGITS_TO_THE_SECOND,
            lambda _: (
                "which has lost its seconds, as happens in a spreadsheet. "
                "Go back to the original, and save the column with all of its digits."
            ),
        )


def _day_first(texts: pd.Series) -> bool | None:
    """Whether dates that end in the year start with the day, or None if the column does not settle it."""
    dates = [date for text in texts.dropna().tolist() if (date := _YEAR_LAST.match(text))]
    day_first, month_first = (any(int(date[part]) > 12 for date in dates) for part in (1, 3))
    return None if day_first == month_first else day_first


def _gps_of_utc(text: str, day_first: bool | None) -> float:
    text = _COMPACT.sub(r"\1-\2-\3 \4:\5:\6", " ".join(text.lower().replace("\u2212", "-").split()))
    clock = _CLOCK.search(text)
    if clock is None:
        raise ValueError(f"which is not a date with a time to the second. {_EXAMPLE}")
    year, month, day = _date(f"{text[: clock.start()]} {text[clock.end() :]}", day_first)
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "pm")
    offset = timedelta(hours=int(clock["zone_hours"] or 0), minutes=int(clock["zone_minutes"] or 0))
    try:
        utc = datetime(year, month, day, hour, int(clock["minute"]))
        utc += offset if clock["sign"] == "-" else -offset
        return gps_from_utc(utc.date(), utc.hour, utc.minute, float(clock["second"].replace(",", ".")))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"which is not a possible time: {error}. Correct it.") from None


def _date(text: str, day_first: bool | None) -> tuple[int, int, int]:
    """The year, month and day."""
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:at|utc)\b", "", _WEEKDAY.sub("", text)))
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    digits = [part for part in parts if part.isdecimal()]
    years = [part for part in digits if len(part) == 4]
    others = [int(part) for part in digits if len(part) <= 2]
    if len(parts) != 3 or len(years) != 1 or not others or len(months) + len(others) != 2:
        raise ValueError(f"whose date or time zone is not clear. {_EXAMPLE}")
    year = int(years[0])
    if months or parts[0] == years[0]:
        month, day = *months, *others
        return year, month, day
    first, second = others
    # Nobody writes the month first with dots.
    if first == second or max(others) > 12 or "." in text:
        day_first = second <= 12
    if day_first is None:
        raise ValueError(f"in which either the day or the month may come first. {_EXAMPLE}")
    return (year, second, first) if day_first else (year, first, second)
