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
    # NumPy's integers are no parameters to the drivers.
    wanted = sorted({each if isinstance(each, str) else int(each) for each in keys})
    for start in range(0, len(wanted), _KEYS_PER_QUERY):
        result = connection.execute(query.where(key.in_(wanted[start : start + _KEYS_PER_QUERY])))
        names = list(result.keys())
        yield from (dict(zip(names, row, strict=True)) for row in result.all())
