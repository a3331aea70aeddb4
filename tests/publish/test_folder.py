"""What happens to the files that are in a folder already."""

from pathlib import Path

import pytest

from gwcatdb.domain.errors import InputError
from gwcatdb.output.folder import write_output

OUT = Path("out")


def texts():
    return {path.name: path.read_text() for path in OUT.glob("[!.]*")}


def test_a_report_refuses_to_replace_an_authors_file(followed, cli, no_figures, tex_and_csv_only):
    OUT.mkdir()
    (OUT / "appendix.tex").write_text("mine")
    result = cli("--db", followed.database, "report", "O1", "--no-site", "--out", OUT)
    assert result.status == 1
    assert "would replace appendix.tex" in result.err
    assert texts() == {"appendix.tex": "mine"}


def test_one_command_neither_replaces_nor_removes_the_files_of_another():
    write_output(OUT, "report", {"index.html": "report"})
    with pytest.raises(InputError, match=r"index\.html, which `gwcatdb compare` did not write"):
        write_output(OUT, "compare", {"a.csv": "1", "index.html": "comparison"})
    write_output(OUT, "explain", {"why.csv": "1"})
    write_output(OUT, "report", {"index.html": "newer"})
    assert texts() == {"index.html": "newer", "why.csv": "1"}


def test_a_study_is_refused_before_it_runs(followed):
    write_output(OUT, "report", {"index.html": "report"})
    with pytest.raises(InputError, match=r"would replace index\.html"):
        followed.evaluate("mock", out=OUT)
    assert followed.studies().empty


def test_every_edit_is_kept_beside_the_file_that_replaces_it(caplog):
    for edit in ("first edit", "second edit"):
        write_output(OUT, "report", {"a.mrt": "table"})
        (OUT / "a.mrt").write_text(edit)
    write_output(OUT, "report", {"b.tex": "other"})
    write_output(OUT, "report", {"a.mrt": "new table"})
    found = texts()
    assert found.pop("a.mrt") == "new table"
    assert sorted(found.values()) == ["first edit", "second edit"]
    assert all(name in caplog.text for name in found)


def test_other_line_endings_are_no_edit():
    write_output(OUT, "report", {"a.tex": "1\n"})
    (OUT / "a.tex").write_bytes(b"1\r\n")
    write_output(OUT, "report", {"a.tex": "2\n"})
    assert texts() == {"a.tex": "2\n"}


def test_files_that_add_to_earlier_ones_leave_them_and_can_replace_them_later():
    for files in ({"a": "1"}, {"b": "1"}, {"a": "2"}):
        write_output(OUT, "explain", files, adds=True)
    assert texts() == {"a": "2", "b": "1"}
