import io
import math
from pathlib import Path

import pandas as pd
import pytest
from astropy.table import Table as AstropyTable
from hypothesis import given, settings
from hypothesis import strategies as st

from gwcatdb.files import write_files
from gwcatdb.output.data_formats import as_astropy, data_files, ecsv_text, votable_bytes
from gwcatdb.output.slugs import slug, slugs
from gwcatdb.output.table import Field, Table
from gwcatdb.output.table_files import table_files
from gwcatdb.publish.options import ReportOptions
from gwcatdb.publish.paper.render import paper_tables
from gwcatdb.publish.report import load_report
from tests.publish.names import MODEL, NOTE, RELEASE

FORMATS = {"ecsv": "ascii.ecsv", "vot": "votable", "mrt": "ascii.mrt"}
NAMES = ("down-ranked", "score-history", "selection", "reviews", "posteriors")


def read_back(path):
    """Its rows, with None for what is missing."""
    table = AstropyTable.read(path, format=FORMATS[path.suffix[1:]])
    rows = [
        tuple(None if value == "" else value for value in row)
        for row in zip(*(c.tolist() for c in table.itercols()), strict=True)
    ]
    return table, rows


@pytest.mark.parametrize("name", NAMES)
def test_each_format_reads_back_equal_with_units_and_descriptions(written, name):
    in_csv = pd.read_csv(written / f"{name}.csv")
    expected = list(in_csv.astype(object).where(in_csv.notna(), None).itertuples(index=False, name=None))
    assert expected
    units = []
    for suffix in FORMATS:
        table, rows = read_back(written / f"{name}.{suffix}")
        assert (table.colnames, rows) == (list(in_csv.columns), expected)
        assert all(column.description for column in table.itercols())
        units.append({column.name: column.unit for column in table.itercols() if column.unit})
    assert units[0] == units[1] == units[2]
    if name == "down-ranked":
        assert units[0] == {"chirp_mass": "solMass", "total_mass": "solMass", "gps_time": "s"} | {
            f"{each}_far_per_year": "1/yr" for each in ("best", "combined")
        }
        assert "F0.0" not in (written / f"{name}.mrt").read_text()


@pytest.fixture(scope="module")
def written(followed, tmp_path_factory):
    options = ReportOptions(fdr=0.1, tables=NAMES)
    folder, tables = (
        tmp_path_factory.mktemp("out"),
        paper_tables(load_report(followed.database, ["spring", "O1"], options)),
    )
    for table in tables:
        write_files(folder, table_files(table))
    return folder


numbers = st.none() | st.floats(-1e40, 1e40, allow_subnormal=False)
texts = st.sampled_from([None, "<", "a b"])


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.just("a"), texts, numbers, numbers, texts, st.none() | st.integers(-9, 99)), min_size=1, max_size=3
    )
)
def test_any_rows_read_back_exactly(tmp_path_factory, rows):
    fields = [Field(f"c{n}", "A column", kind, "Heading") for n, kind in enumerate([str, str, float, float, str, int])]
    table = Table("t", "Title", "", fields, [{f"c{n}": value for n, value in enumerate(row)} for row in rows])
    for path in write_files(tmp_path_factory.mktemp("table"), table_files(table)):
        if path.suffix[1:] in FORMATS:
            assert read_back(path)[1] == rows


def test_rows_of_text_are_written_as_astropy_writes_them():
    texts = ["a b", " x ", '"', 'say "hi"', "<&>", "\xe9\u661f", "a\tb\nc", "a,\uffffb", "#a", None]
    figures = [1e16, 1e-5, -0.0, 3.0, math.inf, -math.inf, 5e-324, 0.1, 1e15, None]
    columns = {"n": figures, "text": texts, "i": [None, *range(9)], "b": [True, False] * 4 + [None] * 2}
    fields = [Field(name, "A column", kind) for name, kind in zip(columns, (float, str, int, bool), strict=True)]
    data, theirs = as_astropy(Table("t", "Title", "", fields, pd.DataFrame(columns))), io.StringIO()
    data.write(theirs, format="ascii.ecsv")
    assert ecsv_text(data).splitlines() == theirs.getvalue().splitlines()
    assert AstropyTable.read(ecsv_text(data["text", "n"]), format="ascii.ecsv")["text"][-2] == "#a"

    found = AstropyTable.read(io.BytesIO(votable_bytes(data)), format="votable")
    assert [found[name].tolist() for name in "nib"] == [columns[name] for name in "nib"]
    assert found["text"].tolist() == [text.strip() for text in data["text"].filled("")]


def test_the_byte_ranges_of_a_machine_readable_table_hold():
    fields = [Field("name", "By M\xfcller"), Field("value", "A number", int)]
    rows = [{"name": "\u661f\xe9", "value": 1}, {"name": None, "value": 2}]
    lines = data_files(Table("t", "Caf\xe9", "", fields, rows))["mrt"].encode("ascii").splitlines()
    assert lines[-2:] == [rb"\u661f\xe9 1", b" " * 11 + b"2"]
    assert any(line.split()[:2] == [b"12", b"I1"] for line in lines)


def test_text_is_kept_in_data_files_and_is_no_formula_in_a_spreadsheet(awkward, no_figures):
    report = awkward.report(RELEASE, out="out", site=False, models=MODEL, tables=["down-ranked", "reviews"])
    assert set(report.down_ranked["release"]) == {RELEASE}
    assert set(pd.read_csv("out/down-ranked.csv")["release"]) == {f"'{RELEASE}"}
    assert pd.read_csv("out/reviews.csv")["note"].tolist() == [f"'{NOTE}"]
    for suffix in FORMATS:
        [note] = read_back(Path(f"out/reviews.{suffix}"))[0]["note"].tolist()
        assert (note.encode("ascii").decode("unicode_escape") if suffix == "mrt" else note) == NOTE
        assert math.isclose(read_back(Path(f"out/down-ranked.{suffix}"))[1][0][5], report.down_ranked.iloc[0, 5])


@given(st.lists(st.text(min_size=1), max_size=4))
def test_a_slug_is_one_plain_and_distinct_part_of_a_path(names):
    names = {*names, *(name.swapcase() for name in names), "..", "a/b", "a-b"}
    found = slugs(names).values()
    assert len({each.casefold() for each in found}) == len(names)
    assert all(each.isascii() and each[0].isalnum() and Path(each).name == each == slug(each) for each in found)
