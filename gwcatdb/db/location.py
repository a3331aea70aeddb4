"""Where the database is: a SQLite file or a PostgreSQL URL. No password is ever shown.

A slip can put a password in any part of an address. So a URL is taken only if each part has the form of what belongs
there, a refusal quotes none of it, and only the parts that say who connects to what are shown.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote

import sqlalchemy as sa

from gwcatdb.domain.errors import InputError
from gwcatdb.files import user_path
from gwcatdb.text import may_hold_a_password

DEFAULT_FILE = "gwcatdb.sqlite"
_URL_FORM = "Give the path of a SQLite file, or a URL such as postgresql://USER@HOST:5432/DATABASE?OPTION=A&OPTION=B."
_LOOKS_LIKE_A_SERVER = re.compile(r"^\s*(postgres\w*|sqlite)[+\w]*(:|//)|://|([?&;]\s*\w+|\bdbname)\s*=", re.I)
_SQLITE_URL = re.compile(r"(?P<url>sqlite(\+\w+)?://(/[^?]*)?)(\?.*)?")
_POSTGRESQL_URL = re.compile(
    r"""
    postgres(ql)?(\+\w+)?://
    (
        (?P<user>[^:/?@[\s]*)
        # A setting means that this colon is the port's, and that the @ is inside an option.
        (:(?![^@]*[?&;\s]\w{3,}=)(?P<password>[^@]*))?
    @)?
    (\[(?P<ipv6>[^]]+)\] | (?P<host>[^:/?@\s]*))
    (:(?P<port>\d+))?
    (/(?P<dbname>[^/?@\s]*))?
    (\?(?P<options>.*))?
    """,
    re.VERBOSE,
)
_NAME = r"[\w.@$+ -]*"
_PORT = r"([0-5]?\d{1,4}|6[0-5]\d{3})"
_HOST = rf"([\w.-]*|[/@][\w./@+~ -]*)(:{_PORT})?|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*(%\w+)?"
#: The parts that are shown, each with its form.
_SHOWN = {"user": _NAME, "dbname": _NAME, "host": rf"({_HOST})(,({_HOST}))*", "port": rf"{_PORT}?(,{_PORT}?)*"}
#: Nothing else may hold a further setting, but for the server's own in `options`.
_FORMS = {**_SHOWN, "options": r"[^;?]*"}
_OTHER_FORM = r"[^;?=]*"
_SECRET = re.compile("password|secret|scram")


@dataclass(frozen=True)
class Location:
    """Where a database is. `path` is set for SQLite alone. `shown` is safe to print."""

    shown: str
    url: sa.URL = field(repr=False)
    path: Path | None

    def censored(self, text: str) -> str:
        """A driver's message without the values of options that are not shown. It quotes one that is wrong."""
        for key, values in self.url.normalized_query.items():
            if key not in _SHOWN and not _SECRET.search(key):
                for word in sorted(re.findall(r"[^\s=\\'\"]+", " ".join(values)), key=len, reverse=True):
                    text = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", "***", text)
        return text


def locate(target: str | os.PathLike[str] | None) -> Location:
    """Read a path or URL. None means $GWCATDB_DB, or else the default file in the current folder."""
    text = (os.environ.get("GWCATDB_DB") or DEFAULT_FILE) if target is None else os.fspath(target)
    if parts := _POSTGRESQL_URL.fullmatch(text.strip()):
        return _postgresql(parts)
    if parts := _SQLITE_URL.fullmatch(text.strip()):
        return _sqlite(sa.make_url(parts["url"]).database or "")
    return _sqlite(text)


def _sqlite(path: str) -> Location:
    if path in ("", ":memory:"):
        raise InputError(f"A catalogue needs a place to stay. {_URL_FORM}")
    # A mistyped URL or a string of settings would otherwise become a file with a password in its name.
    if _LOOKS_LIKE_A_SERVER.search(path) or may_hold_a_password(path):
        raise _refusal("is neither a plain path nor a valid URL for SQLite or PostgreSQL")
    return Location(path, sa.URL.create("sqlite"), user_path(path).absolute())


def _postgresql(parts: re.Match[str]) -> Location:
    from psycopg import pq

    given = {key: unquote(value) for key, value in parts.groupdict().items() if value}
    if host := parts["ipv6"]:
        given["host"] = host
    options = parse_qsl(parts["options"] or "", keep_blank_values=True)
    if {key for key, _ in options} - {each.keyword.decode() for each in pq.Conninfo.get_defaults()}:
        raise _refusal("has an option that PostgreSQL does not know")
    for key, value in [*((key, given[key]) for key in _SHOWN if key in given), *options]:
        if not _SECRET.search(key) and not re.fullmatch(_FORMS.get(key, _OTHER_FORM), value):
            raise _refusal(f"has something in its `{key}` that does not belong there")
    port = int(given["port"]) if "port" in given else None
    url = sa.URL.create(
        "postgresql", given.get("user"), given.get("password"), given.get("host"), port, given.get("dbname")
    ).update_query_pairs([(key, value) for key, value in options if value], append=True)
    shown = url.difference_update_query(url.query.keys() - _SHOWN.keys()).render_as_string(hide_password=True)
    return Location(shown, url.set(drivername="postgresql+psycopg"), None)


def _refusal(fault: str) -> InputError:
    return InputError(
        f"The database address {fault}. It is not shown, in case it holds a password. {_URL_FORM} Keep the password in "
        "~/.pgpass or PGPASSWORD; in a URL, write %40 for an @ in it or in the user name."
    )
