"""Downloads, from a server on loopback that stands in for Zenodo and GWOSC."""

import gzip
import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.campaign_files import o4_layout, write_layout
from gwcatdb import Catalogue
from gwcatdb.domain import limits
from gwcatdb.domain.errors import GwcatdbError
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.followup.strain import Need
from gwcatdb.followup.strain_download import download_strain
from gwcatdb.ingest.fetch import server as downloading
from gwcatdb.ingest.fetch import zenodo
from tests.readers.samples import candidate_release, gwosc_parameters, search_summary, tar
from tests.segments import write_segments
from tests.support import T0, column, trigger

ARCHIVE = gzip.compress(tar(candidate_release()))
RECORD = "/api/records/5546665"
CONTENT = f"{RECORD}/files/search_data.tar.gz/content"


@pytest.fixture(autouse=True)
def mirror(monkeypatch):
    """`replies` has a list for each path, whose last item repeats: a body, or a status, headers and a body."""
    state = SimpleNamespace(replies={}, asked=[], agents=set(), waits=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            state.agents.add(self.headers["User-Agent"])
            replies = state.replies.get(self.path, state.replies.get(self.path.partition("?")[0], [(404, {}, b"")]))
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
            status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.address = f"http://127.0.0.1:{server.server_port}"
        for variable in ("GWCATDB_ZENODO_URL", "GWCATDB_GWOSC_URL"):
            monkeypatch.setenv(variable, state.address.replace("//", "//user:secret@"))
        monkeypatch.setenv("GWCATDB_CACHE", "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloading, "time", SimpleNamespace(sleep=state.waits.append))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield state
        server.shutdown()


def record(name, content):
    return {"files": [{"key": "README.md"}, {"key": name, "checksum": f"md5:{hashlib.md5(content).hexdigest()}"}]}


def cached():
    return [path for path in Path("cache").rglob("*") if path.is_file() and path.parent.name != "segments"]


def timeline(detector):
    return f"/api/v2/timelines/{detector}_DATA/segments"


def page_of(*segments, **more):
    return {"results": [{"start": start, "stop": end} for start, end in segments], **more}


def serve_o3b(mirror):
    """Virgo is off for ten days around T0, and its list has two pages."""
    start, end = OBSERVING_RUNS["O3b"]
    mirror.replies |= {
        timeline("H1"): [page_of((start + 60, end))],
        timeline("L1"): [page_of((start, end - 60))],
        timeline("V1"): [page_of((start, T0 - 5 * 86400), next="?page=2")],
        timeline("V1") + "?page=2": [page_of((T0 + 5 * 86400, end))],
    }


def test_a_release_is_retried_checked_cached_and_ingested(mirror, cli):
    cut_short = (200, {"Content-Length": len(ARCHIVE)}, ARCHIVE[:100])
    mirror.replies[RECORD] = [record("search_data.tar.gz", ARCHIVE)]
    mirror.replies[CONTENT] = [(429, {"Retry-After": 7}, b""), cut_short, ARCHIVE]
    serve_o3b(mirror)
    first = cli("fetch", "gwtc-3", "--verbose")
    assert "GWTC-3.0@1 (real): 4 triggers in 1 event, stored" in first.out
    assert "search_data.tar.gz: 100% of" in first.err
    assert mirror.waits == [7, 1]
    assert mirror.agents == {f"gwcatdb/{metadata.version('gwcatdb')}"}
    assert "secret" not in first.err + str(cached())
    mirror.asked.clear()
    assert "unchanged" in cli("fetch", "3.0").out
    assert not mirror.asked
    cached()[0].write_bytes(b"spoilt")
    assert "unchanged" in cli("fetch", "3.0").out
    assert [path.read_bytes() for path in cached()] == [ARCHIVE]


@pytest.mark.parametrize(
    ("has_checksum", "reply", "message"),
    [
        (True, ARCHIVE[:-1], "MD5 checksum"),
        (False, ARCHIVE[:-1], "truncated"),
        (False, b"<html>Down for repairs</html>", "not a plain text table"),
        (True, (503, {}, b""), "failed 5 times: the server answered 503"),
        (True, (503, {"Retry-After": "soon"}, b""), "failed 5 times: the server answered 503"),
        (False, (200, {"Content-Length": len(ARCHIVE) + 1}, ARCHIVE), "failed 5 times: the connection failed"),
        (True, (429, {"Retry-After": 7200}, b""), "a wait of 120 minutes"),
        (True, (403, {}, b""), "status 403"),
        (True, (200, {"Content-Length": 10**12}, b""), "larger than the limit"),
    ],
    ids=range(9),
)
def test_a_broken_download_never_reaches_the_cache(mirror, has_checksum, reply, message):
    mirror.replies = {CONTENT: [reply]} | ({RECORD: [record("search_data.tar.gz", ARCHIVE)]} if has_checksum else {})
    with pytest.raises(GwcatdbError, match=message) as raised:
        Catalogue().fetch("GWTC-3.0")
    assert "secret" not in str(raised.value)
    assert not cached()
    assert not Path("gwcatdb.sqlite").exists()


def test_a_reply_that_is_not_json_is_asked_for_five_times(mirror):
    mirror.replies[RECORD] = [b"<html>Down for repairs</html>"]
    with pytest.raises(GwcatdbError, match="failed 5 times: the reply is not JSON"):
        Catalogue().fetch("GWTC-3.0")
    assert (mirror.asked, mirror.waits) == ([RECORD] * 5, [0, 1, 2, 4])


def test_a_reply_of_no_stated_length_is_held_to_the_limit_and_cached_once_it_reads(mirror, monkeypatch):
    mirror.replies[CONTENT] = [(200, {"Content-Length": "unknown"}, ARCHIVE)]
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_FILE_BYTES", len(ARCHIVE) - 1)
        with pytest.raises(GwcatdbError, match="larger than the limit"):
            Catalogue().fetch("GWTC-3.0")
    assert Catalogue().fetch("GWTC-3.0").revision.n_triggers == 4
    assert [path.parent.name for path in cached()] == [hashlib.md5(ARCHIVE).hexdigest()]


def test_o4_summaries_are_found_by_suffix_or_held_to_a_known_checksum(mirror, monkeypatch):
    summary, name, known = search_summary(), "IGWN-GWTC4-x-SearchSummaryTable.hdf5", zenodo.RELEASES["GWTC-4.1"]
    mirror.replies["/api/records/16053641"] = [record(name, summary)]
    mirror.replies[f"/api/records/16053641/files/{name}/content"] = [summary]
    mirror.replies[f"/api/records/20276095/files/{known.file_name}/content"] = [summary]
    with pytest.raises(GwcatdbError, match="no release named"):
        Catalogue().fetch("4.1", supersedes="GWTC-4.0")
    assert not mirror.asked
    assert Catalogue().fetch("4.0").revision.n_triggers == 3
    with pytest.raises(GwcatdbError, match=f"should have {known.md5}"):
        Catalogue().fetch("4.1")
    monkeypatch.setitem(zenodo.RELEASES, "GWTC-4.1", replace(known, md5=hashlib.md5(summary).hexdigest()))
    assert Catalogue().fetch("4.1", supersedes="GWTC-4.0").supersedes == ("GWTC-4.0",)


def test_a_superseded_record_is_said_to_be_even_from_the_cache(mirror, cli):
    mirror.replies[f"/api/records/16053641/files/{zenodo.RELEASES['GWTC-4.0'].file_name}/content"] = [search_summary()]
    mirror.replies[CONTENT] = [ARCHIVE]
    downloaded, from_cache = cli("fetch", "GWTC-4.0"), cli("fetch", "GWTC-4.0", "--verbose")
    assert "Using" in from_cache.err
    for result in (downloaded, from_cache):
        assert result.status == 0
        assert "record 16053641, which has a newer version" in result.err
        assert "gwcatdb fetch GWTC-4.1" in result.err
    assert "newer version" not in cli("fetch", "GWTC-3.0").err


def test_every_page_of_a_gwosc_catalogue(mirror, cli):
    path, names = "/api/v2/catalogs/GWTC-4.1/events", ["GW200101_000000", "GW200101_000100"]
    for number, name in enumerate(names):
        event = {"name": name, "shortName": f"{name}-v2", "version": 2, "gps": T0 + 60 * number, "catalog": "GWTC-4.1"}
        page = {"results": [event], "results_count": 2, "next": None if number else f"{mirror.address}{path}?page=2"}
        mirror.replies[f"{path}?page=2" if number else path] = [page]
        mirror.replies[f"/api/v2/event-versions/{name}-v2/parameters"] = [{"results": gwosc_parameters()}]
    serve_o3b(mirror)
    catalogue = Catalogue()
    assert catalogue.fetch("GWTC-4.1", source="gwosc").triggers_by_pipeline == {"gstlal": 2, "pycbc_bbh": 2}
    assert column(catalogue, "select name from gwosc_listings order by 1") == names
    mirror.asked.clear()
    assert not catalogue.fetch("GWTC-4.1", source="gwosc").is_new
    assert len(mirror.asked) == 2
    mirror.replies[f"/api/v2/event-versions/{names[0]}-v2/parameters"] = [{"results": gwosc_parameters()[:1]}]
    assert "3 triggers" in cli("fetch", "GWTC-4.1", "--source", "gwosc", "--refresh").out
    assert not catalogue.fetch("GWTC-4.1", source="gwosc").is_new
    mirror.replies[f"{path}?page=2"] = [{"results": [], "results_count": 2}]
    with pytest.raises(GwcatdbError, match="gave 1 of its 2 rows"):
        catalogue.fetch("GWTC-4.1", source="gwosc")
    with pytest.raises(GwcatdbError, match="no events in a catalogue named 'GWTC-9'"):
        catalogue.fetch("GWTC-9")


def test_a_list_is_public_once_fetch_has_brought_it(mirror, table, tiny_mock, undrawn):
    event = {"name": "GW200101", "version": 2, "gps": T0, "catalog": "GWTC-9"}
    mirror.replies["/api/v2/catalogs/GWTC-9/events"] = [{"results": [event]}]
    mirror.replies["/api/v2/event-versions/GW200101-v2/parameters"] = [{"results": []}]
    catalogue = Catalogue()
    catalogue.ingest(table(event), release="GWTC-9")
    catalogue.ingest(table(trigger(p_astro=0.9, chirp_mass=20)), release="sky")
    catalogue.ingest(tiny_mock, release="mock")
    catalogue.train("lr", on="mock", classifier="lr", for_release="sky", recipe="paper")
    catalogue.score()

    def pages():
        catalogue.report("sky", models="lr", out="site")
        return {page.stem: "GWTC-9" in page.read_text() for page in Path("site/events").glob("*.html")}

    assert pages() == {"GW200101_000000": False}
    assert "--history-from" not in str(catalogue.fetch("GWTC-9"))
    assert pages() == {"GW200101": True}
    n_changes = len(catalogue.log())
    catalogue.fetch("GWTC-9")
    catalogue.ingest(table(event), release="GWTC-9")
    assert len(catalogue.log()) == n_changes


def test_a_release_brings_the_segments_that_are_lacking(mirror, catalogue):
    mirror.replies[CONTENT] = [ARCHIVE]
    serve_o3b(mirror)
    start, end = OBSERVING_RUNS["O3b"]
    catalogue.segments(write_segments("own_L1.txt", [(0, 58), (62, 147)], start))
    summary = str(catalogue.fetch("GWTC-3.0"))
    assert "O3b: 147.1 days with a detector observing" in summary
    assert "Not known" not in summary
    at_t0 = f"select observing from network_states where gps_start <= {T0} order by change_id desc, gps_start desc"
    assert column(catalogue, at_t0)[0] == "H1"
    assert f"{timeline('H1')}?format=json&pagesize=500&start={start - 14 * 86400}&stop={end}" in mirror.asked
    assert catalogue.fetch("GWTC-3.0").segments is None
    assert "differs from them for 4.1 days" in str(catalogue.fetch("GWTC-3.0", refresh=True))
    mirror.asked.clear()
    Catalogue("other.sqlite").fetch("GWTC-3.0")
    assert (column(Catalogue("other.sqlite"), "select observing from catalogue"), mirror.asked) == (["H1L1"], [])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((503, {}, b""), "failed 5 times"),
        (page_of(), "may not be public yet"),
        (page_of((T0, T0 - 1)), "no stretch of GPS time"),
        ({"results": [{"start": T0}]}, "is not a start and an end"),
    ],
    ids=range(4),
)
def test_the_release_is_kept_when_its_segments_fail(mirror, cli, reply, cause):
    mirror.replies[CONTENT] = [ARCHIVE]
    serve_o3b(mirror)
    mirror.replies[timeline("L1")] = [reply]
    result = cli("fetch", "GWTC-3.0")
    assert (result.status, "1 event, stored" in result.out, "secret" in result.err) == (0, True, False)
    for words in ("GWTC-3.0@1 is stored, but the segments of L1 in O3b and V1 in O3b", cause, "`gwcatdb segments`"):
        assert words in result.err
    assert column(Catalogue(), "select count(observing) from catalogue") == [0]
    serve_o3b(mirror)
    assert [each.detector for each in Catalogue().fetch("GWTC-3.0").segments.files] == ["L1", "V1"]


