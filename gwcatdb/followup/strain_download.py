"""Open strain from GWOSC, through version 2 of its API.

gwpy's download would send its own User-Agent, follow links past a mirror, and hide why a request was refused.
"""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from gwcatdb.domain.errors import InputError, NotFoundError
from gwcatdb.followup.strain import Need, Strain, read_strain
from gwcatdb.ingest.fetch.gwosc import all_pages, event_version, gwosc_server
from gwcatdb.ingest.fetch.server import Server
from gwcatdb.readers.values import number, text

log = logging.getLogger(__name__)

_RATE_KHZ = 4


def download_strain(detectors: Sequence[str], need: Need) -> list[Strain]:
    """Download each detector's open strain around an event.

    A detector for which GWOSC has no data, or has a gap, is left out, with a note. A server's fault ends it all.
    """
    server = gwosc_server(None, "download the strain by hand and give --strain")
    found, failures = [], []
    for detector in detectors:
        try:
            found.append(_strain(server, detector, need))
        except (InputError, NotFoundError) as error:
            failures.append(f"GWOSC gave no {detector} strain for {need.event}: {error}")
    if not found:
        raise InputError(f"{' '.join(failures)} Check that the run is public, or give --strain.")
    for failure in failures:
        log.warning(failure)
    return found


def _strain(server: Server, detector: str, need: Need) -> Strain:
    links = _links_of_the_run(server, detector, need) or _links_of_the_event(server, detector, need)
    if not links:
        raise NotFoundError("it lists no file for that time.")
    try:
        with tempfile.TemporaryDirectory(prefix="gwcatdb-") as folder:
            files = {
                path: Path(folder, quote(Path(path).stem, safe="") + ".hdf5") for path in map(server.path_of, links)
            }
            for path, file in files.items():
                server.download(path, file)
            strains = read_strain(list(files.values()), need, "GWOSC")
    except OSError as error:
        raise InputError(f"it cannot be saved in {tempfile.gettempdir()} ({error.strerror}). Set TMPDIR.") from None
    if [strain.detector for strain in strains] != [detector]:
        raise NotFoundError("its file holds another detector's.")
    return strains[0]


def _links_of_the_run(server: Server, detector: str, need: Need) -> list[str]:
    start, stop = need.widest
    filters = {"detector": detector, "start": start, "stop": stop, "sample-rate": _RATE_KHZ}
    # A stretch that was released twice is taken once.
    links = {
        text(file, "gps_start"): text(file, "hdf5_url") for file in all_pages(server, "/api/v2/strain-files", filters)
    }
    return list(filter(None, links.values()))


def _links_of_the_event(server: Server, detector: str, need: Need) -> list[str]:
    """The link to the event's own strain file.

    An event outside the public runs has files of its own. The newest version's longest one is taken.
    """
    near = {"min-gps-time": int(need.gps_time) - 1, "max-gps-time": int(need.gps_time) + 2}
    versions = all_pages(server, "/api/v2/event-versions", near)
    filters = {"detector": detector, "sample-rate": _RATE_KHZ, "file-format": "hdf"}
    for event in sorted(versions, key=lambda event: -(number(event, "version", server.name) or 0)):
        if files := all_pages(server, f"/api/v2/event-versions/{event_version(event)}/strain-files", filters):
            return [text(max(files, key=lambda file: number(file, "duration", server.name) or 0), "download_url")]
    return []
