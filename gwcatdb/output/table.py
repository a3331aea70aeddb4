"""A table, described once and written in every format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from gwcatdb.domain.columns import Column
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rows import Rows
from gwcatdb.output.latex import Latex

Record = Mapping[str, Any]

DASH = Latex("--")
_DTYPES = {str: "str", float: "float64", int: "Int64", bool: "boolean"}


@dataclass(frozen=True)
class Field:
    """One column, as one table lays it out. Wherever text is taken, a `str` is escaped and a `Latex` is markup.

    Data files hold each record's value under `name`, of type `kind` or None, unless `is_data` is false. LaTeX
    prints the field if it has a `heading` (a tuple for several lines): through `show`, which is given the whole
    record, or else to `decimals` places. `unit` is in astropy's spelling, such as "solMass" or "1/yr". Neighbours
    with the same `group` stand under it as a shared heading. A column of nothing but dashes, or
    its own `blank`, is not printed. A spreadsheet offers the `choices` for filling it in.
    """

    name: str
    description: str
    kind: type = str
    heading: str | tuple[str, ...] | None = None
    unit: str | None = None
    decimals: int | None = None
    show: Callable[[Record], str | None] | None = None
    is_data: bool = True
    group: str | None = None
    choices: Sequence[str] = ()
    blank: str = DASH

    @classmethod
    def of(cls, column: Column, **layout: Any) -> "Field":
        """The field for one of the described columns. `layout` sets any of its attributes."""
        return replace(cls(column.name, column.description, column.kind, unit=column.unit), **layout)

    def printed(self, record: Record) -> str:
        value = self.show(record) if self.show else record.get(self.name)
        if value is None or value != value:
            return DASH
        if isinstance(value, str):
            return value
        text = str(value) if self.decimals is None else f"{value:.{self.decimals}f}"
        return Latex(text.replace("-", "$-$"))


@dataclass(frozen=True)
class Table:
    """A table: its fields, its data, and the words round it.

    `name` is the stem of the files and of the label. `data` is records or, for a table too long to print, a frame.
    A table with none prints as `when_empty`. `caveat` ends the caption, unless the document says it elsewhere. LaTeX
    prints `printed_records` where they are given, and the data files always hold `data`. A page can break between
    notes, so keep each one short. `provenance` is sentences for the data formats that have room for them.
    """

    name: str
    title: str
    caption: str
    fields: Sequence[Field]
    data: Sequence[Record] | pd.DataFrame = field(repr=False)
    notes: Sequence[str] = ()
    when_empty: str = "There is nothing to list."
    caveat: str = ""
    printed_records: Sequence[Record] | None = None
    provenance: Sequence[str] = ()

    @property
    def data_fields(self) -> list[Field]:
        return [field for field in self.fields if field.is_data]

    @cached_property
    def records(self) -> Sequence[Record]:
        return Rows.from_frame(self.data).records() if isinstance(self.data, pd.DataFrame) else self.data

    @property
    def shown_records(self) -> Sequence[Record]:
        return self.records if self.printed_records is None else self.printed_records

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The data fields, each of its own type whether or not it has any values."""
        if isinstance(self.data, pd.DataFrame):
            return typed_frame(self.data_fields, self.data)
        rows = self.rows()
        return typed_frame(self.data_fields, pd.DataFrame(list(rows.values), columns=list(rows.columns), dtype=object))

    def rows(self) -> Rows:
        """The data fields at full precision, with None for a missing value."""
        fields = self.data_fields
        values = [tuple(_plain(record.get(field.name), field.kind) for field in fields) for record in self.records]
        return Rows(tuple(field.name for field in fields), values)


def typed_frame(fields: Sequence[Field], frame: pd.DataFrame) -> pd.DataFrame:
    """These columns of the frame, each of its field's type. One that the frame lacks is empty."""
    names = [field.name for field in fields]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Two columns would be named {listed(repeated)}. Leave out one of the releases.")
    wanted = frame.reindex(columns=names).reset_index(drop=True)
    return wanted.astype({field.name: _DTYPES[field.kind] for field in fields})


def _plain(value: Any, kind: type) -> Any:
    return None if value is None or value != value or not str(value).strip() else kind(value)
