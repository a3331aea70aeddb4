"""A plain table, for look-ups that must not wait for pandas to load."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]


@dataclass(frozen=True)
class Rows:
    """Column names, a tuple of values for each row with None for a missing one, and what in them is simulated."""

    columns: tuple[str, ...]
    values: Sequence[tuple[Any, ...]]
    caveat: str = ""

    @classmethod
    def from_records(cls, columns: Sequence[str], records: Iterable[Mapping[str, Any]], caveat: str = "") -> "Rows":
        """Pick `columns` from each record, with None for those that it lacks."""
        return cls(tuple(columns), [tuple(map(record.get, columns)) for record in records], caveat)

    @classmethod
    def from_frame(cls, frame: "pd.DataFrame") -> "Rows":
        columns = (plain_values(column) for _, column in frame.items())
        return cls(tuple(frame.columns), list(zip(*columns, strict=True)))

    def records(self) -> list[Record]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.values]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame.from_records(list(self.values), columns=self.columns, coerce_float=True)


def plain_values(column: "pd.Series") -> list[Any]:
    """A column as Python's own values, with None for a missing one."""
    values = column.astype(object).to_numpy(copy=True)
    values[column.isna().to_numpy()] = None
    return list(values)


def records_by_index(frame: "pd.DataFrame") -> dict[Any, Record]:
    return dict(zip(frame.index.tolist(), Rows.from_frame(frame).records(), strict=True))


def grouped(records: Iterable[Record], key: str = "event_id") -> dict[Any, list[Record]]:
    groups: dict[Any, list[Record]] = {}
    for record in records:
        groups.setdefault(record[key], []).append(record)
    return groups
