"""Asking for the rows of many keys. Nothing here loads pandas."""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from gwcatdb.domain.rows import Record

#: Keeps a query within the databases' limits on parameters.
_KEYS_PER_QUERY = 500


def records_by_key(
    connection: sa.Connection, query: sa.Select[Any], key: sa.ColumnElement[Any], keys: Iterable[int] | Iterable[str]
) -> Iterator[Record]:
    """The query's rows whose `key` is one of `keys`. Its order holds among the rows of one key."""
    for batch in key_batches(keys):
        result = connection.execute(query.where(key.in_(batch)))
        names = list(result.keys())
        yield from (dict(zip(names, row, strict=True)) for row in result.all())


def key_batches(keys: Iterable[int] | Iterable[str], size: int = _KEYS_PER_QUERY) -> list[list[int | str]]:
    """The distinct keys in order, as many to a list as one query takes."""
    # NumPy's integers are no parameters to the drivers.
    wanted = sorted({each if isinstance(each, str) else int(each) for each in keys})
    return [wanted[start : start + size] for start in range(0, len(wanted), size)]
