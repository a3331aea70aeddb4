"""The site's pages, from the Jinja templates."""

import logging
from dataclasses import replace
from functools import partial

from gwcatdb.analysis.explain.revision import answer
from gwcatdb.candidates.export_table import WHOLE_FILE
from gwcatdb.cores import aside, n_workers_aside
from gwcatdb.db.database import Database
from gwcatdb.db.registry import read_registry
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record
from gwcatdb.models.explanation import Question
from gwcatdb.models.glossary import POPULATION_MEANINGS, SETTING_MEANINGS, term_meanings
from gwcatdb.models.interface import Model
from gwcatdb.models.training_counts import training_counts
from gwcatdb.output.palette import CSS_COLOURS
from gwcatdb.output.templating import reread
from gwcatdb.publish.limitations import limits, models_sentence, pairs_sentence
from gwcatdb.publish.paper.catalogue import catalogue_table
from gwcatdb.publish.paper.rejected import rejected_table
from gwcatdb.publish.paper.render import awaiting_sentence, paper_tables
from gwcatdb.publish.paper.reviews_and_selection import selection_table, sensitivity_tables
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.assets import asset_files
from gwcatdb.publish.site.content import Contents, explained_candidates, load_contents
from gwcatdb.publish.site.drift import drift_files
from gwcatdb.publish.site.event_page import batch_files
from gwcatdb.publish.site.explanations import Explained, site_questions
from gwcatdb.publish.site.list_page import list_page
from gwcatdb.publish.site.moved_figures import moved_figures
from gwcatdb.publish.site.plot_data import plot_data
from gwcatdb.publish.site.replacements import replacing_revisions, replacing_runs
from gwcatdb.publish.site.simulation_facts import simulation_facts
from gwcatdb.publish.site.site import Site

log = logging.getLogger(__name__)

PAGE = "index.html"
_STYLES = "assets/site.css"
#: The overview stays quick to open. The data files hold every row.
_MOST_ROWS = 500


def render_site(database: Database, report: Report) -> dict[str, str | bytes]:
    """Every file of the site, by its path from the root. Where there are workers, they take the slow parts."""
    reread(report.options.templates)
    explained_ids: list[int] = []
    questions: list[tuple[Model, Question]] = []
    for table in report.candidate_tables:
        ids = explained_candidates(report, table)
        explained_ids += ids
        questions += site_questions(database, report.registry, table, ids)
    with aside(answer, questions) as answers:
        contents = load_contents(database, report)
        events = list(contents.events.values())
        site = Site.of(report, events)
        files = _other_pages(site, contents) | _model_pages(site, contents, read_registry(database))
        explained = Explained(explained_ids, answers())

    log.info("Writing the pages")
    if (n_workers := n_workers_aside()) > 1:
        # Each batch takes a copy of the report to its worker. With two for each, one that ends early has more to do.
        batches = [(site, events[start :: 2 * n_workers], explained) for start in range(2 * n_workers)]
        with aside(batch_files, batches) as pages:
            for batch in pages():
                files |= batch
    else:
        files |= batch_files((site, events, explained))
    return files


def _other_pages(site: Site, contents: Contents) -> dict[str, str | bytes]:
    """The overview, the list, the pages of drift and revisions, and the scripts and styles."""
    report, links = site.report, site.links
    page = partial(site.page, contents=contents, MOST_ROWS=_MOST_ROWS, moved_figures=partial(moved_figures, report))
    files = asset_files(report.options.templates)
    files[_STYLES] = f"{files[_STYLES]!s}{CSS_COLOURS}"
    files[PAGE] = page(
        "site/index.html",
        root="",
        contents=replace(contents, changes=[each for each in contents.changes if each.step.is_latest]),
        WHOLE_FILE=WHOLE_FILE,
        tables=paper_tables(report),
        sensitivities=sensitivity_tables(report),
        catalogue=catalogue_table(report, report.candidate_tables).records,
        rejected=rejected_table(report).records,
        selected=selection_table(report).records if report.selection else [],
        plot=plot_data(report, contents.rows, links),
        rescored=_rescored(report),
        limits=limits,
        models=models_sentence(report.candidate_tables),
        pairs=pairs_sentence(report),
        awaiting=awaiting_sentence(report),
    )
    files["candidates.html"] = list_page(site, contents)
    for drift in report.drifts.values():
        files |= drift_files(site, drift)
    revisions, versions = _mentioned(contents)
    for revision in revisions:
        files[links.revision(revision.id)] = page(
            "site/revision.html",
            root="../",
            revision=revision,
            versions=versions,
            simulation=simulation_facts(revision),
            own_changes=[each for each in contents.changes if each.new.id == revision.id],
            drops=[drop for drop in contents.drops if drop.by.id == revision.id],
            replacing=replacing_revisions(report.registry, revision),
        )
    return files


def _model_pages(site: Site, contents: Contents, whole: Registry) -> dict[str, str | bytes]:
    """Only the `whole` registry has the mock that gave a campaign its noise."""
    revisions, versions = _mentioned(contents)
    files: dict[str, str | bytes] = {}
    for version in versions:
        campaign = version.settings.campaign
        mock = whole.revision(campaign.noise_mock, allow_retracted=True) if campaign else version.training
        files[site.links.version(version.id)] = site.page(
            "site/model.html",
            root="../",
            contents=contents,
            version=version,
            revisions=revisions,
            replacing=replacing_runs(site.report.registry, version),
            mock=mock,
            simulation=simulation_facts(mock),
            counts=training_counts(version, mock),
            terms=term_meanings(version),
            POPULATION_MEANINGS=POPULATION_MEANINGS,
            SETTING_MEANINGS=SETTING_MEANINGS,
        )
    return files


def _mentioned(contents: Contents) -> tuple[list[Revision], list[ModelVersion]]:
    """The revisions and versions that get a page: every published revision, and what some page links to."""
    report = contents.report
    versions = [version for version in report.registry.versions if version.id in contents.checksums]
    return list(dict.fromkeys([*report.registry.revisions, *(version.training for version in versions)])), versions


def _rescored(report: Report) -> list[Record]:
    """The listed events whose history holds a change."""
    return [row for row in report.listed_events if row["event_id"] in report.states]
