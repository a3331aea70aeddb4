"""Tables as VizieR and other groups lay them out, and files that only resemble a format of ours."""

import json

import h5py
import numpy as np
import pytest
from astropy.table import Table

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.ingest.inspect import inspect
from gwcatdb.readers import read, read_event_rows
from tests.readers.samples import compound
from tests.support import T0


def hdf5(path, datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)
    return path


def cells(frame, *columns):
    return frame[list(columns)].astype(object).fillna("").to_numpy().tolist()


@pytest.mark.parametrize(
    "unit",
    [
        "yr ^-1", "yr^ -1", "yr ^ - 1", "yr -1", "yr**(-1)", "yr ** -1", "yr^{ -1 }", "yr \u207b\u00b9", "yr\u20131",
        r"$\mathrm{yr}^{-1}$", r"${\rm yr}^{-1}$", "yr<sup>-1</sup>", "1  / yr", "a^-1", "per annum", "events/year",
    ],
)  # fmt: skip
def test_spellings_of_per_year(triggers, unit):
    for header, row in ((f"pipeline,FAR ({unit})", "mbta,2"), (f"SNR_MBTA,FAR_MBTA [{unit}]", "9,2")):
        assert triggers(f"gps_time,{header}\n{T0},{row}\n")["far_hz"].tolist() == [2 / SECONDS_PER_YEAR]


@pytest.mark.parametrize("unit", ["yr ^-2", "yr ^ -1.5", "yr ^-10", "kyr ^-1", "10^-3 yr ^-1", "events", "Hz ^-1"])
def test_other_units_are_still_refused(refusal, unit):
    assert "not a unit that gwcatdb knows" in refusal(f"gps_time,pipeline,FAR ({unit})\n{T0},mbta,2\n")


@pytest.mark.parametrize("separator", ["\t", ";", "|"])
def test_viziers_text(triggers, refusal, separator, caplog):
    lines = [
        "GPS,Pipeline,l_FAR,FAR,SNR",
        "s, , ,yr-1, ",
        "----,--,-,---,-",
        f"{T0},mbta,<,1e-5,15",
        f"{T0 + 9},mbta, ,2, 9",
    ]
    text = "#\n#Column\tFAR\t(E7.1)\tFalse-alarm rate\n\n" + "\n".join(lines).replace(",", separator)
    found = cells(triggers(text), "far_hz", "far_bound", "row")
    assert found == [[1e-5 / SECONDS_PER_YEAR, "<", 7], [2 / SECONDS_PER_YEAR, "", 8]]
    resaved = text.replace("SNR\n", "SNR\n \n").replace("\n----", f"\n{separator * 4}\n----")
    resaved = resaved.replace(f"s{separator} ", f'"s"{separator}" "').replace("l_FAR", "L Far")
    assert cells(triggers(resaved), "far_hz", "far_bound", "row") == [[*each[:2], each[2] + 2] for each in found]
    assert not caplog.records
    assert "not a unit that gwcatdb knows" in refusal(text.replace("yr-1", "[yr-1]"))


def test_a_row_above_a_ruled_line_is_not_taken_for_units(save):
    rows = read_event_rows(save("event,review\nS190425z,accepted\n---,---\nS190412m,accepted\n"), "reviews").frame
    assert rows["name"].tolist() == ["S190425z", "S190412m"]


def test_limit_flags_in_any_table(triggers, caplog):
    frame = triggers(
        f"GPS,pipeline,l_FAR,FAR (Hz),l_pastro,pastro\n{T0},mbta,<,1e-9,>,0.99\n{T0 + 9},mbta,=,1e-7,,0.5\n"
    )
    assert cells(frame, "far_hz", "far_bound", "p_astro_bound") == [[1e-9, "<", ">"], [1e-7, "", ""]]
    assert not caplog.records


def test_a_column_of_numbers_is_no_limit_flag():
    table = Table([{"gps_time": T0, "pipeline": "mbta", "far_hz": 1e-9, "l_snr": 7, "snr": 12}])
    assert read([table]).triggers["snr"].tolist() == [12]


def test_two_masses_give_the_others_and_a_detector_with_no_snr_has_nothing(triggers):
    header = "gps_time,pipeline,far_hz,m1,m2,mchirp,snr_V1,chisq_V1,spin1z_V1"
    frame = triggers(f"{header}\n{T0},pycbc,1e-9,50,40,,0.0,0,0\n{T0 + 9},pycbc,1e-9,30,20,21,4.2,0,0\n")
    assert cells(frame, "chirp_mass", "total_mass", "snr_v1", "chisq_v1", "spin1z_v1") == [
        [pytest.approx(38.884, abs=1e-3), 90, "", "", ""],
        [21, "", 4.2, 0, 0],
    ]


