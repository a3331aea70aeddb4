"""Users' names as parts of file names and keys."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

_SAFE = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,78}[A-Za-z0-9])?")


def slug(name: str) -> str:
    """The name if it is plain, else its plain characters and a checksum. It cannot steer a path."""
    return name if _SAFE.fullmatch(name) else _with_checksum(name)


def slugs(names: Iterable[str]) -> dict[str, str]:
    """A slug for each name, distinct even on a file system that ignores letter case."""
    distinct = set(names)
    counts = Counter(name.casefold() for name in distinct)
    return {name: slug(name) if counts[name.casefold()] == 1 else _with_checksum(name) for name in distinct}


def _with_checksum(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_]+", "-", name)[:60].strip("-_")
    return f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")
