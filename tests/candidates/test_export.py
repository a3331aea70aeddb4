import getpass
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from astropy.io import fits, votable
from astropy.table import Table

from gwcatdb import GwcatdbError, verify
from gwcatdb.domain.units import SECONDS_PER_YEAR
from tests.agreement.awkward import records
from tests.fixtures.beside import DOWN, QUIET, UNSCORED, UP
from tests.support import members_of, row_counts, with_new_checksums, zipped

pytestmark = pytest.mark.usefixtures("undrawn")


def by_event(frame):
    return {row["event"]: row for row in records(frame)}


def test_a_row_holds_everything_that_is_known(furnished):
    rows = by_event(furnished.export("sky", beside="4-OGC", public=False).rows)
    view = by_event(furnished.sql("SELECT * FROM catalogue WHERE release = 'sky'"))
    assert rows.keys() == view.keys()
    shared = rows[UP].keys() & view[UP].keys()
    assert shared >= {"observing", "p_bns", "p_nsbh", "p_bbh", "listed_as", "review", "best_far_per_year"}
    for event, row in rows.items():
        assert {name: row[name] for name in shared} == pytest.approx({name: view[event][name] for name in shared})

    confidence = furnished.history(UP).query("kind == 'score'")["confidence"].item()
    mass = furnished.followup_show(UP).set_index("parameter").loc["mass_ratio"]
    expected = {
        "observing": "H1L1V1",
        "triggered_gstlal": "H1L1",
        "p_bns": 0.125,
        "far_per_year_mbta": 1e-13 * SECONDS_PER_YEAR,
        "snr_pycbc": 15,
        "confidence_lr": confidence,
        "listed_as": "up",
        "review": "follow-up",
        "review_by": "Hush board",
        "best_p_astro_4-OGC": 0.875,
        "posterior_mass_ratio": mass["median"],
        "trained_on": "mock@1 (simulated mock)",
    }
    assert {name: rows[UP][name] for name in expected} == pytest.approx(expected)
    assert rows[UP]["posterior_mass_ratio_5"] < mass["median"] < rows[UP]["posterior_mass_ratio_95"]
    assert (rows[DOWN]["observing"], rows[QUIET]["observing"], rows[QUIET]["snr_gstlal"]) == ("H1V1", None, 7 + 2 / 9)
    unscored = [rows[UNSCORED][name] for name in ("confidence_lr", "far_bound_pycbc_bbh", "p_astro_bound_pycbc_bbh")]
    assert unscored == [None, "<", ">"]


def test_a_release_needs_no_scores_and_a_mock_has_its_labels(furnished):
    assert furnished.export("4-OGC").rows["best_p_astro"].dropna().tolist() == [1.0, 0.875, 0.625]
    mock = furnished.export("mock")
    assert mock.rows["label"].sum() == furnished.sql("SELECT sum(label) FROM candidates").iloc[0, 0]
    assert "snr_h1_gstlal" in mock.rows
    assert set(mock.rows["data"]) == {"simulated mock"}
    assert "are simulated" in mock.caveat


def test_as_of(furnished):
    log = furnished.log()
    then = furnished.export("sky", as_of=int(log.loc[log["verb"] == "ingest", "change"].iloc[1])).rows
    assert then[["review", "listed_as"]].isna().all(axis=None)
    assert not then.columns.str.startswith(("confidence", "posterior")).any()


def read_back(file):
    """The rows, the unit of a FAR, and the provenance."""
    far = "far_per_year_gstlal"
    if file.suffix == ".xlsx":
        rows, columns, provenance = pd.read_excel(file, sheet_name=None).values()
        return rows, columns.set_index("column")["unit"][far], provenance.to_csv()
    table = Table.read(file)
    rows = pd.read_parquet(file) if file.suffix == ".parquet" else table.to_pandas()
    if file.suffix == ".fits":
        rows = rows.map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)
        provenance = "".join(fits.getheader(file, 1)["COMMENT"])
    else:
        provenance = str(votable.parse(file).infos if file.suffix == ".vot" else table.meta)
    return rows.replace("", None), str(table[far].unit).replace(" ", ""), provenance