def test_unread_columns_of_a_gwosc_table_are_named(save, caplog):
    header = "id,Name,version,catalog.shortName,GPS,jsonurl,mass_1,snr,far,far_lower"
    read([save(f"name,version,catalog,gps,doi,chirp_mass,chirp_mass_upper\nGW190425,1,GWTC-2,{T0},,1.5,0.1\n")])
    [listing] = read([save(f"{header}\nGW190425-v1,GW190425,1,Ours,{T0},https://example.org,35,12,0.02,\n")]).listings
    assert list(listing.figures) == ["far_per_year"]
    assert caplog.messages == ["t.csv: these columns were not read: 'mass_1' and 'snr'."]


@pytest.mark.parametrize("others", [[], ["bbh"]])
def test_2_ogc(tmp_path, others, caplog):
    shared = {"far": 2.0, "mass1": 35.0, "mass2": 30.0, "L1_snr": 7.0}
    rows = [
        shared | {"name": "a", "H1_end_time": T0, "L1_end_time": T0 + 0.01, "V1_end_time": -1.0, "H1_snr": 8.0},
        shared | {"name": "b", "H1_end_time": -1.0, "L1_end_time": T0 + 9, "V1_end_time": T0 + 9.02, "H1_snr": -1.0},
    ]
    path = hdf5(tmp_path / "a.hdf", {"complete": compound(rows)} | {name: compound(rows[:1]) for name in others})
    frame = read([path], pipeline="ogc").triggers
    assert cells(frame, "gps_time", "triggered", "name", "alias", "far_hz", "total_mass") == [
        [T0, "H1L1", "", "a", 2 / SECONDS_PER_YEAR, 65],
        [T0 + 9, "L1V1", "", "b", 2 / SECONDS_PER_YEAR, 65],
    ]
    assert ("these datasets were not read: 'bbh'" in caplog.text) == bool(others)
    with pytest.raises(InputError, match="Give --pipeline NAME"):
        read([path])


def test_pycbcs_trig_is_the_detectors_that_triggered(tmp_path):
    columns = {"time": [T0], "ifar": [9.0], "network_snr": [9.0], "obs": np.array([b"HLV"]), "trig": np.array([b"LV"])}
    frame = read([hdf5(tmp_path / "a.hdf", columns)], pipeline="pycbc", far_unit="per-year").triggers
    assert cells(frame, "triggered", "stated_observing") == [["L1V1", "H1L1V1"]]


def community_catalogue(*searches):
    event = {"event_name": "GW190425", "gps": T0, "gracedb_id": "S190425z", "detectors": ["L1"], "search": searches}
    return json.dumps({"schema_version": "1.0", "catalog_name": "Ours", "events": [event]})


def search(pipeline, **figures):
    return {"pipeline_name": pipeline, "parameters": [{"parameter_name": key} | each for key, each in figures.items()]}


def test_a_community_catalogue_is_triggers_and_no_listing(save, refusal, caplog):
    ias = search("IAS", far={"median": 0.2, "unit": "1/year"}, pastro={"median": 0.8}, snr={"median": 9.1})
    ogc = search("ogc", far={"best": 1, "is_upper_bound": True}, pastro={"best": 0.9, "is_lower_bound": True}, stat={})
    delivery = read([save(community_catalogue(ias, ogc, search("other", snr={"median": 8})))])
    assert cells(delivery.triggers, "pipeline", "far_hz", "far_bound", "p_astro", "p_astro_bound", "snr") == [
        ["ias", 0.2 / SECONDS_PER_YEAR, "", 0.8, "", 9.1],
        ["ogc", 1 / SECONDS_PER_YEAR, "<", 0.9, ">", ""],
    ]
    assert cells(delivery.triggers, "name", "alias", "gps_time") == [["GW190425", "S190425z", T0]] * 2
    assert not delivery.listings
    assert len(read([save(community_catalogue(ias).replace("catalog_name", "name"))]).triggers) == 1
    assert "not read: 'stat'" in caplog.text
    assert "no FAR, which were left out: 1" in caplog.text
    assert "no event with a search's FAR" in refusal(community_catalogue())
    assert "not a unit" in refusal(community_catalogue(search("ias", far={"median": 1, "unit": "nHz"})))


def test_a_refusal_does_not_call_a_file_something_else(tmp_path, save):
    statmap = {f"{part}/{ifo}/time": [T0] for part in ("foreground", "background") for ifo in ("H1", "L1")}
    for path, message in (
        (hdf5(tmp_path / "a.hdf", statmap | {"foreground/ifar": [9.0]}), "has no table of triggers"),
        (save('{"data": {"GW190425": {"tc": {"best": 1}}}}', "a.json"), "not in a format that gwcatdb reads"),
        (save('<?xml version="1.0" ?><VOEvent/>', "a.xml"), "not in a format that gwcatdb reads"),
    ):
        with pytest.raises(InputError, match=message):
            inspect(path, None, None)


def test_a_limit_flag_finds_its_column_by_meaning_and_an_rms_is_no_unit(table):
    row = {"gps_time": 1240000000.25, "pipeline": "gstlal", "l_FAR": "<", "far_per_year": 1e-5}
    found = read([table(row | {"time_rms": 0.002, "ifar_rms": 3})]).triggers
    assert found[["gps_time", "far_bound"]].to_numpy().tolist() == [[1240000000.25, "<"]]
