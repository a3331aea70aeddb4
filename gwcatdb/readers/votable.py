"""VOTable, the Virtual Observatory's XML."""

import io
import re
import warnings

from gwcatdb.domain.errors import InputError
from gwcatdb.readers.astropy_tables import parsing, read_one_of
from gwcatdb.readers.request import Reading, Request

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=<).*?<(?:\w+:)?VOTABLE\b", re.DOTALL)
#: astropy would fetch what a stream points to, and an entity can hide one.
_KEPT_ELSEWHERE = re.compile(rb"""<(?:[^\s<>:]+:)?STREAM\b(?:[^<>"']|"[^"]*"|'[^']*')*?href|<!ENTITY|<!ATTLIST""")


def recognises(head: bytes) -> bool:
    return bool(_START.match(head))


def read(content: bytes, request: Request) -> Reading:
    from astropy.io import votable
    from astropy.io.votable.exceptions import W30, W46, W51

    if _KEPT_ELSEWHERE.search(content):
        raise InputError(f"{request.file} points to data that is kept elsewhere. Save a copy that holds its rows.")
    with parsing(request.file, "VOTable"):
        # It would empty a cell that is no number, and cut short text or a whole number that is too long for its type.
        for loss in (W30, W46, W51):
            warnings.simplefilter("error", loss)
        document = votable.parse(io.BytesIO(content.lstrip()), verify="warn", filename=request.file)
        tables = {
            f"{table.name or ''} (table {number})".lstrip(): table.to_table(use_names_over_ids=True)
            for number, table in enumerate(document.iter_tables(), start=1)
        }
    return read_one_of(tables, request)