NEED = Need("GW200101_000000", T0, T0 - 3, T0 + 1, 100)
STRAIN_FILES = "/api/v2/strain-files"


def test_strain_comes_from_the_mirror_and_a_detector_with_none_is_left_out(load, mirror, cli, table, strain):
    Catalogue().ingest(table(trigger(0, chirp_mass=30.0)), release="R")
    listed = {"gps_start": T0 - 16, "hdf5_url": f"{mirror.address}/archive/L1.hdf5"}
    mirror.replies[STRAIN_FILES] = [{"results": []}, {"results": []}, {"results": [listed]}]
    mirror.replies["/api/v2/event-versions"] = [{"results": []}]
    mirror.replies["/archive/L1.hdf5"] = [(429, {"Retry-After": 3}, b""), strain[1].read_bytes()]
    failed = cli("followup", "spectrogram", NEED.event, "--download", "--detectors", "V1")
    assert (failed.status, "give --strain" in failed.err) == (1, True)
    assert "GWOSC gave no H1 strain" in cli("followup", "spectrogram", NEED.event, "--download").err
    assert column(Catalogue(), "select detector || strain_source from spectrograms") == ["L1GWOSC"]
    assert (mirror.waits, mirror.agents) == ([3], {f"gwcatdb/{metadata.version('gwcatdb')}"})


