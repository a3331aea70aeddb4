"""What GraceDB, GWOSC and cWB write."""

import json
import math

import pytest

from gwcatdb.domain.errors import InputError
from gwcatdb.readers import read
from tests.readers.samples import gracedb_event, gwosc_parameters
from tests.support import T0

YEAR_S = 31557600


@pytest.mark.parametrize(
    ("name", "pipeline", "snr", "is_test"),
    [
        ("MS220722v", "gstlal", 12.20855680626767, True),
        ("S230413b", "cwb", 17.411522047196218, False),
        ("S230413g", "mly", 4353838.478199126, False),
        ("T0212_S0039_preferred", "gstlal", 23.8061733931842, True),
    ],
)
def test_real_gracedb_files(shared_data, name, pipeline, snr, is_test):
    path = shared_data / "gracedb" / f"{name}.json"
    event = json.loads(path.read_text())
    event = event.get("preferred_event_data", event)
    [ours] = read([path]).triggers.to_dict("records")
    assert (ours["pipeline"], ours["snr"], ours["is_test"]) == (pipeline, snr, is_test)
    assert (ours["gps_time"], ours["far_hz"], ours["alias"]) == (event["gpstime"], event["far"], event["superevent"])
    for single in event["extra_attributes"].get("SingleInspiral", ()):
        assert ours[f"chisq_{single['ifo'].lower()}"] == single["chisq"]
        assert ours["chirp_mass"] == event["extra_attributes"]["CoincInspiral"]["mchirp"]


def test_gracedb_pages_and_lines(save, triggers, caplog):
    events = [
        gracedb_event(far_is_upper_limit=True),
        gracedb_event(graceid="G2", search="EarlyWarning"),
        gracedb_event(graceid="G3", pipeline="aframe", extra_attributes={}),
    ]
    superevent = {
        "superevent_id": "S1",
        "preferred_event_data": events[0],
        "pipeline_preferred_events": {"g": events[0]},
    }
    pages = [save(json.dumps({"numRows": 3, "events": part}), f"{len(part)}.json") for part in (events[:2], events[2:])]
    for frame in (read(pages).triggers, triggers("\n".join(map(json.dumps, events)))):
        assert frame[["pipeline", "far_bound"]].fillna("").to_numpy().tolist() == [
            ["gstlal", "<"],
            ["gstlal_earlywarning", ""],
        ]
    assert "aframe with no SNR" in caplog.text
    assert triggers(json.dumps({"superevents": [superevent]}))["alias"].tolist() == ["S1"]
    assert "every page" not in caplog.text
    read(pages[:1])
    assert "has 3 rows, and these files hold 2" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"alert_type": "INITIAL", "superevent_id": "S1"}), "public alert"),
        (json.dumps({"superevent_id": "S1", "gw_events": ["G1"]}), "holds no event's data"),
        (json.dumps(gracedb_event(far=[1])), "event G1: far is '[1]'"),
        (json.dumps(gracedb_event(extra_attributes=[1])), "must be an object"),
        (json.dumps({"colour": 1}), "Its keys are: 'colour'"),
        ('{"a":' * 5000, "nested"),
        ("ifo: L1 H1\nlikelihood: 64\ntime: 1261872018\n", "has no FAR"),
    ],
    ids=range(7),
)
def test_faults_are_named(refusal, content, message):
    assert message in refusal(content)


def test_real_cwb_text_is_squared(shared_data):
    [ours] = read([shared_data / "cwb" / "burst-cwb.txt"]).triggers.to_dict("records")
    assert (ours["pipeline"], ours["gps_time"], ours["far_hz"]) == ("cwb", 1042312876.5090, 0.00019265)
    assert [ours["snr"], ours["snr_l1"], ours["snr_h1"]] == list(map(math.sqrt, (53.2706, 21.71589, 31.55471)))


