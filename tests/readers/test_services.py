"""What GraceDB, GWOSC and cWB write."""

import json
import math

import pytest

from gwcatdb.domain.errors import InputError
from gwcatdb.readers import read
from tests.readers.samples import CWB_TEXT, gracedb_event, gwosc_parameters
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
            ["aframe", ""],
        ]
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
    with pytest.raises(InputError, match=r"1 superevent that may have several \(S1\)"):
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


DAY, WEEK = (
    f"#significance based on the last {period}\n3 {{}} 1365364000 1365450400 86400\n" for period in ("day", "week")
)
KEYS = "event_time: 1365450833.4135\nfar: 7.0e-10\n"


@pytest.mark.parametrize(
    ("ending", "far_hz", "gps_time", "bound"),
    [
        (DAY.format(3e-8) + WEEK.format(1e-8), 1e-8, 1365450833.412, ""),
        (DAY.format(3e-8) + WEEK.format(0), 3e-8, 1365450833.412, ""),
        ("far: 5\n" + DAY.format(3e-8), 3e-8, 1365450833.412, ""),
        (KEYS + DAY.format(3e-8) + WEEK.format(1e-8), 7e-10, 1365450833.4135, ""),
        (KEYS + "far_is_upper_limit: True\n", 7e-10, 1365450833.4135, "<"),
    ],
    ids=range(5),
)
def test_cwb_text_is_read_as_gracedb_reads_it(triggers, ending, far_hz, gps_time, bound):
    frame = triggers(f"# WAT Version : 7{CWB_TEXT}{ending}" * 2)
    assert frame[["far_hz", "gps_time", "far_bound"]].fillna("").to_numpy().tolist() == [[far_hz, gps_time, bound]] * 2


def test_a_cwb_rate_that_is_cut_short_does_not_give_way_to_another(refusal):
    assert "has no FAR" in refusal(CWB_TEXT + DAY.format(3e-8) + WEEK.format(1.5e-8).partition("e-08")[0])


def test_real_uploads(shared_data, caplog):
    cwb, sgnl, gstlal = read([shared_data / "uploads"]).triggers.to_dict("records")
    assert (cwb["far_hz"], cwb["gps_time"], cwb["snr"]) == (7.74264e-7, 1474953354.1016, math.sqrt(111.331))
    assert (sgnl["pipeline"], sgnl["far_hz"], sgnl["chirp_mass"]) == ("sgnl", 1.517963815353884e-09, 117.05019)
    assert (gstlal["pipeline"], gstlal["p_astro"]) == ("gstlal", pytest.approx(0.00056323083))
    assert caplog.messages == [
        "uploads/cwb_trigger_2026.txt: these keys were not read: 'mchirp', 'event_snr' and 'far_day'."
    ]


def test_gwosc_figures_under_other_names_are_read_or_named(triggers, caplog):
    search = {"pipeline_type": "search", "far": 10.75, "far_meta": "na", "max_p_astro": 0.277, "chirp_mass": 5.96}
    parameters = {
        "gwtc1_gstlal_170720": search | {"chirp_mass_unit": "M_sun", "net_snr": 9, "data_url": "x"},
        "gwtc1_mbta_170720": search | {"chirp_mass_unit": "kg"},
    }
    frame = triggers(json.dumps({"commonName": "170720", "GPS": T0, "parameters": parameters}))
    assert frame[["p_astro", "chirp_mass"]].fillna(0).to_numpy().tolist() == [[0.277, 5.96], [0.277, 0]]
    assert caplog.messages == ["t.csv: these figures were not read: 'net_snr' and 'chirp_mass'."]


def test_public_superevents_have_one_pipeline_each_and_no_snr(save):
    def superevent(number, pipeline):
        event = gracedb_event(T0 + 60 * number, f"G{number}", pipeline=pipeline)
        attributes = {"SingleInspiral": [{"ifo": "H1", "end_time": T0}]}
        return {"superevent_id": f"S{number}", "preferred_event_data": event | {"extra_attributes": attributes}}

    [trigger] = read([save(json.dumps(superevent(0, "gstlal")))]).triggers.to_dict("records")
    assert (trigger["pipeline"], trigger["far_hz"], math.isnan(trigger["snr"])) == ("gstlal", 1e-6, True)
    both = save(json.dumps([superevent(0, "gstlal"), superevent(1, "pycbc")]))
    assert read([], known_signals=[both]).signal_times.tolist() == [T0, T0 + 60]
    with pytest.raises(InputError, match="would seem to have missed"):
        read([both])


def test_gracedb_names_the_figures_and_detectors_that_it_leaves(triggers, caplog):
    attributes = {"SingleInspiral": [{"ifo": "K1", "snr": 4}], "NewInspiral": {"network_snr": 9, "channel": "x"}}
    triggers(json.dumps(gracedb_event(extra_attributes=attributes, pastro=0.5, submitter="x")))
    assert caplog.messages == [
        "t.csv: these detectors were not read: K1.",
        "t.csv: these figures were not read: 'pastro' and 'network_snr'.",
    ]
