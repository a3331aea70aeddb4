"""A plain table, for look-ups that must not wait for pandas to load."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Rows:
    """Column names, and a tuple of values for each row."""

    columns: tuple[str, ...]
    values: Sequence[tuple[Any, ...]]

    @classmethod
    def from_records(cls, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> "Rows":
        """Pick `columns` from each record, with None for those that it lacks."""
        return cls(tuple(columns), [tuple(record.get(column) for column in columns) for record in records])

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.values]
