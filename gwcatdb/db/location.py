"""Where the database is: a SQLite file or a PostgreSQL URL. No password is ever shown."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from gwcatdb.domain.errors import InputError
from gwcatdb.files import user_path

DEFAULT_FILE = "gwcatdb.sqlite"
_URL_FORM = "Give the path of a SQLite file, or a URL such as postgresql://USER@HOST:5432/DATABASE."
_POSTGRESQL_SCHEMES = ("postgres", "postgresql")
# A mistyped URL or a libpq settings string would otherwise become a file with a password in its name.
_LOOKS_LIKE_A_SERVER = re.compile(
    r"^\s*(postgres\w*|sqlite)[+\w]*:|:/{2}|^[^/\\]*:[^/\\]*@|\b(password|dbname)\s*=", re.I
)


@dataclass(frozen=True)
class Location:
    """`path` is set for SQLite alone. `shown` is safe to print."""

    shown: str
    url: sa.URL = field(repr=False)
    path: Path | None


def locate(target: str | os.PathLike[str] | None) -> Location:
    """Read a path or URL. None means $GWCATDB_DB, or else the default file in the current folder."""
    text = (os.environ.get("GWCATDB_DB") or DEFAULT_FILE) if target is None else os.fspath(target)
    if not _LOOKS_LIKE_A_SERVER.search(text):
        return _sqlite(text)
    try:
        url = sa.make_url(text.strip())
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The database address is not a valid URL. {_URL_FORM}") from None
    if url.get_backend_name() == "sqlite":
        return _sqlite(url.database or "")
    if url.get_backend_name() not in _POSTGRESQL_SCHEMES:
        raise InputError(f"gwcatdb runs on SQLite and PostgreSQL, not on {url.drivername}. {_URL_FORM}")
    if (url.password is not None and text.count("@") > 1) or re.search(r"password=[^&]*@", text):
        raise InputError("The database URL holds an @ too many. In a user name or password, write %40.")
    secrets = [key for key in url.query if "password" in key.lower()]
    shown = url.difference_update_query(secrets).render_as_string(hide_password=True)
    return Location(shown, url.set(drivername="postgresql+psycopg"), None)


def _sqlite(path: str) -> Location:
    if path in ("", ":memory:"):
        raise InputError(f"A catalogue needs a place to stay. {_URL_FORM}")
    return Location(path, sa.URL.create("sqlite"), user_path(path).absolute())
