"""ECSV, astropy's text table, whose units are in its comments."""

import re
import warnings

from gwcatdb.domain.errors import InputError
from gwcatdb.readers.delimited import decoded
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.tables import read_table
from gwcatdb.readers.typed_columns import astropy_columns


def recognises(head: bytes) -> bool:
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*# %ECSV", head))


def read(content: bytes, request: Request) -> Reading:
    from astropy.io import ascii

    lines = decoded(content, request.file).strip().split("\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            table = ascii.read(lines, format="ecsv", guess=False)
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{request.file} is not valid ECSV ({cause}). Write it again with astropy.") from None
    return read_table(astropy_columns(table, request.file), request)