def test_gwosc_version_1(triggers):
    def event(version, far):
        search = {"pipeline_type": "search", "far": far, "network_matched_filter_snr": 9.0, "p_astro": 0.5}
        keys = ("GWTC-3-marginal_pycbc_broad_200101_000000", "GWTC-3_pycbc_bbh_200101_000000", "gwtc1_cwb_GW200101")
        parameters = dict.fromkeys(keys, search) | {"gwtc3_pe": search | {"pipeline_type": "pe"}}
        headline = {"far": 1e-5, "chirp_mass": 30.0, "network_matched_filter_snr": 4.5, "parameters": parameters}
        return {"commonName": "GW200101_000000", "version": version, "GPS": T0, "catalog.shortName": "c"} | headline

    frame = triggers(json.dumps({"events": {"GW200101_000000-v2": event(2, 3.0), "GW200101_000000-v1": event(1, 7.0)}}))
    assert frame[["pipeline", "far_hz", "snr"]].to_numpy().tolist() == [
        [pipeline, 3 / YEAR_S, 9] for pipeline in ("pycbc", "pycbc_bbh", "cwb")
    ]
    assert frame["chirp_mass"].isna().all()


def test_gwosc_version_2_keeps_its_bounds(save):
    frame = read([save(json.dumps({"results": gwosc_parameters()}), "GW200101_000000-v1.json")]).triggers
    assert frame[["name", "pipeline", "far_hz", "far_bound", "p_astro_bound"]].fillna("").to_numpy().tolist() == [
        ["GW200101_000000", "gstlal", 1e-5 / YEAR_S, "<", ">"],
        ["GW200101_000000", "pycbc_bbh", 2 / YEAR_S, "", ">"],
    ]
    assert frame["chirp_mass"].isna().all()


def test_a_page_given_twice_does_not_stand_for_a_missing_one(save, caplog):
    read([save(json.dumps({"numRows": 2, "events": [gracedb_event()]}), name) for name in ("1.json", "1 (1).json")])
    assert "has 2 rows, and these files hold 1" in caplog.text


def test_preferred_events_alone_do_not_pass_for_all_that_was_found(save):
    events = [
        gracedb_event(),
        gracedb_event(graceid="G2", pipeline="pycbc"),
        gracedb_event(T0 + 60, "G3", pipeline="MBTA"),
    ]
    superevents = [
        {"superevent_id": "S1", "gw_events": ["G1", "G2"], "preferred_event_data": events[0]},
        {"superevent_id": "S2", "gw_events": ["G3"], "preferred_event_data": events[2]},
    ]
    path = save(json.dumps({"superevents": superevents}), "s.json")
    with pytest.raises(InputError, match=r"1 superevent with several \(S1\)"):
        read([path])
    assert set(read([path, save(json.dumps(events), "e.json")]).triggers["pipeline"]) == {"gstlal", "mbta", "pycbc"}


def test_gracedb_events_saved_as_a_table_are_sorted_as_the_json_is(triggers):
    rows = [
        ("G1", "CBC", "gstlal", "AllSky"),
        ("G2", "CBC", "pycbc", "BBH"),
        ("G3", "CBC", "MBTA", "Early Warning"),
        ("G4", "CBC", "gstlal", "MDC"),
        ("G5", "Test", "gstlal", ""),
        ("T6", "CBC", "gstlal", "AllSky"),
    ]
    keys = ("graceid", "group", "pipeline", "search")
    table = "GraceID,Group,Pipeline,Search,gpstime,far_hz,snr\n\n" + "".join(
        f"{','.join(r)},{T0},1e-6,9\n" for r in rows
    )
    events = [gracedb_event(**dict(zip(keys, row, strict=True))) for row in rows]
    for frame in (triggers(table), triggers(json.dumps(events))):
        assert frame["pipeline"].tolist() == ["gstlal", "pycbc_bbh", "mbta_earlywarning", *["gstlal"] * 3]
        assert frame["is_test"].tolist() == [False] * 3 + [True] * 3


def test_test_events_are_no_known_signals(save):
    as_json = json.dumps([gracedb_event(), gracedb_event(T0 + 60, "T2", group="Test")])
    for content in (as_json, f"graceid,search,gpstime\nG1,AllSky,{T0}\nT2,AllSky,{T0 + 60}\n"):
        assert read([], known_signals=[save(content)]).signal_times.tolist() == [T0]
