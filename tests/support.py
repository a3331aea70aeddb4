"""What tests in several folders need, and is not a fixture."""

import hashlib
import inspect
import io
import os
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sa

from gwcatdb.db.tables import metadata
from gwcatdb.ingest.request import ingest_request
from gwcatdb.models.settings import default_settings
from gwcatdb.workflows.curate import ingest_and_score

ROOT = Path(__file__).parent.parent
#: Inside O3b, at 2020-01-01 00:00:00 UTC.
T0 = 1261872018.0


def missing_part(reason):
    """Skip on a developer's machine, and fail in CI, which installs every part."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, package):
    """The path of an outside program. `--quick` leaves out each test that calls this, itself or through a helper."""
    return shutil.which(name) or missing_part(f"{name} is not installed (Debian: {package})")


def functions_used_by(test):
    """The test, the suite's own functions that it names, and those that they name in turn."""
    found, waiting = set(), [test]
    while waiting:
        function = inspect.unwrap(waiting.pop())
        if function not in found and function.__module__.startswith("tests."):
            found.add(function)
            named = map(function.__globals__.get, _names_in(function.__code__))
            waiting.extend(filter(inspect.isfunction, named))
    return found


def _names_in(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def trigger(offset_s=0.0, pipeline="gstlal", **columns):
    """A row of a trigger table, `offset_s` after T0. None leaves the time out."""
    gps_time = None if offset_s is None else T0 + offset_s
    return {"gps_time": gps_time, "pipeline": pipeline, "far_hz": 1e-6, "snr": 9.0, **columns}


def write_table(path, rows):
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def write_name_list(path, offsets_s):
    """As GWOSC's event portal exports it, with each name's time after T0."""
    rows = [
        {"name": name, "shortName": f"{name}-v2", "gps": T0 + offset_s, "version": 2, "catalog": "GWTC-3-confident"}
        for name, offset_s in offsets_s.items()
    ]
    return write_table(path, rows)


def scored(catalogue, file, release, on="mock", recipe="stable", **options):
    """`curate` without its report, which takes most of the time."""
    request = ingest_request(file, release, options)
    return ingest_and_score(catalogue.database, request, default_settings(recipe), on)


def row_counts(catalogue):
    """The size of every table. Rows are only ever added, so equal counts mean an unchanged database."""
    with catalogue.database.reading() as connection:
        return {
            name: connection.scalar(sa.select(sa.func.count()).select_from(table))
            for name, table in metadata.tables.items()
        }


def column(catalogue, query):
    return catalogue.sql(query).iloc[:, 0].tolist()


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def with_new_checksums(members):
    listed = {name: data for name, data in members.items() if name != "SHA256SUMS"}
    lines = (f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in listed.items())
    return listed | {"SHA256SUMS": "".join(lines).encode()}
