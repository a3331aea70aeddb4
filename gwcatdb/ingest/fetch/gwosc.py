"""A catalogue at GWOSC, with each search's figures, through version 2 of its API."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from gwcatdb.domain.errors import NotFoundError
from gwcatdb.domain.prose import counted, listed
from gwcatdb.ingest.fetch.server import RELEASE_BY_HAND, DownloadError, Server, log_progress, staged
from gwcatdb.ingest.fetch.zenodo import RELEASES
from gwcatdb.readers.values import children, number, text

_QUERY = {"format": "json", "pagesize": 500}
_MOST_PAGES = 10_000


def gwosc_server(cache: Path | None, by_hand: str = RELEASE_BY_HAND) -> Server:
    return Server("GWCATDB_GWOSC_URL", "https://gwosc.org", cache, by_hand)


def download_catalogue(name: str, cache: Path | None, *, refresh: bool) -> Path:
    """Download a catalogue into the cache, as one file that holds the list and every event's parameters.

    A list can grow, so it is asked for each time. An event's parameters are cached by its version. GWOSC may add to
    them without giving it a new one, which only `refresh` finds.
    """
    server = gwosc_server(cache)
    try:
        events = all_pages(server, f"/api/v2/catalogs/{_segment(name)}/events", {"include-default-parameters": "true"})
    except NotFoundError:
        events = []
    if not events:
        raise NotFoundError(
            f"{server.name} lists no events in a catalogue named '{name}'. Give one of its catalogues, such as "
            f"GWTC-3-confident, or a release on Zenodo: {listed(RELEASES)}."
        )
    for done, event in enumerate(events, start=1):
        event["parameters"] = _parameters(server, event, refresh)
        event.setdefault("catalog", name)
        log_progress(name, done - 1, done, len(events), counted(len(events), "event"))
    return save(server.cache / "catalogues" / f"{_segment(name)}.json", {"results": events})


def _parameters(server: Server, event: dict[str, Any], refresh: bool) -> Any:
    version = event_version(event)
    cached = server.cache / "parameters" / f"{version}.json"
    if not refresh:
        with suppress(OSError, ValueError):
            return json.loads(cached.read_bytes())
    parameters = all_pages(server, f"/api/v2/event-versions/{version}/parameters")
    save(cached, parameters)
    return parameters


def event_version(event: dict[str, Any]) -> str:
    """The part of an address that names one of a list's events."""
    return _segment(text(event, "shortName") or f"{text(event, 'name')}-v{text(event, 'version')}")


def all_pages(server: Server, path: str, filters: Mapping[str, object] | None = None) -> list[dict[str, Any]]:
    """The results on every page of one of GWOSC's lists."""
    results: list[dict[str, Any]] = []
    seen: set[str] = set()
    query, where = "?" + urlencode({**_QUERY, **(filters or {})}), server.name + path
    while query not in seen and len(seen) < _MOST_PAGES:
        seen.add(query)
        page = server.json(path + query)
        if not isinstance(page, dict) or "results" not in page:
            raise DownloadError(f"{where} did not answer with a list. Try again later.")
        results += children(page, "results", where)
        if not page.get("next"):
            if len(results) < (n_listed := number(page, "results_count", where) or 0):
                raise DownloadError(f"{where} gave {len(results):,} of its {n_listed:,.0f} rows. Try again later.")
            return results
        # Only the query is taken from the link, so that it cannot lead away from the server that was asked for.
        query = "?" + urlsplit(text(page, "next")).query
    raise DownloadError(f"The pages of {where} never end. Try again later.")


def _segment(name: str) -> str:
    """One part of an address or of a path, whatever the name holds."""
    return quote(name, safe="").replace("..", "%2E%2E")


def save(target: Path, document: object) -> Path:
    with staged(target.parent, target.name) as part:
        part.write_text(json.dumps(document), encoding="utf-8")
        return part.replace(target)