def test_an_event_outside_the_public_runs_has_strain_of_its_own(mirror, strain):
    files = [{"duration": seconds, "download_url": f"{mirror.address}/{seconds}.hdf5"} for seconds in (32, 4096)]
    mirror.replies[STRAIN_FILES] = [{"results": []}]
    mirror.replies["/api/v2/event-versions"] = [{"results": [{"name": "GW1", "version": n} for n in (1, 2)]}]
    mirror.replies["/api/v2/event-versions/GW1-v2/strain-files"] = [{"results": files}]
    mirror.replies["/4096.hdf5"] = [strain[0].read_bytes()]
    assert [(each.detector, each.start_gps) for each in download_strain(["H1"], NEED)] == [("H1", T0 - 16)]


@pytest.mark.parametrize(("wait_s", "advice"), [(30, "Wait the 30 s"), (7200, "a wait of 120 minutes")])
def test_a_throttled_request_for_strain_is_explained(mirror, wait_s, advice):
    mirror.replies[STRAIN_FILES] = [(429, {"Retry-After": wait_s}, b"")]
    with pytest.raises(GwcatdbError, match=f"429, as it is limiting requests.*{advice}.*give --strain"):
        download_strain(["H1", "L1"], NEED)


def test_a_campaign_is_fetched_under_its_own_name(mirror, cli, o4_campaign):
    published = zenodo.CAMPAIGNS["O4ab-injections"]
    content = Path(write_layout("o4.hdf", *o4_layout(o4_campaign))).read_bytes()
    mirror.replies[f"/api/records/{published.record}"] = [record(published.file_name, content)]
    mirror.replies[f"/api/records/{published.record}/files/{published.file_name}/content"] = [content]
    assert "Leave out --far-cut" in cli("fetch", "O4ab-injections", "--far-cut", "1/day").err
    assert not mirror.asked
    assert cli("fetch", "o4ab-injections").out.startswith("O4ab-injections@1: a campaign")
    assert len(mirror.asked) == 2
    known = zenodo.CAMPAIGNS["O3-injections"]
    mirror.replies[f"/api/records/{known.record}/files/{known.file_name}/content"] = [content]
    assert f"should have {known.md5}" in cli("fetch", "O3-injections").err