@pytest.mark.sqlite_only
@pytest.mark.parametrize("suffix", [".ecsv", ".parquet", ".fits", ".vot", ".xlsx"])
def test_each_format_holds_the_rows_with_units_and_provenance(furnished, suffix):
    exported = furnished.export(["sky", "4-OGC"], out=f"all{suffix}", public=True)
    rows, unit, provenance = read_back(exported.file)
    for found, expected in zip(records(rows), records(exported.rows), strict=True):
        numbers = {name: pytest.approx(x, rel=1e-15, abs=0) for name, x in expected.items() if isinstance(x, float)}
        assert found == expected | numbers
    assert unit == "1/yr"
    for words in ("sky@1", "lr@1", "simulated", "gwcatdb"):
        assert words in provenance


@pytest.mark.sqlite_only
def test_a_note_stays_text_in_a_spreadsheet(furnished):
    furnished.export("sky", out="sky.xlsx", public=False)
    furnished.export("sky", out="sky.csv", public=False)
    cells = [cell for row in openpyxl.load_workbook("sky.xlsx")["catalogue"] for cell in row]
    assert [cell.data_type for cell in cells if str(cell.value).startswith("=")] == ["s"]
    assert pd.read_csv("sky.csv")["review_note"][0].startswith("'=hush")


@pytest.mark.sqlite_only
def test_verify_holds_the_frozen_copy_to_the_scores(furnished, clone):
    clone(furnished).freeze("paper", "sky", models="lr", out="paper.zip")
    members, name = members_of("paper.zip"), "tables/all-candidates.csv"
    rows = pd.read_csv(io.BytesIO(members[name]))
    rows.loc[rows["event"] == QUIET, "confidence_lr"] = 0.987
    Path("edited.zip").write_bytes(zipped(with_new_checksums(members | {name: rows.to_csv(index=False).encode()})))
    with pytest.raises(GwcatdbError, match=f"{QUIET} has confidence_lr 0.987"):
        verify("edited.zip")


def test_nothing_private_is_in_a_public_copy_a_report_or_a_freeze(furnished, clone, cli):
    catalogue = clone(furnished)
    own = cli("--db", catalogue.database, "export", "sky", "--private", "--out", "own.csv")
    assert "1 private note" in own.out
    assert "hush" in Path("own.csv").read_text()
    cli("--db", catalogue.database, "export", "sky", "--public", "--out", "public.csv")
    assert "--private includes" in cli("--db", catalogue.database, "export", "sky", "--out", "default.csv").out
    assert Path("default.csv").read_bytes() == Path("public.csv").read_bytes()
    assert catalogue.export("sky").rows["review_note"].dropna().tolist() == ["Seen in Virgo"]
    catalogue.report("sky", models="lr", out="report", site=False)
    catalogue.freeze("paper", "sky", models="lr", out="paper.zip")
    members, public = members_of("paper.zip"), Path("public.csv").read_bytes()
    assert public == Path("report/all-candidates.csv").read_bytes() == members["tables/all-candidates.csv"]
    assert [name for name, data in members.items() if b"hush" in data.lower()] == []
    rows = pd.read_csv(io.BytesIO(public))
    assert rows["review_note"].dropna().tolist() == ["Seen in Virgo"]
    assert not rows.eq(getpass.getuser()).any(axis=None)


@pytest.mark.sqlite_only
def test_a_file_that_was_filled_in_or_is_anothers_is_never_lost(furnished):
    file = furnished.export("sky", out="sky.csv").file
    file.write_text(filled := file.read_text() + "edited")
    furnished.export("sky", out="sky.csv")
    assert [each.read_text() for each in Path().glob("sky.edited-*.csv")] == [filled]
    Path("mine.csv").write_text("mine")
    with pytest.raises(GwcatdbError, match=r"would replace mine\.csv"):
        furnished.export("sky", out="mine.csv")


@pytest.mark.sqlite_only
def test_an_export_can_be_ingested_again(furnished, clone):
    catalogue = clone(furnished)
    catalogue.ingest(catalogue.export("sky", beside="4-OGC", out="sky.csv").file, release="again")
    first, again = (
        catalogue.export(each).rows.filter(regex="^event|^best|_gstlal$|^observ") for each in ("sky", "again")
    )
    pd.testing.assert_frame_equal(again, first)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"out": "sky.txt"}, "names no format"),
        ({"beside": "sky"}, "shown already"),
        ({"beside": "mock"}, "a mock's events are its own"),
        ({"releases": []}, "at least one release"),
    ],
)
def test_refusals(furnished, arguments, message):
    before = row_counts(furnished)
    with pytest.raises(GwcatdbError, match=message):
        furnished.export(**{"releases": "sky", "out": "sky.csv"} | arguments)
    assert (row_counts(furnished), list(Path().iterdir())) == (before, [])
