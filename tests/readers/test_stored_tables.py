"""Wide tables, tables that are not plain text, and the HDF5 releases."""

import csv
from datetime import datetime
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import TRIGGER_COLUMNS
from gwcatdb.readers import read
from tests.readers.samples import compound, locked, search_summary
from tests.support import T0

YEAR_S = 31557600
CLEAN = pd.DataFrame(
    {"gps_time": [T0 + 0.125, T0 + 9], "pipeline": ["gstlal", "cwb"], "far_per_year": [1e-5, 0.1 + 0.2]}
    | {"snr": [12.9, 9.0], "p_astro": [0.5, np.nan]}
)


@pytest.mark.parametrize("name", ["GWTC-2.1", "GWTC-2.1-marginal", "GWTC-3", "GWTC-3-marginal"])
def test_every_cell_of_the_real_wide_tables(shared_data, name):
    path = shared_data / "o3" / "tables" / f"{name}.csv"
    pipelines = {"cWB": "cwb", "GstLAL": "gstlal", "MBTA": "mbta", "PyCBC": "pycbc", "PyCBCBBH": "pycbc_bbh"}
    expected = []
    for row in csv.DictReader(path.read_text().splitlines()):
        for printed in (printed for printed in pipelines if row.get(f"FAR_{printed}")):
            cells = [row[f"{quantity}_{printed}"] for quantity in ("FAR", "SNR", "pastro")]
            far, snr, p_astro = (float(cell.strip("<>\u2020")) for cell in cells)
            signs = [cell[0] if cell[0] in "<>" else "" for cell in cells[::2]]
            expected.append([row["Name"], pipelines[printed], far / YEAR_S, snr, p_astro, *signs])
    columns = ["name", "pipeline", "far_hz", "snr", "p_astro", "far_bound", "p_astro_bound"]
    assert sorted(read([path], far_unit="per-year").triggers[columns].fillna("").to_numpy().tolist()) == sorted(
        expected
    )
    with pytest.raises(InputError, match=r"--far-unit hz\|per-year"):
        read([path])


def test_a_wide_table_as_people_save_it(triggers, refusal):
    header = "Event;chirp mass;GstLAL FAR (Hz);GstLAL SNR;far_new [Hz];snr_new\n"
    frame = triggers(f"Table I: GstLAL FAR\n\n{header}GW190425\u2020;1,4;<1,5e-9;12,9;--;--\nGW190412;13;;;0,001;8\n")
    assert frame[["name", "pipeline", "far_hz", "snr", "row"]].to_numpy().tolist() == [
        ["GW190425", "gstlal", 1.5e-9, 12.9, 4],
        ["GW190412", "new", 0.001, 8, 5],
    ]
    assert frame["chirp_mass"].isna().all()
    assert "row 2: the FAR is empty" in refusal(f"{header}GW190425;1;;9;;\n")
    assert "ifar_years) of cwb" in refusal("name,far_hz_mbta,snr_cwb\nGW190425,1e-9,9\n")


def by_astropy(file_format, **options):
    def write(path):
        from astropy.table import Table

        table = Table.from_pandas(CLEAN.rename(columns={"far_per_year": "far"}), units={"far": "1/yr", "gps_time": "s"})
        table.write(path, format=file_format, **options)

    return write


def as_datasets(path):
    with h5py.File(path, "w") as file:
        for name, values in CLEAN.items():
            file[f"triggers/{name}"] = values.tolist() if name == "pipeline" else values.to_numpy(">f8")


def as_compound(path):
    with h5py.File(path, "w") as file:
        file["events"] = compound(CLEAN.to_dict("records"))


