"""ECSV, astropy's text table, whose units are in its comments."""

import re

from gwcatdb.readers.astropy_tables import parsing, read_astropy_table
from gwcatdb.readers.decoding import as_unicode
from gwcatdb.readers.delimited import decoded
from gwcatdb.readers.request import Reading, Request


def recognises(head: bytes) -> bool:
    return bool(re.match(r"\s*# %ECSV", as_unicode(head)))


def read(content: bytes, request: Request) -> Reading:
    from astropy.io import ascii

    lines = decoded(content, request.file).strip().split("\n")
    with parsing(request.file, "ECSV"):
        table = ascii.read(lines, format="ecsv", guess=False)
    return read_astropy_table(table, request)
