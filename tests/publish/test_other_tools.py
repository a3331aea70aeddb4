"""STILTS, which is TOPCAT's engine, and fitsverify read what we write. astropy forgives much that they do not.

Debian's STILTS has no reader for ECSV or Parquet. Java starts slowly, so one run reads all the files of a test.
"""

import math
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from astropy.table import Table as AstropyTable

from gwcatdb.files import write_files
from gwcatdb.output.single_file import file_writer
from gwcatdb.output.table import Field, Table
from gwcatdb.output.table_files import table_files
from gwcatdb.text import ascii_escaped
from tests.agreement.awkward import records
from tests.publish.names import MODEL, NOTE, RELEASE
from tests.publish.test_data_formats import read_back
from tests.support import program

LONG = "A release's long name, run 2 of 3 m s " * 5
RELEASES = ["4-OGC", "4_ogc", "4 OGC", "IAS", "ias", "星", "月", RELEASE, MODEL, f"{LONG}a", f"{LONG}b"]
FIELDS = [
    Field("event", "Name", heading="Event"),
    Field("count", "A count", int),
    Field("is_so", "A truth", bool),
    Field("no_number", "Empty in every row", float, unit="solMass"),
    Field("no_text", "Empty in every row"),
    Field("bound", "One character"),
    Field("note", NOTE),
    *(Field(f"far_{name}", f"{name}@1: FAR", float, unit="1/yr") for name in RELEASES),
]
ROWS = [
    ("GW200101_000000", 1, True, None, None, "<", NOTE[1:], *((n + 1) / 3e33 for n in range(len(RELEASES)))),
    ("190516_143912_demo", *[None] * (len(FIELDS) - 1)),
    ("#3", -30000, False, None, None, ">", "None", math.inf, *[1261872018.123456] * (len(RELEASES) - 1)),
]
KINDS = {"char": str, "unicodeChar": str, "boolean": "T".__eq__}


def run(name, *arguments):
    """What the tool prints, which must have no complaint in it."""
    done = subprocess.run([program(name, name), *map(str, arguments)], capture_output=True, check=False)
    assert (done.returncode, done.stderr.decode()) == (0, ""), done.stdout
    return done.stdout


def read_by_stilts(files, *commands):
    """Each file's column names and rows, after these commands."""
    inputs = []
    for n, file in enumerate(files, start=1):
        inputs += [f"in{n}={file}", *(f"icmd{n}={each}" for each in commands)]
    output = run("stilts", "tmultin", f"nin={len(files)}", *inputs, "ofmt=votable", "out=-")
    for table in ElementTree.fromstring(output).iterfind(".//{*}TABLE"):
        fields = table.findall("{*}FIELD")
        kinds = [KINDS.get(each.get("datatype"), float) for each in fields]
        rows = [
            tuple(
                None if cell.text in (None, "NaN") else kind(cell.text) for kind, cell in zip(kinds, row, strict=True)
            )
            for row in table.iterfind(".//{*}TR")
        ]
        yield [each.get("name") for each in fields], rows


def written(name, rows):
    """The rows as a report's table, and as an export in FITS."""
    records = [dict(zip((each.name for each in FIELDS), row, strict=True)) for row in rows]
    files = table_files(Table(name, NOTE, "", FIELDS, records))
    wide = Table(name, NOTE, "", FIELDS, pd.DataFrame(records), provenance=[LONG, NOTE])
    files[f"{name}.fits"] = file_writer(Path("any.fits"))(wide)
    return {path.suffix[1:]: path for path in write_files(Path(), files)}


def test_awkward_names_and_cells():
    files, empty = written("full", ROWS), written("empty", [])
    names = AstropyTable.read(files["fits"]).colnames
    assert len({name.lower() for name in names}) == len(FIELDS)
    assert {"event", "far_4_ogc", "far_ias"} <= set(names)
    # Each column is made again from its name alone, as an expression.
    copies = [*(f"addcol copy_{n} {name}" for n, name in enumerate(names)), "keepcols copy_*"]
    tables = read_by_stilts([files["fits"], files["mrt"], files["vot"], empty["fits"], empty["vot"]], *copies)
    in_ascii = [tuple(ascii_escaped(cell) if isinstance(cell, str) else cell for cell in row) for row in ROWS]
    assert [rows for _, rows in tables] == [in_ascii, in_ascii, ROWS, [], []]
    for each in (files, empty):
        assert b"verification OK" in run("fitsverify", "-q", each["fits"])
        assert run("stilts", "votlint", each["vot"]) == b""

    assert read_back(files["mrt"])[1] == in_ascii
    assert read_back(files["ecsv"])[1] == read_back(files["vot"])[1] == ROWS
    marked = re.findall(r"(\w+) +\? ", files["mrt"].read_text())
    assert marked == names[1:]
    assert "far_4-OGC" in AstropyTable.read(files["vot"]).colnames


@pytest.mark.sqlite_only
def test_an_export_a_crossmatch_and_a_report(furnished, no_figures):
    expected = {}
    for suffix in ("csv", "fits", "vot"):
        exported = furnished.export("sky", beside="4-OGC", out=f"all.{suffix}")
        matched = furnished.crossmatch("sky", "4-OGC", out=f"matches.{suffix}")
        expected |= {each.file: each.rows for each in (exported, matched)}
    furnished.report("sky", models="lr", beside="4-OGC", out="report", site=False)
    for file in Path("report").glob("*.mrt"):
        rows = AstropyTable.read(file.with_suffix(".ecsv")).to_pandas()
        expected |= {file.with_suffix(suffix): rows for suffix in (".csv", ".mrt", ".vot")}
    # STILTS takes the header of a CSV file that has only text for a row.
    del expected[Path("report/provenance.csv")], expected[Path("report/reviews.csv")]
    assert len(expected) > 15
    for (file, rows), (names, found_rows) in zip(expected.items(), read_by_stilts(list(expected)), strict=True):
        is_csv = file.suffix == ".csv"
        assert names == [name if is_csv else name.replace("-", "_") for name in rows]
        # From CSV, STILTS takes numbers with few digits in single precision.
        for found, row in zip(found_rows, records(rows), strict=True):
            close = (pytest.approx(x, rel=1e-7, abs=0) if is_csv and isinstance(x, float) else x for x in row.values())
            assert found == tuple(close), file
    assert run("fitsverify", "-q", "all.fits", "matches.fits").count(b"verification OK") == 2
