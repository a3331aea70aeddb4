"""A pandas frame or an astropy table, read as its file would be."""

import hashlib
import json
import re
from collections.abc import Hashable

import pandas as pd

from gwcatdb.domain.content import canonical_bytes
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


def read_held(table: HeldTable, request: Request) -> tuple[Reading, str]:
    """What a frame or a table holds, and a checksum of its cells. Messages count its rows from 1."""
    columns, digest = _columns(table, request.file), hashlib.sha256()
    for column in columns:
        digest.update(json.dumps(column.name).encode() + canonical_bytes(column.cells))
    return read_table(columns, request), digest.hexdigest()


def _columns(table: HeldTable, name: str) -> Table:
    if hasattr(table, "colnames") and hasattr(table, "itercols"):
        return astropy_columns(table, name)
    if not isinstance(table, pd.DataFrame):
        kind = f"{type(table).__module__.partition('.')[0]}.{type(table).__name__}"
        raise InputError(f"A {kind} cannot be read. Give a file, a pandas frame or an astropy table.")
    columns = [(_header(label), values) for label, values in table.items()]
    levels = [
        (_header(label), table.index.get_level_values(number))
        for number, label in enumerate(table.index.names)
        if label is not None and _header(label) not in dict(columns)
    ]
    return without_empty_rows([typed_column(name, header, values) for header, values in [*levels, *columns]], name)


def _header(label: Hashable) -> str:
    """A column's label as a header.

    A pivot's ("far_hz", "gstlal") is a wide table's far_hz_gstlal. pandas makes up names for empty levels.
    """
    parts = map(str, label if isinstance(label, tuple) else [label])
    return "_".join(part for part in parts if part and not re.fullmatch(r"Unnamed: \d+_level_\d+", part))
