"""The values of the :name placeholders in a user's query, which mean the same on SQLite and PostgreSQL."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed

# What is quoted or commented is matched whole, so that a colon inside it is passed over. So are ::casts and [1:n].
_SHARED = r"""'[^']*' | "[^"]*" | --[^\n]* | (?<![:\w]):(?P<name>[^\W\d]\w*)"""
_SQLITE_TOKEN = re.compile(rf"{_SHARED} | /\*.*?(?:\*/|\Z) | `[^`]*` | \[[^]]*\]", re.VERBOSE | re.DOTALL)
_POSTGRESQL_TOKEN = re.compile(
    rf"{_SHARED} | /\* | \b[eE]'(?:[^'\\]|\\.|'')*' | (?<![\w$])(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_NULL_TEST = re.compile(r"\s+(?:is\s+(?:not\s+)?|is|not)null\b", re.IGNORECASE)


class Bound(NamedTuple):
    """A query and its values, as the driver takes them."""

    text: str
    values: dict[str, object] | None


def bind(query: str, parameters: Mapping[str, object] | None, *, is_sqlite: bool) -> Bound:
    """The query and its values, ready for the driver.

    The values travel apart from the text, and are never pasted into it.
    """
    if parameters is not None and not isinstance(parameters, Mapping):
        raise InputError("Give the parameters by name, as in {'event': 'GW150914'} for a query that has :event.")
    if not parameters:
        return Bound(query, None)
    places = _placeholders(query, is_sqlite)
    names = dict.fromkeys(place["name"] for place in places)
    faults = [missing_remedy(query, parameters, is_sqlite=is_sqlite)]
    if spare := [repr(name) for name in parameters if name not in names]:
        faults.append(
            f"The query has no place for {listed(spare)}. Write :NAME in it, outside any quotation marks, and name "
            "the parameter without the colon; or leave the parameter out."
        )
    if any(faults):
        raise InputError(" ".join(filter(None, faults)))
    values = {name: _plain(name, parameters[name]) for name in names}
    if not is_sqlite:
        return _for_postgresql(query, places, values)
    # SQLite compares times as text, so they are written as the stored ones are.
    times = {name: each.isoformat(" ", "microseconds") for name, each in values.items() if isinstance(each, datetime)}
    return Bound(query, values | times)


def missing_remedy(query: str, parameters: Mapping[str, object], *, is_sqlite: bool) -> str:
    """The message for placeholders that have no value. Empty if every one has."""
    names = dict.fromkeys(place["name"] for place in _placeholders(query, is_sqlite))
    if not (missing := [name for name in names if name not in parameters]):
        return ""
    return (
        f"No value is given for {listed(f':{name}' for name in missing)}. "
        f"Give --param {missing[0]}=VALUE or, in Python, {{'{missing[0]}': value}}."
    )


def _placeholders(query: str, is_sqlite: bool) -> list[re.Match[str]]:
    found, position = [], 0
    while token := (_SQLITE_TOKEN if is_sqlite else _POSTGRESQL_TOKEN).search(query, position):
        position = _end_of_nested_comment(query, token.start()) if token[0] == "/*" else token.end()
        if token["name"]:
            found.append(token)
    return found


def _end_of_nested_comment(query: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(query, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(query)


def _for_postgresql(query: str, places: list[re.Match[str]], values: dict[str, object]) -> Bound:
    from psycopg.types.numeric import Int4

    # psycopg would send 200 as a smallint, whose square overflows.
    values = {name: Int4(each) if type(each) is int and abs(each) < 2**31 else each for name, each in values.items()}
    text, position = "", 0
    for place in places:
        name = place["name"]
        marker = f"%({name})s"
        if _NULL_TEST.match(query, place.end()):
            # The server takes a text's type from what stands beside it, and finds none in `:name IS NULL`.
            marker, values[f"{name}?"] = f"%({name}?)s::boolean", None if values[name] is None else True
        text, position = text + query[position : place.start()].replace("%", "%%") + marker, place.end()
    return Bound(text + query[position:].replace("%", "%%"), values)


def _plain(name: str, given: Any) -> object:
    """The value as one of Python's own types. NumPy is not imported, since a look-up must not wait for it."""
    value, kind = given, getattr(getattr(given, "dtype", None), "kind", None)
    if kind in ("b", "i", "u", "f", "U", "M") and given.ndim == 0:
        # In nanoseconds, a time would come out as a whole number.
        value = (given.astype("datetime64[us]") if kind == "M" else given).item()
    if isinstance(value, float | Decimal):
        # NaN is how pandas says "missing". SQLite would take it as null, and PostgreSQL as the highest number.
        return None if math.isnan(value) else float(value)
    if type(value).__name__ == "NAType":
        return None
    if isinstance(value, date):
        return _in_utc(value)
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise InputError(f"The parameter {name} is too large for a whole number. Write it with a decimal point.")
    if isinstance(value, str) and re.search(r"[\0\ud800-\udfff]", value):
        raise InputError(f"The parameter {name} holds a character that is not text. Take it out.")
    if value is None or isinstance(value, int | str):
        return value
    raise InputError(
        f"The parameter {name} is of the type {type(given).__name__}. Give one number, text, truth value or time, or "
        "None. For several values, write IN (:first, :second)."
    )


def _in_utc(moment: date) -> datetime | None:
    """The moment in UTC with no zone, as times are stored. pandas' missing time is the one that differs from itself."""
    if moment != moment:
        return None
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time())
    in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return datetime.combine(in_utc.date(), in_utc.time())
