"""A table as a file holds it: named columns of cells, before anything is made of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from gwcatdb.domain.frames import refuse_rows, respelt

#: In lower case. A run of dashes is empty too.
NULLS = ("", "nan", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nat", "\\n", ".", "...", "\u2026")
_DASHES = re.compile(r"[-\u2010-\u2015\u2212]+")
#: The apostrophe that keeps a spreadsheet from running a cell as a formula. Our own exports have it.
_ESCAPE = re.compile(r"^'(?=[-=+@])")
#: Text that is too long to be a null, and has nothing to trim.
_PLAIN_TEXT = r"[A-Za-z0-9].{3,}[A-Za-z0-9]"


@dataclass(frozen=True)
class FileColumn:
    """One named column of a file's table.

    `cells` is indexed by row number, and is numeric if every cell is a plain number. `written` gives the cells of some
    rows as the text that the file has.
    """

    file: str
    name: str
    cells: pd.Series
    written: Callable[[pd.Index], pd.Series]

    @property
    def is_numeric(self) -> bool:
        return self.cells.dtype.kind in "iuf"

    def only(self, is_kept: Any) -> "FileColumn":
        return replace(self, cells=self.cells[is_kept])

    def with_text(self, cells: pd.Series) -> "FileColumn":
        """The column with other cells, which are text."""
        return replace(self, cells=cells, written=lambda rows: cells.loc[rows])

    def free_text(self) -> pd.Series:
        """The cells as trimmed text, with NaN only for a blank one: "None" and "-" are what someone wrote."""
        return respelt(self.written(self.cells.index), trimmed)

    def text(self) -> pd.Series:
        """The cells as trimmed text, with NaN for every spelling of an empty one."""
        cells = self.cells if self.cells.dtype == "str" else self.written(self.cells.dropna().index)
        distinct = pd.Series(cells.dropna().unique(), dtype="str")
        doubtful = distinct[~distinct.str.fullmatch(_PLAIN_TEXT)].tolist()
        changes = {text: short for text in doubtful if (short := _unless_empty(trimmed(text))) != text}
        if changes:
            cells = cells.mask(cells.isin(changes), cells.map(changes).astype("str"))
        return cells.reindex(self.cells.index)

    def parsed(self, parse: Callable[[str], float]) -> pd.Series:
        """Parse each distinct cell once. The ValueError of `parse` continues "snr is 'x', ..."."""
        texts = self.text()
        values, faults = {}, {}
        for text in texts.dropna().unique().tolist():
            try:
                values[text] = parse(text)
            except ValueError as error:
                faults[text] = str(error)
        if faults:
            self.refuse(texts.isin(faults), lambda row: faults[texts[row]])
        return texts.map(values).astype("float64")

    def quote(self, row: int) -> str:
        """Say what a cell holds: "snr is -3"."""
        text = self.written(pd.Index([row])).fillna("").iloc[0].strip()
        shown = text if re.fullmatch(r"[-+.\deE]{1,40}", text) else repr(text[:60])
        return f"{self.name} is {shown}"

    def refuse(self, wrong: pd.Series, cause: Callable[[int], str]) -> None:
        """If any rows are `wrong`, raise an error that quotes the first and goes on with its `cause`."""
        if wrong.any():
            rows = pd.DataFrame({"file": self.file, "row": wrong.index[wrong]})
            refuse_rows(rows, lambda first: f"{self.quote(first['row'])}, {cause(first['row'])}")


Table = Sequence[FileColumn]


def trimmed(cell: str) -> str:
    text = cell.strip()
    if len(text) > 1 and text[0] == text[-1] == "'":
        text = text[1:-1].strip()
    return _ESCAPE.sub("", text)


def _unless_empty(text: str) -> str | None:
    return None if text.lower() in NULLS or _DASHES.fullmatch(text) else text
