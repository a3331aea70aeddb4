"""The candidate releases, and the campaigns of injections, on Zenodo."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pooch

from gwcatdb.domain.errors import NotFoundError
from gwcatdb.domain.prose import command, listed
from gwcatdb.ingest.fetch.server import DownloadError, Server, staged
from gwcatdb.readers import read
from gwcatdb.readers.campaigns import campaign_file, read_campaign
from gwcatdb.readers.values import children, text

log = logging.getLogger(__name__)

_SUMMARY = "SearchSummaryTable.hdf5"


@dataclass(frozen=True)
class Published:
    """A file of a Zenodo record. Where we know no `md5`, the record's own is used.

    `successor` is the release to prefer, where the record has a newer version.
    """

    record: int
    file_name: str
    md5: str | None = None
    successor: str | None = None


CAMPAIGNS = {
    "O3-injections": Published(7890437, "endo3_mixture-LIGO-T2100113-v12.hdf5", "ebbae2546c847a8656022f4c067fb266"),
    "O4a-injections": Published(
        16740117, "samples-rpo4a_v2_20250503133839UTC-1366933504-23846400.hdf", "1cf34f975ebbb3c8cce461ee26467cd6"
    ),
    "O4ab-injections": Published(19500064, "samples-rpo4ab-1366933504-55469568-clipped.hdf"),
}
RELEASES = {
    "GWTC-2.1": Published(5759108, "search_data_GWTC2p1.tar.gz"),
    "GWTC-3.0": Published(5546665, "search_data.tar.gz"),
    "GWTC-4.0": Published(16053641, f"IGWN-GWTC4p0-0f954158d_720-{_SUMMARY}", successor="GWTC-4.1"),
    "GWTC-4.1": Published(20276095, f"IGWN-GWTC4p1-18965dda8_5-{_SUMMARY}", "f2d06f3aab80de8ec4aa97664b323498"),
    "GWTC-5.0": Published(20348004, f"IGWN-GWTC5p0-29ebe06b7_25-{_SUMMARY}", "d4c0e5e32bb00139eaaaa15fb810d95b"),
    **CAMPAIGNS,
}


def release_on_zenodo(spelling: str) -> str | None:
    """Our name for "gwtc-3", "3.0" and the like, if it is one of `RELEASES`."""
    if campaign := next((name for name in CAMPAIGNS if name.lower() == spelling.strip().lower()), None):
        return campaign
    match = re.fullmatch(r"(?:gwtc[-_ ]?)?(\d)(?:[.p](\d))?", spelling.strip(), re.IGNORECASE)
    return name if match and (name := f"GWTC-{match[1]}.{match[2] or 0}") in RELEASES else None


def download_release(name: str, cache: Path | None) -> Path:
    """The release's file in the cache. A copy that still has its checksum needs no network."""
    published, server = RELEASES[name], Server("GWCATDB_ZENODO_URL", "https://zenodo.org", cache)
    if published.successor:
        log.warning(
            "%s is Zenodo's record %s, which has a newer version. %s replaces it:\n  %s",
            name, published.record, published.successor, command("fetch", published.successor),
        )  # fmt: skip
    folder = server.cache / str(published.record)
    # Each file lies in a folder that is named for its checksum.
    for cached in sorted(folder.glob(f"{published.md5 or '[!.]*'}/[!.]*")):
        if pooch.file_hash(str(cached), "md5") == cached.parent.name:
            log.info("Using %s", cached)
            return cached
    file_name, md5 = (published.file_name, published.md5) if published.md5 else _listed_file(server, published)
    with staged(folder, file_name) as part:
        server.download(f"/api/records/{published.record}/files/{quote(file_name)}/content", part)
        found = pooch.file_hash(str(part), "md5")
        if md5 is None:
            # With no checksum to go by, a file must prove whole by being read.
            if name in CAMPAIGNS and campaign_file(part):
                read_campaign(part)
            else:
                read([part])
        elif found != md5:
            raise DownloadError(
                f"{file_name} from {server.name} has the MD5 checksum {found}, and should have {md5}. "
                "It was not kept. Try again, or download it by hand and give it to `gwcatdb ingest`."
            )
        (folder / found).mkdir(exist_ok=True)
        return part.replace(folder / found / file_name)


def _listed_file(server: Server, published: Published) -> tuple[str, str | None]:
    """The name and the checksum that the record gives. The O4 records spell their prefixes in several ways."""
    try:
        record = server.json(f"/api/records/{published.record}")
    except NotFoundError:
        # A mirror may hold the files alone.
        return published.file_name, None
    files = children(record if isinstance(record, dict) else {}, "files", f"{server.name}, record {published.record}")
    suffix = _SUMMARY if published.file_name.endswith(_SUMMARY) else published.file_name
    for file in files:
        if re.fullmatch(rf"(?:\w[\w.-]*)?{re.escape(suffix)}", name := text(file, "key")):
            checksum = re.fullmatch(r"(?:md5:)?([0-9a-f]{32})", text(file, "checksum"))
            return name, checksum[1] if checksum else None
    raise DownloadError(
        f"Record {published.record} at {server.name} has no {suffix}. Its files are: "
        f"{listed((text(file, 'key') for file in files), most=20) or 'none'}. Download the right one by hand."
    )
