"""A pandas frame or an astropy table, read as its file would be."""

import hashlib
from pathlib import PurePosixPath

import pandas as pd

from gwcatdb.domain.errors import InputError
from gwcatdb.files import HeldTable
from gwcatdb.readers.astropy_tables import astropy_columns
from gwcatdb.readers.columns import Table
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.tables import read_table
from gwcatdb.readers.typed_columns import typed_column, without_empty_rows


def held_name(table: HeldTable) -> str:
    """What stands for a file's name, in messages and in the record of sources."""
    return "a pandas frame" if isinstance(table, pd.DataFrame) else "an astropy table"


def read_held(table: HeldTable, name: str, role: str, far_unit: str | None) -> tuple[Reading, str]:
    """What it holds, and a checksum of its cells. Messages count its rows from 1."""
    columns = _columns(table, name)
    text = pd.concat([column.cells.rename(column.name) for column in columns], axis=1).to_csv(lineterminator="\n")
    reading = read_table(columns, Request(name, role, far_unit, PurePosixPath(), is_member=False))
    return reading, hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _columns(table: HeldTable, name: str) -> Table:
    if hasattr(table, "colnames"):
        return astropy_columns(table, name)
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"A {type(table).__name__} cannot be read. Give a file, a pandas frame or an astropy table.")
    levels = [(level, table.index.get_level_values(level)) for level in table.index.names if level is not None]
    named = [*((level, values) for level, values in levels if level not in table.columns), *table.items()]
    return without_empty_rows([typed_column(name, str(label), values) for label, values in named], name)
