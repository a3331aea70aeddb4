import json

import pytest

from gwcatdb.domain.pipelines import parse_pipelines, pipeline_in, printed_pipeline, stored_pipeline
from gwcatdb.readers import read
from gwcatdb.readers.wide import pipeline_columns
from tests.readers.samples import CWB_TEXT, coinc_xml, gracedb_event
from tests.support import T0

SPELLINGS = {
    "gstlal_inspiral": "gstlal",
    "GstLAL (offline)": "gstlal",
    "pycbc_inspiral": "pycbc",
    "PyCBC Live": "pycbc",
    "MBTA-online": "mbta",
    "cWB-2G": "cwb",
    "sgnl-inspiral": "sgnl",
    "gstlal_inspiral_postcohspiir_online": "spiir",
    "cWB-BBH": "cwb_bbh",
    "PyCBC_HighMass (offline)": "pycbc_bbh",
    "GstLAL early warning": "gstlal_earlywarning",
    "MBTA-SSM": "mbta_ssm",
    "pycbc_mine": "pycbc_mine",
}


def test_a_spelling_means_the_same_in_every_reader_and_option(tmp_path):
    searches = [{"pipeline": each, "pipeline_type": "search", "far": 1} for each in SPELLINGS]
    files = {
        "long": "gps_time,pipeline,far_hz\n" + "".join(f"{T0},{each},1\n" for each in SPELLINGS),
        "gracedb": json.dumps([gracedb_event(pipeline=each) for each in SPELLINGS]),
        "gwosc": json.dumps({"name": "GW200101_000000", "gps": T0, "parameters": searches}),
    }
    files |= {f"xml{number}": coinc_xml(program=each).decode() for number, each in enumerate(SPELLINGS)}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert read([tmp_path / name for name in files]).triggers["pipeline"].tolist() == [*SPELLINGS.values()] * 4
    for spelling, stored in SPELLINGS.items():
        assert parse_pipelines(spelling) == (stored,) == (stored_pipeline(stored),)
        for header in ("FAR_{0} (Hz),SNR_{0}", "{0} FAR (Hz),{0} SNR")[: 1 if "mine" in spelling else 2]:
            names = ["far_hz_olib", *header.format(spelling).split(",")]
            assert list(pipeline_columns(names)) == ["olib", stored]


@pytest.mark.parametrize(
    ("pipeline", "search", "stored"),
    [
        ("CWB", "BBH", "cwb_bbh"),
        ("CWB", "AllSky", "cwb"),
        ("gstlal", "HighMass", "gstlal"),
        ("MBTAOnline", "SSM", "mbta_ssm"),
        ("mine", "Early Warning", "mine_earlywarning"),
        ("gstlal_bbh", "", "gstlal_bbh"),
    ],
)
def test_gracedbs_search_counts_only_where_it_is_apart(pipeline, search, stored):
    assert stored_pipeline(pipeline, search) == stored


def test_a_folder_tells_searches_of_one_program_apart(tmp_path):
    (folder := tmp_path / "cWB-BBH").mkdir()
    (folder / "trigger.txt").write_text(f"{CWB_TEXT}event_time: {T0}\nfar: 1e-9\n")
    assert read([folder]).triggers["pipeline"].tolist() == ["cwb_bbh"]


def test_titles_and_print():
    titles = ["GWTC-4.1_cWB-BBH_GW240107_013215", "gwtc1_pycbc_GW150914", "formly_known"]
    assert list(map(pipeline_in, titles)) == ["cwb_bbh", "pycbc", None]
    assert printed_pipeline("sgnl") == "SGNL"