def as_workbook(path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the SNR"])
    sheet = workbook.create_sheet("triggers")
    for row in (
        ["Our triggers"],
        [],
        [None, "UTC time", " Pipeline", "FAR (1/yr)", "SNR", "p_astro"],
        [None, datetime(2020, 1, 1, 0, 0, 0, 125000), "GstLAL", 1e-5, 12.9, 0.5],
        [],
        [None, datetime(2020, 1, 1, 0, 0, 9), "cWB", "0.30000000000000004", 9],
    ):
        sheet.append(row)
    workbook.save(path)


WRITERS = {
    "ecsv": by_astropy("ascii.ecsv"),
    "astropy-hdf5": by_astropy("hdf5", path="data", serialize_meta=True),
    "astropy-parquet": by_astropy("parquet"),
    "parquet": CLEAN.to_parquet,
    "parquet-utc": CLEAN.assign(
        gps_time=pd.to_datetime(["2020-01-01 01:00:00.125+01", "2020-01-01 01:00:09.0+01"])
    ).to_parquet,
    "datasets": as_datasets,
    "compound": as_compound,
    "excel": as_workbook,
}


@pytest.mark.parametrize("form", WRITERS)
def test_each_form_gives_what_the_csv_does(triggers, refusal, form):
    WRITERS[form](Path("table"))
    columns = list(TRIGGER_COLUMNS)
    pd.testing.assert_frame_equal(
        read([Path("table")]).triggers[columns], triggers(CLEAN.to_csv(index=False))[columns], check_exact=True
    )
    if form != "ecsv":
        assert "truncated or damaged" in refusal(Path("table").read_bytes()[:-200])


def test_doubtful_tables_are_refused(refusal):
    assert "single precision" in refusal(CLEAN.astype({"gps_time": "float32"}).to_parquet())
    assert "row 2: snr is -9" in refusal(CLEAN.assign(snr=[1, -9]).to_parquet())
    by_astropy("ascii.ecsv")("t.ecsv")
    assert "its name contradicts" in refusal(Path("t.ecsv").read_text().replace("far", "far_hz"))
    with pd.ExcelWriter("two.xlsx") as workbook:
        for name in "ab":
            CLEAN.to_excel(workbook, sheet_name=name)
    assert "the sheets 'a' and 'b' each hold" in refusal(Path("two.xlsx").read_bytes())
    with h5py.File("large.h5", "w") as file:
        file.create_dataset("t", shape=(10**10,), dtype=compound(CLEAN.to_dict("records")).dtype, chunks=True)
    assert "unpacks to more than" in refusal(Path("large.h5").read_bytes())


@pytest.mark.parametrize("cwb_snr", [10.0, 100.0])
def test_the_search_summary_takes_the_pipelines_own_figures(triggers, cwb_snr):
    frame = triggers(search_summary(cwb_snr)).set_index("pipeline").fillna({"dq_status": ""})
    columns = ["gps_time", "far_hz", "snr", "chirp_mass", "p_astro", "snr_h1", "alias", "dq_status"]
    assert frame[columns].astype(object).fillna(0).T.to_dict("list") == {
        "gstlal": [T0 + 0.5, 1e-9, 11, 20, 0.5, 8, "S1", ""],
        "mbta": [T0 + 0.25, 1e-8, 9, 0, 0, 0, "S1", ""],
        "cwb": [T0 + 100.5, 1e-7, 10, 0, 0.75, 0, "S2", "DQ_veto"],
    }


def test_a_search_summary_that_is_not_as_expected_says_what_it_has(refusal):
    assert "does not settle whether cWB's SNR is squared" in refusal(search_summary(cwb_snr=30.0))
    odd = search_summary(pycbc=[{"gw_name": "GW200101_000000", "snr": 9.0, "stat": 9.0}])
    assert "pycbc needs a column for combined_far. The columns found are gw_name, snr and stat" in refusal(odd)


def test_the_real_llpic_list(shared_data):
    path = shared_data / "llpic" / "o4-llpic-injections.hdf5"
    with h5py.File(path) as file:
        theirs = pd.DataFrame(file["events/block0_values"][:], columns=file["events/block0_items"][:].astype(str))
    ours = read([], injections=[path]).injections
    names = {"gps_time": "time_geocenter", "mass1": "mass1_detector", "mass2_source": "mass2_source"}
    names |= {"distance_mpc": "luminosity_distance", "redshift": "z"}
    assert len(ours) == 2364
    assert ours[list(names)].to_numpy().tolist() == theirs[list(names.values())].to_numpy().tolist()


@pytest.mark.parametrize("run", ["O3", "O4"])
def test_sensitivity_sets(run):
    with h5py.File("set.hdf", "w") as file:
        if run == "O3":
            row = {"gps_time": T0, "mass1_source": 30, "redshift": 0.5, "distance": 900, "far_gstlal": np.inf}
            file.create_group("injections").update({name: [value] for name, value in row.items()})
        else:
            row = {
                "time_geocenter": T0,
                "mass1_source": 30,
                "z": 0.5,
                "luminosity_distance": 900,
                "cwb-bbh_far": np.inf,
            }
            file["events"] = compound([row])
    for delivery in (read([], injections=[Path("set.hdf")]), read([Path("set.hdf")])):
        found = delivery.injections[["gps_time", "mass1_source", "redshift", "distance_mpc"]]
        assert (found.to_numpy().tolist(), len(delivery.triggers)) == ([[T0, 30, 0.5, 900]], 0)


def test_posteriors_and_strain_are_no_triggers(shared_data, refusal):
    for path in (shared_data / "followup").iterdir():
        assert "is HDF5, but has no table of triggers" in refusal(path.read_bytes())


@pytest.mark.parametrize("network", [10.0, 100.0])
@pytest.mark.parametrize("detectors", [(6.0, 8.0), (36.0, 64.0)])
def test_each_of_cwbs_snrs_is_settled_by_itself(triggers, network, detectors):
    row = {"gw_name": "GW200101_000140", "combined_far": 1e-7, "snr": network}
    frame = triggers(search_summary(CWB=[row | dict(zip(("snr_H1", "snr_L1"), detectors, strict=True))]))
    assert frame.loc[frame["pipeline"] == "cwb", ["snr", "snr_h1", "snr_l1"]].to_numpy().tolist() == [[10, 6, 8]]


def test_a_summary_with_loose_ends(triggers, caplog):
    cwb = [{"gw_name": name, "combined_far": 1e-7, "snr": 9.0, "p_BBH": 0.6} for name in ("GW200101_000000", "")]
    frame = triggers(search_summary(CWB=cwb, MBTA=[{"gw_name": "GW200101_000140", "combined_far": 1e-8, "snr": 9.0}]))
    assert frame.loc[frame["pipeline"] == "cwb", "p_astro"].tolist() == [0.6]
    assert "neither a name nor a time, which were left out: 1" in caplog.text
    assert "preferred pipeline's dataset, so without it: 1" in caplog.text


def test_posterior_samples_are_no_injections(shared_data):
    with pytest.raises(InputError, match="11,000 rows within one second"):
        read([], injections=[shared_data / "followup" / "GW150914-pycbc-posterior.hdf"])


def test_a_wide_table_that_lacks_a_pipeline_is_named(shared_data, caplog):
    read([shared_data / "o3" / "tables" / name for name in ("GWTC-3.csv", "GWTC-3-marginal.csv")], far_unit="per-year")
    assert "GWTC-3-marginal.csv has no columns for PyCBC-BBH," in caplog.text
    assert "GWTC-3.csv has no columns" not in caplog.text


def test_what_pycbc_injections_share_is_in_their_attributes(injections, tmp_path, caplog):
    with h5py.File(tmp_path / "i.hdf", "w") as file:
        file["tc"], file["spin"], file["psds/H1"] = [T0, T0 + 100.0], np.zeros((2, 3)), [1.0]
        shared = {"mass1": 37.0, "mass2": 32, "distance": 100.0, "approximant": "SEOBNRv4"}
        file.attrs.update(shared, static_args=list(shared), injtype="cbc", mchirp=30)
    frame = injections((tmp_path / "i.hdf").read_bytes())
    assert frame[["mass1", "mass2", "distance_mpc"]].to_numpy().tolist() == [[37, 32, 100]] * 2
    assert caplog.messages == [
        "i.csv: these columns were not read: 'approximant' and 'spin'.",
        "i.csv: these datasets were not read: 'psds'.",
        "i.csv: these attributes were not read: 'mchirp'.",
    ]


def test_hdf5_is_read_without_a_lock_and_while_it_is_open(save):
    path = save(search_summary())
    with locked(path):
        assert len(read([path]).triggers) == 3
    with h5py.File(path):
        assert len(read([path]).triggers) == 3


def test_damage_inside_an_hdf5_file_is_named(refusal):
    assert "truncated or damaged" in refusal(search_summary().replace(b"combined_far", b"combined_\xffar"))
