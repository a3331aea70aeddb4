"""Small pieces of English for messages and captions."""

import shlex
from collections.abc import Iterable


def listed(items: Iterable[object], *, most: int | None = None, word: str = "and") -> str:
    """Join items as "a, b and c", or with another `word`, cutting a list longer than `most` short with a count."""
    words = [str(item) for item in items]
    if most is not None and len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {word} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    """Write "1 trigger" or "1,204 triggers"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def command(*words: object) -> str:
    """A gwcatdb command line that can be pasted into a shell."""
    return shlex.join(["gwcatdb", *map(str, words)])
