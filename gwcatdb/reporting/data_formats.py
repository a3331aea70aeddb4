"""A table in astronomers' formats, through astropy, with units and descriptions."""

import io

import numpy as np
from astropy.table import MaskedColumn
from astropy.table import Table as AstropyTable

from gwcatdb.reporting.table import Table


def data_files(table: Table) -> dict[str, str | bytes]:
    return {}
