"""Frames and astropy tables, in place of files."""

import numpy as np
import pandas as pd
import pyarrow
import pytest
from astropy import units
from astropy.table import QTable, Table
from astropy.time import Time

import gwcatdb
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import TRIGGER_COLUMNS
from gwcatdb.readers import read
from tests.support import T0

CLEAN = pd.DataFrame(
    {"gps_time": [T0 + 0.125, T0 + 9], "pipeline": ["gstlal", "cwb"], "far_per_year": [1e-5, 0.1 + 0.2]}
    | {"snr": [12.0, 9.0], "p_astro": [0.5, np.nan], "ifos": ["H1,L1", None]}
)
UTC = pd.to_datetime(["2020-01-01 00:00:00.125", "2020-01-01 00:00:09.0"])


def with_units():
    table = QTable.from_pandas(CLEAN.rename(columns={"far_per_year": "far"}), units={"far": units.yr**-1})
    table["gps_time"] = Time(CLEAN["gps_time"].to_numpy(), format="gps")
    return table


FORMS = {
    "plain": lambda: CLEAN,
    "nullable": CLEAN.convert_dtypes,
    "arrow": lambda: CLEAN.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda: CLEAN.astype("category"),
    "objects": lambda: CLEAN.astype(object).assign(ifos=[{"L1", "H1"}, pd.NA]),
    "repeated index": lambda: CLEAN.set_axis([7, 7]),
    "two levels": lambda: CLEAN.set_index(["pipeline", "gps_time"]),
    "index and column": lambda: CLEAN.set_index("gps_time", drop=False),
    "dates": lambda: CLEAN.assign(gps_time=UTC),
    "zoned dates": lambda: CLEAN.assign(gps_time=UTC.tz_localize("UTC").tz_convert("Asia/Tokyo")).set_index("gps_time"),
    "pivot": lambda: CLEAN.pivot(index="gps_time", columns="pipeline"),
    "astropy": lambda: Table.from_pandas(CLEAN),
    "astropy with units": with_units,
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_what_the_csv_does(triggers, form, caplog):
    ours, theirs = read([FORMS[form]()]).triggers, triggers(CLEAN.to_csv(index=False))
    pd.testing.assert_frame_equal(ours[list(TRIGGER_COLUMNS)], theirs[list(TRIGGER_COLUMNS)], check_exact=True)
    assert not caplog.messages


def test_a_masked_time_is_no_time():
    table = with_units()
    table["gps_time"][1] = np.ma.masked
    with pytest.raises(InputError, match="an astropy table, row 2: there is neither a gps_time nor a name"):
        read([table])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (CLEAN.assign(snr=[1, -9]), "a pandas frame, row 2: snr is -9"),
        ([CLEAN, CLEAN.assign(snr=8)], r"a pandas frame \(1 of 2\), row 1: these give one event"),
        (CLEAN.iloc[:0], "no rows"),
        (pd.DataFrame(), "no rows"),
        (CLEAN.astype({"gps_time": "float32[pyarrow]"}), "single precision"),
        (CLEAN.astype({"gps_time": "float32"}).astype("category"), "single precision"),
        (CLEAN.to_dict("list"), "A dict cannot be read"),
        (CLEAN.iloc[0], "cannot be read. Give a file, a pandas frame"),
        (pyarrow.table(CLEAN), "A pyarrow.Table cannot be read"),
    ],
    ids=range(9),
)
def test_faults_are_named(given, message):
    with pytest.raises(InputError, match=message):
        gwcatdb.Catalogue().ingest(given, release="a")


def test_a_source_has_a_checksum_of_its_cells():
    first, same, other = (read([each]).sources[0] for each in (CLEAN, CLEAN.set_axis([5, 6]), CLEAN.assign(snr=8)))
    assert (first.file_name, first.format) == ("a pandas frame", "trigger table")
    assert first.sha256 == same.sha256 != other.sha256


def test_every_role_takes_a_frame(save):
    catalogue, tables = gwcatdb.Catalogue(), {"injections": CLEAN[["gps_time"]][:1], "known_signals": CLEAN[1:]}
    files = {role: save(frame.to_csv(index=False), f"{role}.csv") for role, frame in tables.items()}
    assert catalogue.ingest(save(CLEAN.to_csv()), release="a", **files).revision.n_signals == 2
    assert not catalogue.ingest(CLEAN, release="a", **tables).is_new
    assert "Injections: 1" in str(gwcatdb.inspect(tables["injections"]))
    with pytest.raises(InputError, match="no trigger file"):
        catalogue.curate(release="a", out="out", **tables)
