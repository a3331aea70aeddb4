"""Files with no SNR: which are triggers, and which only look like them."""

import gzip
import json
from pathlib import Path

import h5py
import openpyxl
import pytest

import gwcatdb
from gwcatdb.domain.errors import InputError
from gwcatdb.readers import read
from tests.readers.samples import (
    coinc_xml,
    coincidence,
    compound,
    gracedb_event,
    gwosc_parameters,
    search_summary,
    tar,
    xml_document,
    xml_table,
)
from tests.support import T0

NAME = "GW200101_000000"
BARE = {"gps_time": T0, "pipeline": "gstlal", "far_hz": 1e-9}
WHOLE = BARE | {"gps_time": T0 + 60, "snr": 9.0}


def csv(row):
    return f"{','.join(row)}\n{','.join(map(str, row.values()))}\n".encode()


def figures(frame):
    return frame[["pipeline", "far_hz", "snr"]].fillna(0).to_numpy().tolist()


def hdf5(**tables):
    with h5py.File("t.h5", "w") as file:
        file.update({name: compound([row]) for name, row in tables.items()})
    return Path("t.h5").read_bytes()


def workbook(**tables):
    book = openpyxl.Workbook()
    book.active.append(["name", "time", "mass1", "mass2", "a wider sheet of notes"])
    for name, row in tables.items():
        sheet = book.create_sheet(name)
        sheet.append(list(row))
        sheet.append(list(row.values()))
    book.save("t.xlsx")
    return Path("t.xlsx").read_bytes()


@pytest.mark.parametrize(
    "row",
    [
        BARE,
        BARE | {"snr": ""},
        BARE | {"mass1": 30, "mass2": 20},
        {"gps_time": T0, "gstlal_far_hz": 1e-9, "cwb_far_hz": ""},
        {"name": NAME, "pipeline": "gstlal", "far_hz_gstlal": 1e-9},
        {"name": NAME, "far_hz_gstlal": 1e-9, "mass1_source": 30, "distance": 900, "snr": 12},
        {"name": NAME, "far_hz_gstlal": 1e-9, "FAR_min": 1e-9, "FAR_max": 1, "far_threshold": 1},
    ],
    ids=lambda row: ",".join(row),
)
def test_a_far_is_enough(triggers, row):
    assert figures(triggers(csv(row))) == [["gstlal", 1e-9, 0]]


def test_each_pipeline_of_a_wide_table_has_an_snr_or_not(triggers, caplog):
    row = {"name": NAME, "far_hz_cwb": 1e-8, "far_gstlal [Hz]": 1e-9, "snr_gstlal": 9, "far_new [Hz]": 1e-7}
    assert figures(triggers(csv(row))) == [["cwb", 1e-8, 0], ["gstlal", 1e-9, 9]]
    assert "not read: 'far_new [Hz]'" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"name": NAME, "FAR_min": 1e-9, "FAR_max": 1}, "needs a column for pipeline and FAR"),
        ({"gps_time": T0, "far_hz_gstlal": 1e-9, "distance": 900, "snr_net": 9}, "injections: beside its FARs it has"),
        ({"gps_time": T0, "far_hz_gstlal": 1e-9, "mass1": 30}, "it has 'mass1'"),
        (BARE | {"redshift": 0.5}, "it has 'redshift'"),
        (BARE | {"far_hz_pycbc": 1e-8}, "Remove the one kind or the other"),
    ],
    ids=range(5),
)
def test_fars_that_may_be_no_triggers_are_refused(refusal, row, message):
    assert message in refusal(csv(row))


def test_a_sensitivity_set_is_still_injections(save):
    row = {"gps_time": T0, "far_hz_gstlal": 1e-9, "distance": 900}
    for path in (save(csv(row)), save(tar({"set.csv": csv(row)}), "set.tar")):
        assert read([], injections=[path]).injections["distance_mpc"].tolist() == [900]
    for name in ("injections", "found"):
        assert "Injections: 1" in str(gwcatdb.inspect(save(hdf5(**{name: row}), "set.h5")))


def test_triggers_in_a_folder_of_injections_do_not_label_themselves(save):
    path = save(tar({"triggers.csv": csv(BARE), "injections.csv": csv({"gps_time": T0 + 60})}), "mock.tar")
    with pytest.raises(InputError, match=r"triggers\.csv has FARs, so it may hold triggers"):
        read([path], injections=[path])


@pytest.mark.parametrize("write", [hdf5, workbook])
def test_of_a_files_tables_one_with_an_snr_comes_first(triggers, refusal, write):
    assert figures(triggers(write(summary=BARE, found=WHOLE))) == [["gstlal", 1e-9, 9]]
    assert figures(triggers(write(summary=BARE))) == [["gstlal", 1e-9, 0]]
    assert "each hold a table of triggers" in refusal(write(first=BARE, second=BARE))


def test_a_summary_beside_the_triggers_of_an_archive_is_not_read(triggers, caplog):
    members = {"found.txt": csv(WHOLE), "summary.txt": csv(BARE), "summary.h5": hdf5(summary=BARE)}
    assert figures(triggers(tar(members))) == [["gstlal", 1e-9, 9]]
    assert "not read: 1 .txt (summary.txt); 1 .h5 (summary.h5)" in caplog.text
    assert figures(triggers(tar({"found.csv": csv(BARE)}))) == [["gstlal", 1e-9, 0]]


def test_a_compressed_file_is_no_archive(save):
    for content in (csv(BARE), hdf5(found=BARE)):
        assert figures(read([save(gzip.compress(content), "t.dat.gz")]).triggers) == [["gstlal", 1e-9, 0]]


def test_ligolw(triggers):
    row = {key: value for key, value in coincidence().items() if key != "snr"}
    tables = xml_table("process", [{"program": "gstlal_inspiral", "process_id": 0}]), xml_table("coinc_inspiral", [row])
    for content in (xml_document(*tables), coinc_xml(snr=None)):
        assert figures(triggers(content)) == [["gstlal", 1e-6, 0]]


def test_a_search_summary(triggers, refusal, caplog):
    row = {"gw_name": NAME, "combined_far": 1e-7, "rho": 9.0, "snr_H1": 36.0}
    frame = triggers(search_summary(CWB=[row])).set_index("pipeline")
    assert frame.loc["cwb", ["far_hz", "snr", "snr_h1"]].fillna(0).tolist() == [1e-7, 0, 0]
    assert "CWB has no column for the SNR. The columns found are gw_name, combined_far, rho" in caplog.text
    assert "the detectors' SNRs were not read" in caplog.text
    assert "no SNR to tell a loud trigger from a blank row" in refusal(
        search_summary(CWB=[row | {"combined_far": 0.0}])
    )


def test_the_services_results_with_no_snr_are_kept(save):
    events = [gracedb_event(), gracedb_event(T0 + 60, "G2", extra_attributes={})]
    assert read([save(json.dumps(events))]).triggers["snr"].fillna(0).tolist() == [9, 0]
    results = gwosc_parameters()
    results[0]["parameters"].pop(1)
    assert read([save(json.dumps({"results": results}), f"{NAME}.json")]).triggers["snr"].fillna(0).tolist() == [0, 12]
