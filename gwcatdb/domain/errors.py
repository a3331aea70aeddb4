"""A user's mistakes. Anything else that is raised is a bug, and keeps its traceback."""

import difflib
from collections.abc import Iterable


class GwcatdbError(Exception):
    """Base of every error whose message gives a cause and a remedy."""


class InputError(GwcatdbError, ValueError):
    """A file or an argument is wrong."""


class NotFoundError(GwcatdbError, LookupError):
    """A name is not in the database."""


class RefusedError(GwcatdbError):
    """The request is understood, but a rule of the method or of the catalogue forbids it."""


class DatabaseError(GwcatdbError):
    """The database is out of reach, is not ours, or failed."""


class OutputError(GwcatdbError):
    """A result cannot be written out. What was stored before stays stored."""


def unknown_name(kind: str, name: str, known: Iterable[str], remedy: str) -> NotFoundError:
    """Build the error for a name that is not among `known`, suggesting the nearest ones."""
    by_folded = {other.casefold(): other for other in known}
    near = [by_folded[match] for match in difflib.get_close_matches(name.casefold(), by_folded, n=3)]
    suggestion = f" Did you mean {' or '.join(near)}?" if near else ""
    return NotFoundError(f"There is no {kind} named '{name}'.{suggestion} {remedy}")
