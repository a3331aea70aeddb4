"""Ingest a campaign: one file becomes one revision, unless the newest has the same content."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gwcatdb.db.campaigns import add_campaign
from gwcatdb.db.changes import log_change
from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry, registry_or_empty
from gwcatdb.db.revisions import add_release
from gwcatdb.domain.campaigns import Campaign, lacking_masses_phrase, narrowest
from gwcatdb.domain.coverage import describe_gaps
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.names import check_new_name
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.result import Result
from gwcatdb.domain.units import describe_far_cut
from gwcatdb.files import HeldTable
from gwcatdb.ingest.campaigns.reach import campaign_of
from gwcatdb.ingest.dry_run import DRY_RUN
from gwcatdb.ingest.preparation import refuse_twin_name
from gwcatdb.readers.campaigns import campaign_file, read_campaign
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class CampaignSummary(Result):
    """The campaign that `ingest` stored. `is_new` is false where the newest revision had the same content."""

    revision: Revision
    is_new: bool
    is_dry_run: bool = False

    def __str__(self) -> str:
        revision, campaign = self.revision, self.revision.campaign
        assert campaign
        if not self.is_new:
            return f"{revision} already has this content, so nothing was stored."
        lines = [f"{revision}: a {revision.kind}, with {revision.campaign_size}.", *described(campaign)]
        return "\n  ".join(lines) + (f"\n{DRY_RUN}" if self.is_dry_run else "")


def described(campaign: Campaign) -> Iterator[str]:
    """Its runs, and what it has of each search, in a few lines."""
    searches = campaign.coverage.pipelines
    reaches = [narrowest(each for each in campaign.reaches if each.pipeline == search) for search in searches]
    has_masses = [printed_pipeline(reach.pipeline) for reach in reaches if reach.has_masses]
    masses = f"the template masses of {listed(has_masses)}" if has_masses else "no template masses"
    yield f"It covers {listed(campaign.periods)}, in the {campaign.layout} layout, and has {masses}."
    by_cut: dict[str, list[str]] = {}
    for reach in reaches:
        by_cut.setdefault(describe_far_cut(reach.far_cut_hz), []).append(printed_pipeline(reach.pipeline))
    yield f"FAR cuts, to judge by the rows: {'; '.join(f'{cut} for {listed(names)}' for cut, names in by_cut.items())}."
    if lacking := lacking_masses_phrase(reaches):
        yield f"It {lacking}."
    if campaign.gaps:
        yield f"It has no result of {describe_gaps(campaign.gaps)}."


def only_campaign(files: Sequence[Path | HeldTable]) -> Path | None:
    """The campaign that these files are. Beside triggers, such a file is a mock's list of injections."""
    paths = []
    for file in files:
        if not (path := campaign_file(file)):
            return None
        paths.append(path)
    if len(paths) > 1:
        raise InputError(
            "A campaign is one file, since each has its own totals. Give the LVK's mixture, or ingest each of these "
            "under a name of its own."
        )
    return paths[0] if paths else None


def ingest_campaign(database: Database, path: Path, name: str, *, is_dry_run: bool) -> CampaignSummary:
    require_campaign_name(registry_or_empty(database), name)
    content, source = read_campaign(path)
    campaign = campaign_of(content)
    content.sha256  # noqa: B018 - computed now, so that the lock is not held for it
    with database.writing() as connection:
        registry = load_registry(connection)
        require_campaign_name(registry, name)
        if (newest := registry.newest_revision(name)) and newest.content_sha256 == content.sha256:
            return CampaignSummary(newest, is_new=False)
        earlier = registry.revisions_of(name)
        number = len(earlier) + 1
        log.info("%s %s@%d", "Trying" if is_dry_run else "Storing", name, number)
        change_id = log_change(connection, "ingest", f"{name}@{number}: a campaign of {content}")
        release_id = (
            earlier[0].release_id if earlier else add_release(connection, name, is_mock=True, change_id=change_id)
        )
        add_campaign(connection, campaign, content, source, release_id=release_id, number=number, change_id=change_id)
        revision = load_registry(connection).revisions[-1]
    return CampaignSummary(revision, is_new=True, is_dry_run=is_dry_run)


def require_campaign_name(registry: Registry, name: str) -> None:
    check_new_name("release", name)
    refuse_twin_name(registry, name)
    if name in BUILT_IN_MOCKS or any(not revision.campaign for revision in registry.revisions_of(name)):
        raise RefusedError(f"{name} is a release of triggers, and this is a campaign of injections. Give another name.")
