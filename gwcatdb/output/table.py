"""A table for a paper, described once and written in every format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gwcatdb.domain.rows import Rows
from gwcatdb.output.latex import Latex

Record = Mapping[str, Any]

DASH = Latex("--")


@dataclass(frozen=True)
class Field:
    """One column. Wherever text is taken, a `str` is escaped and a `Latex` is markup.

    Data files hold each record's value under `name`, of type `kind` or None, unless `is_data` is false. LaTeX
    prints the field if it has a `heading` (a tuple for several lines): through `show`, which is given the whole
    record, or else to `decimals` places. `unit` is in astropy's spelling, such as "solMass" or "1/yr". Neighbours
    with the same `group` stand under it as a shared heading. A column of nothing but dashes is not printed.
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
    """A table for a paper: its fields, its records, and the words round it.

    `name` is the stem of the files and of the label. A table with no records prints as `when_empty`. `caveat` ends the
    caption, unless the document says it elsewhere. LaTeX prints `printed_records` where they are given, and the data
    files always hold `records`. A page can break between notes, so keep each one short.
    """

    name: str
    title: str
    caption: str
    fields: Sequence[Field]
    records: Sequence[Record]
    notes: Sequence[str] = ()
    when_empty: str = "There is nothing to list."
    caveat: str = ""
    printed_records: Sequence[Record] | None = None

    @property
    def data_fields(self) -> list[Field]:
        return [field for field in self.fields if field.is_data]

    @property
    def shown_records(self) -> Sequence[Record]:
        return self.records if self.printed_records is None else self.printed_records

    def rows(self) -> Rows:
        """The data fields at full precision, with None for a missing value."""
        fields = self.data_fields
        values = [tuple(_plain(record.get(field.name), field.kind) for field in fields) for record in self.records]
        return Rows(tuple(field.name for field in fields), values)


def _plain(value: Any, kind: type) -> Any:
    return None if value is None or value != value or not str(value).strip() else kind(value)
