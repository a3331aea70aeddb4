"""Typed values out of parsed JSON and XML, with a message that names the place of a wrong one."""

import math
from collections.abc import Mapping
from typing import Any

from gwcatdb.domain.errors import InputError

Entry = Mapping[str, Any]


def number(entry: Entry, key: str, where: str) -> float | None:
    """The number under a key, or None where the key is absent, null, empty or NaN."""
    value = entry.get(key)
    if value is None or value == "":
        return None
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{where}: {key} is {str(value)[:60]!r}, which is not a number. Correct it.") from None
    return None if math.isnan(parsed) else parsed


def split_time(entry: Entry, key: str, where: str) -> float | None:
    """A GPS time that is written as whole seconds, with nanoseconds beside them."""
    seconds = number(entry, key, where)
    return None if seconds is None else seconds + (number(entry, f"{key}_ns", where) or 0) / 1e9


def text(entry: Entry, key: str) -> str:
    value = entry.get(key)
    return "" if value is None else str(value).strip()


def child(entry: Entry, key: str, where: str) -> dict[str, Any]:
    """The object under a key, or an empty one."""
    value = entry.get(key) or {}
    if not isinstance(value, dict):
        raise InputError(f"{where}: {key} is {str(value)[:60]!r}, but must be an object. Export the file again.")
    return value


def children(entry: Entry, key: str, where: str) -> list[dict[str, Any]]:
    """The objects under a key, whether they are listed or named."""
    value = entry.get(key) or []
    items = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{where}: {key} is {str(value)[:60]!r}, but must hold objects. Export the file again.")
    return items
