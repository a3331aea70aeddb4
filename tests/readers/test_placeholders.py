"""A FAR of zero, and -1 for a missing figure."""

import json

import pytest

from gwcatdb.domain.frames import TRIGGER_COLUMNS
from tests.readers.samples import CWB_TEXT, coinc_xml, gracedb_event, search_summary
from tests.support import T0

HEADER = "gps_time,pipeline"
ZEROS = {
    "FAR": f"{HEADER},far_hz\n{T0},ias,0.0\n",
    "IFAR": f"{HEADER},ifar_years\n{T0},ias,inf\n{T0 + 9},ias,>1\n",
    "wide": "name,IFAR_cWB (yr)\nGW190425,\u221e\n",
    "LIGO_LW": coinc_xml(combined_far=0),
    "GraceDB": json.dumps(gracedb_event(far=0)),
    "GWOSC": json.dumps({"name": "x", "gps": T0, "parameters": {"a_mbta": {"pipeline_type": "search", "far": 0}}}),
    "cWB": f"{CWB_TEXT}event_time: {T0}\nfar: 0\n",
    "summary": search_summary(gstlal=[{"gw_name": "GW200101_000000", "combined_far": 0.0, "snr": 30.0}]),
}


@pytest.mark.parametrize("content", ZEROS.values(), ids=ZEROS)
def test_a_far_of_zero_is_one_bound_in_every_reader(triggers, content, caplog):
    frame = triggers(content)
    assert frame.query("far_hz < 1e-12")[["far_hz", "far_bound"]].to_numpy().tolist() == [[1e-5 / 31557600, "<"]]
    assert caplog.text.count("stored as the bound <1e-05 a year, in 1 trigger: t.csv") == 1
    assert set(frame.columns) <= {*TRIGGER_COLUMNS, "file", "row", "is_test"}


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("far_hz", "0.000000", "rounded to zero"),
        ("far_per_year", "0.00", "rounded to zero"),
        ("far_hz", ">0", "must be above zero"),
        ("far_hz", "-1", "must be above zero. Correct it, or remove the row"),
        ("ifar_years", "0", "must be above zero"),
    ],
)
def test_other_fars_at_zero_are_refused(refusal, column, cell, message):
    assert message in refusal(f"{HEADER},{column}\n{T0},ias,{cell}\n")


def test_placeholders_are_missing_but_a_spin_can_be_minus_one(triggers, refusal, caplog):
    columns = ["snr_h1", "spin1z_h1", "snr_v1", "spin1z_v1", "p_astro", "spin2z"]
    frame = triggers(f"{HEADER},far_hz,{','.join(columns)}\n{T0},pycbc,1e-9,6,-1,-1.0,-1,-999,-99\n")
    assert frame[columns].dropna(axis=1).to_dict("records") == [{"snr_h1": 6, "spin1z_h1": -1}]
    assert "missing p_astro, spin2z, snr_v1 and spin1z_v1, in 1 trigger: t.csv, row 2." in caplog.text
    assert "leave it empty if it is not known" in refusal(f"{HEADER},far_hz,snr\n{T0},pycbc,1e-9,-2\n")


def test_in_a_wide_table_placeholders_alone_are_no_trigger(triggers, caplog):
    frame = triggers("name,far_hz_cwb,snr_cwb,far_hz_mbta,snr_mbta\nGW190425,-1,-1.0,1e-9,9\n")
    assert frame["pipeline"].tolist() == ["mbta"]
    assert "taken as having no trigger: 1" in caplog.text
