"""Fetch: download a published release, and ingest it."""

import logging

from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import as_names
from gwcatdb.domain.prose import listed
from gwcatdb.files import PathLike, user_path
from gwcatdb.jobs.fetch.gwosc import download_catalogue
from gwcatdb.jobs.fetch.zenodo import RELEASES, download_release, release_on_zenodo
from gwcatdb.jobs.ingest.listings import NamesSummary
from gwcatdb.jobs.ingest.request import IngestOptions, checked_declaration, ingest_files
from gwcatdb.jobs.ingest.summary import IngestSummary
from gwcatdb.jobs.ingest.supersession import new_supersessions

log = logging.getLogger(__name__)


class FetchOptions(IngestOptions, total=False):
    """`refresh` asks GWOSC again for what the cache has."""

    refresh: bool


def fetch(
    database: Database,
    published: str,
    release: str | None,
    source: str | None,
    cache: PathLike | None,
    options: FetchOptions,
) -> IngestSummary | NamesSummary:
    options = options.copy()
    refresh = options.pop("refresh", False)
    if source not in (None, "zenodo", "gwosc"):
        raise InputError(f"'{source}' is not a source. Give --source zenodo or --source gwosc.")
    on_zenodo = None if source == "gwosc" else release_on_zenodo(published)
    if source == "zenodo" and on_zenodo is None:
        raise InputError(f"'{published}' is not a release on Zenodo that gwcatdb knows: {listed(RELEASES)} are.")
    release = (on_zenodo or published) if release is None else release
    # A mistake in the options should not cost a download.
    checked_declaration(release, options)
    superseded = as_names(options.get("supersedes") or ())
    new_supersessions(registry_or_empty(database), release, superseded, is_mock=False)
    folder = None if cache is None else user_path(cache)
    if refresh and on_zenodo:
        log.warning("--refresh applies only to GWOSC. A record on Zenodo never changes, so a cached copy is used.")
    path = download_release(on_zenodo, folder) if on_zenodo else download_catalogue(published, folder, refresh=refresh)
    return ingest_files(database, path, release, options)
