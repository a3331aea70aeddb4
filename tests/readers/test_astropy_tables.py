"""FITS, VOTable and the AAS's machine-readable tables, as astropy writes them."""

import io

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from gwcatdb.readers import read
from tests.readers.samples import tar
from tests.support import T0

FORMATS = ["fits", "votable", "ascii.mrt"]


def written(file_format, **columns):
    file = io.StringIO() if file_format.startswith("ascii") else io.BytesIO()
    # astropy's C writer of VOTables can overrun its buffer.
    options = {"tabledata_format": "binary2"} if file_format == "votable" else {}
    Table(columns).write(file, format=file_format, **options)
    return file.getvalue()


def columns(**others):
    return {
        "gps_time": MaskedColumn([T0 + 0.125, T0 + 9], unit="s"),
        "pipeline": ["GstLAL (offline)", "cwb"],
        "FAR": MaskedColumn([0.5, 2.0], unit="1/yr"),
        "snr": MaskedColumn([12, 7], mask=[False, True]),
    } | others


def votable(*cells, data=None):
    fields = """<FIELD name="gps_time" datatype="double"/><FIELD name="pipeline" datatype="char" arraysize="4"/>
        <FIELD ID="col3" name="far" unit="a**-1" datatype="double"/><FIELD name="snr" datatype="double"/>"""
    data = data or f"<TABLEDATA><TR>{''.join(f'<TD>{cell}</TD>' for cell in cells)}</TR></TABLEDATA>"
    return f'<VOTABLE version="1.4"><RESOURCE><TABLE>{fields}<DATA>{data}</DATA></TABLE></RESOURCE></VOTABLE>'


@pytest.mark.parametrize("file_format", FORMATS)
def test_units_masks_text_and_bounds(triggers, injections, file_format, caplog):
    more = {"l_FAR": MaskedColumn(["<", ""], mask=[False, True]), "dq_status": MaskedColumn(["", "b c"], mask=[1, 0])}
    frame = triggers(written(file_format, **columns(**more)))
    assert frame[["gps_time", "pipeline", "far_hz", "far_bound", "snr", "dq_status"]].astype(object).fillna(
        ""
    ).to_numpy().tolist() == [
        [T0 + 0.125, "gstlal", 0.5 / 31557600, "<", 12, ""],
        [T0 + 9, "cwb", 2 / 31557600, "", "", "b c"],
    ]
    frame = injections(written(file_format, tc=[T0 + 0.5], distance=MaskedColumn([1.5], unit="Gpc")))
    assert frame[["gps_time", "distance_mpc"]].to_numpy().tolist() == [[T0 + 0.5, 1500]]
    assert not caplog.records


@pytest.mark.parametrize(
    ("file_format", "others", "message"),
    [
        ("fits", {"gps_time": np.float32([T0, T0])}, "single precision"),
        ("fits", {"FAR": MaskedColumn([1.0, 2.0], unit="nHz")}, "not a unit that gwcatdb knows"),
        ("ascii.ecsv", {"mass1": MaskedColumn([1.0, 2.0], unit="dex(solMass)")}, "not a unit that gwcatdb knows"),
    ],
)
def test_doubtful_columns_are_refused(refusal, file_format, others, message):
    assert message in refusal(written(file_format, **columns(**others)))


def test_the_unit_of_an_unknown_pipelines_column_counts(triggers):
    far = MaskedColumn([31557600.0], unit="1/yr")
    content = written("fits", name=["GW190425"], far_cwb=far, snr_cwb=[9], far_new=far, snr_new=[9])
    assert triggers(content, far_unit="hz")["far_hz"].tolist() == [1, 1]


def test_a_votable_loses_no_cell_and_fetches_nothing(triggers, refusal, save):
    assert triggers(votable(T0, "mbta", 31557600, 9))["far_hz"].tolist() == [1]
    assert "not valid VOTable" in refusal(votable(T0, "mbta", 1, "9,5"))
    assert "not valid VOTable" in refusal(votable(T0, "pycbc_bbh", 1, 9))
    stream = f'<BINARY><STREAM href="{save(b"", "rows.bin").as_uri()}"/></BINARY>'
    assert "kept elsewhere" in refusal(votable(data=stream))


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_file_that_is_cut_short_is_refused(refusal, file_format):
    content = written(file_format, **columns())
    assert "t.csv" in refusal(content[: 5770 if file_format == "fits" else len(content) // 2])


def test_the_one_table_is_picked_from_among_sky_maps(save, refusal, caplog):
    def hdus(*tables):
        file = io.BytesIO()
        fits.HDUList([fits.PrimaryHDU(), *(fits.table_to_hdu(Table(each)) for each in tables)]).writeto(file)
        return file.getvalue()

    sky_map = {"UNIQ": [4], "PROBDENSITY": [1.0]}
    assert len(read([save(tar({"a.fits": hdus(sky_map), "b.fits": hdus(sky_map, columns())}))]).triggers) == 2
    assert "1 .fits (a.fits)" in caplog.text
    assert "these tables were not read: '(HDU 1)'" in caplog.text
    assert "each hold a table" in refusal(hdus(columns(), columns()))
