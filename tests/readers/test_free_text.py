"""A review's note, and who decided, are text even where they read like an empty cell."""

from pathlib import Path

import pandas as pd
import pytest
from astropy.table import Table

from gwcatdb.readers import read_event_rows
from tests.support import T0, trigger

WORDS = ["None", "NA", "N/A", "null", "nan", "NaN", "-", "---", "...", "007", "True"]
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "ecsv": lambda frame, path: Table.from_pandas(frame).write(path),
    "fits": lambda frame, path: Table.from_pandas(frame).write(path),
    # The VOTable writer of astropy 7.0 takes no Path.
    "vot": lambda frame, path: Table.from_pandas(frame).write(str(path), format="votable", tabledata_format="binary2"),
    "mrt": lambda frame, path: Table.from_pandas(frame).write(path, format="ascii.mrt"),
}


def notes(source, column="review_note"):
    return read_event_rows(source, "reviews").frame[column].fillna("").tolist()


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("cells", [[*WORDS, ""], WORDS, ["None"]], ids=["with a blank", "with none", "alone"])
def test_words_for_nothing_are_kept(suffix, cells):
    frame = pd.DataFrame({"event": "GW190425", "review": "accepted", "note": cells, "by": cells})
    WRITERS[suffix](frame, path := Path(f"a.{suffix}"))
    assert notes(path) == notes(path, "review_by") == notes(frame) == cells


def test_they_are_empty_beside_no_decision(save):
    assert notes(save("event,review,note\nGW190425,,-\nGW190412,accepted,-\n")) == ["", "-"]


def test_they_are_empty_where_the_table_writes_every_empty_cell_so(save, caplog):
    rows = "event,review,note\nGW190425,NA,NA\nGW190412,accepted,NA\nGW190814,accepted,None\n"
    assert notes(save(rows)) == ["", "", "None"]
    assert "'NA' in note was read as an empty cell" in caplog.text
    assert notes(save(rows + "GW190521,accepted,\n")) == ["", "NA", "None", ""]


def test_such_a_note_is_recorded_and_goes_back_unchanged(catalogue, table, save):
    catalogue.ingest(table(*(trigger(100.0 * number) for number in range(4))), release="a")
    sheet = f"gps_time,review,note,by\n{T0},accepted,FIRST,NA\n{T0 + 100},accepted,SECOND,\n{T0 + 200},accepted,,\n"
    catalogue.review_from(save(sheet.replace("FIRST", "").replace("SECOND", "null")))
    edited = save(sheet.replace("FIRST", "None").replace("SECOND", "-"))
    recorded = catalogue.review_from(edited, public=True).rows
    assert (recorded["note"].tolist(), recorded["by"][0]) == (["None", "-"], "NA")
    for suffix in ("csv", "xlsx", "ecsv", "vot", "fits", "parquet"):
        catalogue.export("a", out=f"a.{suffix}", public=False)
        assert notes(Path(f"a.{suffix}")) == ["None", "-", "", ""]
        assert catalogue.review_from(f"a.{suffix}").rows.empty
    assert catalogue.review_from(Table.read("a.parquet")).rows.empty
