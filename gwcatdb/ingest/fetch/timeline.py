"""The segments of a release's runs, from GWOSC's timelines. The requests follow version 0.8.3 of the `gwosc` client."""

import hashlib
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from gwcatdb.db.database import Database
from gwcatdb.db.registry import snapshot
from gwcatdb.db.revisions import load_named_candidates
from gwcatdb.db.segments import load_segment_lists
from gwcatdb.domain.errors import GwcatdbError, NotFoundError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.runs import ENGINEERING_S, OBSERVING_RUNS
from gwcatdb.domain.segments import SegmentList, lacking, lists_of, statuses, turning_points, whole_runs
from gwcatdb.ingest.fetch.gwosc import all_pages, gwosc_server, save
from gwcatdb.ingest.fetch.server import Server
from gwcatdb.ingest.segments.job import File, StoredSegments, store_segments
from gwcatdb.readers.segment_flags import timeline_segments
from gwcatdb.readers.segments import checked_segments

log = logging.getLogger(__name__)

_BY_HAND = "download the lists by hand"


def fetch_segments(
    database: Database, revision: Revision, cache: Path | None, *, refresh: bool
) -> StoredSegments | None:
    """Store the lists that the revision's runs lack, so that a user's own stay. `refresh` asks for them all.

    The release is stored by now, so a failure is only a note.
    """
    with snapshot(database) as (connection, registry):
        runs = set(load_named_candidates(connection, registry, revision)["observing_run"].dropna())
        stored = list(chain(*load_segment_lists(connection).values()))
    wanted = [(run, detector) for run in sorted(runs) for detector in _lacking([] if refresh else stored, run)]
    files: list[File] = []
    try:
        for run, detector in wanted:
            files.append(_download(gwosc_server(cache, _BY_HAND), run, detector, refresh))
    except GwcatdbError as error:
        log.warning(
            "%s is stored, but the segments of %s did not come: %s Run this `fetch` again later, or give GWOSC's "
            "text files to `gwcatdb segments`.",
            revision, listed(f"{detector} in {run}" for run, detector in wanted[len(files) :]), error,
        )  # fmt: skip
    return store_segments(database, files) if files else None


def _lacking(lists: Sequence[SegmentList], run: str) -> list[str]:
    start, end = OBSERVING_RUNS[run]
    gps_times = turning_points(lists)
    lacks = lacking(statuses(lists, gps_times[(start <= gps_times) & (gps_times < end)])).any()
    return list(lacks.index[lacks])


def _download(server: Server, run: str, detector: str, refresh: bool) -> File:
    """One detector's segments in one run, from the cache or from GWOSC.

    A list is cached once it reaches the run's end, since a run may be published in parts.
    """
    flag, (start, end) = f"{detector}_DATA", OBSERVING_RUNS[run]
    name, cached = f"{flag} of {run} at {server.name}", server.cache / "segments" / f"{run}-{flag}.json"
    rows = None
    if not refresh:
        with suppress(OSError, ValueError):
            rows = json.loads(cached.read_bytes())
    if rows is None:
        log.info("Downloading %s", name)
        # Catalogues hold events of the engineering days before a run. The run before it has lists of its own.
        earliest = max([start - ENGINEERING_S, *(other for _, other in OBSERVING_RUNS.values() if other <= start)])
        rows = all_pages(server, f"/api/v2/timelines/{flag}/segments", {"start": earliest, "stop": end})
    found = timeline_segments(rows, name)
    if not any(each.gps_end > start for each in found):
        raise NotFoundError(f"{server.name} has no {flag} in {run}, which may not be public yet.")
    segments = checked_segments(found, name)
    if (start, end) in whole_runs(segments):
        save(cached, rows)
    return lists_of(
        detector, name, hashlib.sha256(segments.astype("<f8").tobytes()).hexdigest(), segments, is_uncut=True
    )
