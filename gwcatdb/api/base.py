"""What every part of the `Catalogue` has."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.domain.files import user_path
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Names = str | Iterable[str]


class CatalogueBase:
    def __init__(self, db: PathLike | None = None) -> None:
        self.database = Database(db)

    def __repr__(self) -> str:
        return f"Catalogue({str(self.database)!r})"

    def _registry(self) -> Registry:
        with self.database.reading() as connection:
            return load_registry(connection)


def as_paths(paths: Paths) -> list[Path]:
    return [user_path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def to_frame(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame.from_records(list(rows.values), columns=rows.columns, coerce_float=True)


def refuse_unknown_keywords(given: Iterable[str], known: type) -> None:
    """Python does not check `**options` against their TypedDict, and a misspelt one must not pass silently."""
    if unknown := set(given) - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
