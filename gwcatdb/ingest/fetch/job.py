"""Fetch: download a published release, ingest it, and bring the segments of its runs."""

import logging
from dataclasses import dataclass

from gwcatdb.db.database import Database
from gwcatdb.db.registry import registry_or_empty
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.names import as_names
from gwcatdb.domain.prose import listed
from gwcatdb.files import PathLike, user_path
from gwcatdb.ingest.campaigns.job import CampaignSummary, require_campaign_name
from gwcatdb.ingest.fetch.gwosc import download_catalogue
from gwcatdb.ingest.fetch.timeline import fetch_segments
from gwcatdb.ingest.fetch.zenodo import CAMPAIGNS, RELEASES, download_release, release_on_zenodo
from gwcatdb.ingest.gwosc_listings import NamesSummary
from gwcatdb.ingest.request import IngestOptions, checked_declaration, ingest_files, refuse_options_for_campaign
from gwcatdb.ingest.segments.job import StoredSegments
from gwcatdb.ingest.summary import IngestSummary
from gwcatdb.ingest.supersession import new_supersessions

log = logging.getLogger(__name__)


class FetchOptions(IngestOptions, total=False):
    """The options of `fetch`: those of `ingest`, and `refresh`, which asks GWOSC again for what the cache has."""

    refresh: bool


@dataclass(frozen=True, repr=False)
class Fetched(IngestSummary):
    """What `fetch` stored: the release, and the segments of its runs.

    `segments` is None where none were lacking, or none came.
    """

    segments: StoredSegments | None = None

    def __str__(self) -> str:
        return self._with_segments(super().__str__())

    def account(self) -> str:
        return self._with_segments(super().account())

    def _with_segments(self, text: str) -> str:
        return f"{text}\n{self.segments}" if self.segments else text


def fetch(
    database: Database,
    published: str,
    release: str | None,
    source: str | None,
    cache: PathLike | None,
    options: FetchOptions,
) -> Fetched | NamesSummary | CampaignSummary:
    """Download a published release, ingest it, and store the segments that its runs lack."""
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
    if on_zenodo in CAMPAIGNS:
        refuse_options_for_campaign(options)
        require_campaign_name(registry_or_empty(database), release)
    superseded = as_names(options.get("supersedes") or ())
    new_supersessions(registry_or_empty(database), release, superseded, is_mock=False)
    folder = None if cache is None else user_path(cache)
    if refresh and on_zenodo:
        log.warning("--refresh applies only to GWOSC. A record on Zenodo never changes, so a cached copy is used.")
    path = download_release(on_zenodo, folder) if on_zenodo else download_catalogue(published, folder, refresh=refresh)
    summary = ingest_files(database, path, release, options, is_fetched=True)
    if not isinstance(summary, IngestSummary):
        return summary
    segments = None if summary.revision.is_mock else fetch_segments(database, summary.revision, folder, refresh=refresh)
    return Fetched(**vars(summary), segments=segments)
