"""A superevent that GraceDB has retracted is stored and shown as such, and is in no catalogue and no known signal."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gwcatdb import Catalogue, verify
from gwcatdb.readers import read
from tests.agreement.pages import page_table
from tests.support import T0, column, trigger

pytestmark = pytest.mark.usefixtures("undrawn")

KEPT, RETRACTED = "GW200101_000000", "GW200102_000000"
STATUSES = "select coalesce(superevent_status, '') from catalogue where release = 'alerts' order by gps_time"


def event(day, **more):
    gps_time, superevent = T0 + 86400 * day + 0.5, f"S20010{day + 1}a"
    figures = {"far": 1e-11, "p_astro": 0.2, "extra_attributes": {"CoincInspiral": {"snr": 14, "mchirp": 25}}}
    return {"graceid": f"G{day}", "pipeline": "gstlal", "gpstime": gps_time, "superevent": superevent} | figures | more


def superevent(day, labels):
    own = event(day)
    return {"superevent_id": own["superevent"], "labels": labels, "pipeline_preferred_events": {"gstlal": own}}


def saved(name, document):
    Path(name).write_text(json.dumps(document))
    return Path(name)


def alerts(labels=("ADVNO", "SIGNIF_LOCKED")):
    return saved("alerts.json", {"superevents": [superevent(0, ["ADVOK"]), superevent(1, labels)]})


def test_each_way_of_saying_it(table):
    neighbours = {"S200102a": {"labels": ["ADVNO"]}, "S200101a": {"labels": []}}
    events = [event(day, superevent_neighbours=neighbours) for day in (0, 1)]
    files = [
        lambda: alerts(),
        lambda: alerts([{"name": "ADVNO"}]),
        lambda: saved("events.json", {"events": events}),
        lambda: table(trigger(0.5, labels="ADVOK,DQV"), trigger(86400.5, labels="['DQV', 'ADVNO']")),
        lambda: table(trigger(0.5), trigger(86400.5, **{"Superevent status": "Retracted"})),
    ]
    for write in files:
        file = write()
        assert read([file]).triggers["superevent_status"].fillna("").tolist() == ["", "retracted"]
        assert read([], known_signals=[file]).signal_times.tolist() == [T0 + 0.5]
    wide = [{"gps_time": T0 + day, "far_hz_gstlal": 1e-6, "snr_gstlal": 9, "labels": "ADVNO" * day} for day in (0, 1)]
    assert read([table(*wide)]).triggers["superevent_status"].fillna("").tolist() == ["", "retracted"]


def test_it_labels_no_signal_though_another_file_has_its_event(table, caplog):
    catalogue = Catalogue()
    replay = table(trigger(0.5), trigger(86400.5), trigger(9000))
    catalogue.ingest(
        replay,
        release="replay",
        injections=table({"gps_time": T0 + 9000}),
        known_signals=[alerts(), saved("events.json", [event(1)])],
    )
    assert column(catalogue, "select label from candidates order by gps_time") == [1, 1, 0]
    assert "Retracted superevents are no known signals" in caplog.text


def test_it_is_shown_as_retracted_and_is_in_no_catalogue(catalogue, with_mock, table, cli):
    catalogue.curate(alerts([]), release="alerts", on="mock", out="before", site=False)
    assert pd.read_csv("before/catalogue.csv")["candidate"].tolist() == [KEPT, RETRACTED]
    assert catalogue.select("alerts", livetime_days=2).rows["event"].tolist() == [KEPT, RETRACTED]

    curation = catalogue.curate(alerts(), release="alerts", add=True, out="after")
    assert "Retracted in GraceDB: 1 event" in str(curation)
    assert f"in no catalogue or list: {RETRACTED}" in curation.account()
    assert "Left out: 1 that GraceDB has retracted." in str(curation)
    assert curation.report.catalogue["candidate"].tolist() == [KEPT]
    assert column(catalogue, STATUSES) == ["", "retracted"]
    selection = catalogue.select("alerts", livetime_days=2)
    assert (selection.rows["event"].tolist(), selection.baseline_count) == ([KEPT], 1)
    assert f"GraceDB has retracted them: {RETRACTED}" in str(selection)

    assert pd.read_csv("after/all-candidates.csv")["superevent_status"].fillna("").tolist() == ["", "retracted"]
    assert curation.report.up_ranked["candidate"].tolist() == [KEPT]
    assert curation.report.rejected[["candidate", "reason"]].to_numpy().tolist() == [[RETRACTED, "retracted"]]
    assert not Path("before/rejected.tex").exists()
    assert "GraceDB has retracted" in Path("after/appendix.tex").read_text()
    pages = [Path(f"after/events/{name}.html").read_text() for name in (KEPT, RETRACTED)]
    assert ["GraceDB has retracted this" in page for page in pages] == [False, True]
    assert (
        page_table(Path("after/index.html"), "Changes from alerts@1 to alerts@2")[0]["Cause"] == "retracted in GraceDB"
    )
    assert "Retracted in GraceDB" in cli("--db", catalogue.database, "history", RETRACTED).out

    catalogue.ingest(table(trigger(0.5), trigger(86400.5)), release="offline")
    assert catalogue.crossmatch("offline", "alerts").rows["status_alerts"].tolist() == ["listed", "retracted"]
    catalogue.freeze("paper", "alerts", out="paper.zip")
    verify("paper.zip")
    catalogue.check()

    catalogue.sql("select * from current_triggers where release = 'alerts'").to_csv("again.csv", index=False)
    assert not catalogue.ingest("again.csv", release="alerts").is_new


def test_it_adds_nothing_to_the_rate_of_signals(small_mock, table):
    rng, catalogue = np.random.default_rng(0), Catalogue()
    noise = [trigger(day * 86400, far_hz=rng.uniform(1e-7, 2e-5), snr=7.5) for day in rng.uniform(-50, 80, 220)]
    loud = [trigger(day * 86400, far_hz=10 ** rng.uniform(-12, -7.7), snr=12.0) for day in rng.uniform(-40, 70, 60)]
    releases = {"without": loud[:40], "retracted": [*loud[:40], *(each | {"labels": "ADVNO"} for each in loud[40:])]}
    for name, rows in (releases | {"standing": loud}).items():
        catalogue.ingest(table(*noise, *rows), release=name, far_cut="2/day")
    catalogue.ingest(small_mock.triggers, injections=small_mock.injections, release="mock")
    catalogue.train("combined", on="mock", classifier="combined", for_release="without")
    catalogue.score()
    without, retracted, standing = column(catalogue, "select per_year from signal_rates order by score_run_id")
    assert without == retracted < standing / 1.4
