"""The site's pages, from the Jinja templates."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from gwcatdb.candidates.export_table import WHOLE_FILE
from gwcatdb.candidates.table import Row
from gwcatdb.domain.followups import PREVIEW_CAVEAT, shown_posterior
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.verdicts import LISTS, NOISE_BY_BOTH, SIGNAL_BY_BOTH, listed_as, verdict_words
from gwcatdb.followup.posterior_table import QUANTITIES, interval_texts, violin_figure
from gwcatdb.history.causes import telling_causes
from gwcatdb.history.revision_changes import Drop, Place
from gwcatdb.output.plotting import figure_files
from gwcatdb.output.templating import render_page, reread
from gwcatdb.progress import tracked
from gwcatdb.publish.limitations import limits, models_sentence, pairs_sentence
from gwcatdb.publish.paper.catalogue import catalogue_table
from gwcatdb.publish.paper.render import awaiting_sentence, paper_tables
from gwcatdb.publish.site.assets import asset_files
from gwcatdb.publish.site.content import Entry, Site
from gwcatdb.publish.site.drift import drift_pages
from gwcatdb.publish.site.links import Links
from gwcatdb.publish.site.list_page import list_page
from gwcatdb.publish.site.plot_data import history_data, plot_data

log = logging.getLogger(__name__)

PAGE = "index.html"
#: The overview stays quick to open. The data files hold every row.
_MOST_ROWS = 500


def render_site(site: Site) -> dict[str, str | bytes]:
    """Every file of the site, by its path from the root."""
    log.info("Writing the pages")
    reread(site.report.options.templates)
    report, links = site.report, Links(site)
    revisions, versions = _mentioned(site)
    page = partial(
        render_page, templates=report.options.templates, site=site, report=report, options=report.options, links=links
    )
    files = asset_files(report.options.templates)
    files[PAGE] = page(
        "site/index.html",
        root="",
        MOST_ROWS=_MOST_ROWS,
        WHOLE_FILE=WHOLE_FILE,
        tables=paper_tables(report),
        catalogue=catalogue_table(report, report.findings).records,
        plot=plot_data(site, links),
        rescored=_rescored(site),
        limits=limits,
        models=models_sentence(report.findings),
        pairs=pairs_sentence(report),
        awaiting=awaiting_sentence(report),
    )
    files["candidates.html"] = list_page(site, links, page)
    files |= drift_pages(report, links, page)
    by_event: dict[int, list[Entry]] = {}
    for entry in site.entries:
        by_event.setdefault(entry.row.event_id, []).append(entry)
    drops_of: dict[int, list[Drop]] = {}
    drops_by: dict[int, list[Drop]] = {}
    for drop in site.drops:
        drops_by.setdefault(drop.by.id, []).append(drop)
        drops_of.setdefault(drop.was.row.event_id, []).append(drop)
    for event_id, entries in tracked(by_event.items()):
        path = links.event(event_id) or ""
        follow_up, images = _follow_up(site, event_id, path.removesuffix(".html"))
        files |= images
        files[path] = page(
            "site/event.html",
            root="../",
            entries=entries,
            event_id=event_id,
            drops=[drop for drop in drops_of.get(event_id, ()) if drop.is_gone],
            key=_key(site, event_id, entries),
            history_plot=history_data(site, entries),
            **follow_up,
        )
    for event_id, drop in site.gone.items():
        files[links.event(event_id) or ""] = page(
            "site/dropped.html", root="../", event_id=event_id, drop=drop, key=_key(site, event_id, [drop.was])
        )
    for revision in revisions:
        files[links.revision(revision.id)] = page(
            "site/revision.html",
            root="../",
            revision=revision,
            versions=versions,
            drops=drops_by.get(revision.id, []),
            MOST_ROWS=_MOST_ROWS,
        )
    for version in versions:
        files[links.version(version.id)] = page("site/model.html", root="../", version=version, revisions=revisions)
    return files


def _mentioned(site: Site) -> tuple[list[Revision], list[ModelVersion]]:
    """The revisions and versions that some page links to."""
    registry = site.report.registry
    versions = [each for each in registry.versions if each.id in site.checksums]
    revision_ids = {each["revision_id"] for records in site.triggers.values() for each in records}
    revision_ids |= {each["revision_id"] for records in site.report.histories.values() for each in records}
    revision_ids |= {each.id for each in site.report.revisions} | {each.old.id for each in site.changes}
    revision_ids |= {each.id for drop in site.drops for each in (drop.by, drop.was.row.revision)}
    revisions = [each for each in registry.revisions if each.id in revision_ids]
    return list(dict.fromkeys([*revisions, *(version.training for version in versions)])), versions


def _rescored(site: Site) -> list[Row]:
    """The listed events whose history holds a change."""
    report = site.report
    return [
        row for row in report.listed_events if telling_causes(each["cause"] for each in report.histories[row.event_id])
    ]


def _key(site: Site, event_id: int, places: Sequence[Entry | Place]) -> list[str]:
    """The words that an event's page uses, and so defines."""
    scores, threshold = site.histories.get(event_id, ()), site.report.options.threshold
    used = {verdict_words(each["shown_verdict"], each["confidence"], threshold) for each in scores}
    used |= {name for place in places for name in (*place.lists, *["catalogue"] * place.is_in_catalogue)}
    words = ("catalogue", *LISTS, SIGNAL_BY_BOTH, NOISE_BY_BOTH)
    return [word for word in words if word in used or listed_as(word) in used]


def _follow_up(site: Site, event_id: int, stem: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    """What an event's page says of its follow-up, and the images that go beside the page."""
    posteriors = site.report.posteriors.get(event_id, [])
    images = {f"{stem}-spectrogram-{n}.png": each.png for n, each in enumerate(site.spectrograms.get(event_id, []), 1)}
    context: dict[str, Any] = {
        "posteriors": posteriors,
        "stem": stem,
        "spectrograms": site.spectrograms.get(event_id, []),
    }
    if shown := shown_posterior(posteriors):
        context |= {
            "shown": shown,
            "QUANTITIES": QUANTITIES,
            "PREVIEW_CAVEAT": PREVIEW_CAVEAT,
            "interval_texts": interval_texts,
        }
        images |= figure_files(f"{stem}-posterior", violin_figure([shown]), ["png"])
    return context, images
