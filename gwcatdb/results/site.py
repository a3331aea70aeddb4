"""What the site shows beyond the report's own content: every candidate, with its history and explanations."""

import hashlib
import logging
from dataclasses import dataclass

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.events import load_gwosc_listings
from gwcatdb.db.followups import load_spectrograms
from gwcatdb.db.models import load_parts
from gwcatdb.domain.followups import Spectrogram
from gwcatdb.domain.rows import Record, grouped
from gwcatdb.results.explanations.common import Breakdown
from gwcatdb.results.explanations.revision import explain_revision
from gwcatdb.results.findings import Findings, Row
from gwcatdb.results.history import score_records, trigger_records
from gwcatdb.results.published import other_names
from gwcatdb.results.report import Report
from gwcatdb.results.verdicts import NOISE_BY_BOTH

log = logging.getLogger(__name__)

#: An injection campaign would otherwise become a million files.
MOST_CANDIDATES = 10_000


@dataclass(frozen=True)
class Entry:
    """A candidate on the site. `explanations` has an item for each model: None, or the explanations and its row."""

    row: Row
    findings: Findings
    lists: tuple[str, ...]
    explanations: tuple[tuple[Breakdown, int] | None, ...]

    @property
    def standing(self) -> str:
        """Its lists, or why it is in none."""
        if not any(self.explanations) and all(cell.confidence is None for cell in self.row.cells):
            return "not scored"
        if self.lists:
            return ", ".join(self.lists)
        words = {cell.words for cell in self.row.cells if cell.words}
        if words == {NOISE_BY_BOTH} and self.row.candidate_id in self.findings.favoured_elsewhere:
            return f"{NOISE_BY_BOTH}, but in the catalogue"
        # A report of what every model lists leaves out the others, and models of other pipelines can differ.
        return "models differ" if len(words) > 1 else next(iter(words), "no verdict")


@dataclass(frozen=True)
class Site:
    """`entries` is in time order. `checksums` has each mentioned version's, by its id; other keys are event ids."""

    report: Report
    entries: list[Entry]
    other_names: dict[int, list[str]]
    triggers: dict[int, list[Record]]
    histories: dict[int, list[Record]]
    gwosc: dict[int, tuple[str, str, int]]
    spectrograms: dict[int, list[Spectrogram]]
    checksums: dict[int, dict[str, str]]


def load_site(database: Database, report: Report) -> Site:
    """Stored rows never change, so this can read in several short transactions and still agree with the report."""
    total = sum(revision.n_candidates for revision in report.revisions)
    entries = [
        entry
        for each in report.findings
        for entry in _entries(database, report, each, -(-MOST_CANDIDATES * each.revision.n_candidates // total))
    ]
    event_ids, registry = {entry.row.event_id for entry in entries}, report.registry
    with database.reading() as connection:
        histories = grouped(score_records(connection, registry, event_ids, *report.options.thresholds))
        scores = [score for found in (histories, report.histories) for each in found.values() for score in each]
        version_ids = {score["model_version_id"] for score in scores} | {each.id for each in report.versions}
        return Site(
            report=report,
            entries=sorted(entries, key=lambda entry: entry.row.gps_time),
            other_names=other_names(connection, registry, [entry.row for entry in entries]),
            triggers=grouped(trigger_records(connection, registry, event_ids)),
            histories=histories,
            gwosc=load_gwosc_listings(connection, registry, event_ids),
            spectrograms=load_spectrograms(connection, registry, event_ids),
            checksums={
                version.id: {
                    name: hashlib.sha256(part).hexdigest() for name, part in load_parts(connection, version).items()
                }
                for version in registry.versions
                if version.id in version_ids
            },
        )


def _entries(database: Database, report: Report, findings: Findings, most: int) -> list[Entry]:
    everyone, lists = findings.candidates.index, findings.lists_by_candidate
    figures = findings.combined["combined_p_astro"] if findings.combined_run else findings.scores[0]["confidence"]
    in_catalogue = [row.candidate_id for row in findings.catalogue]
    interest = 2 * everyone.isin(list(lists)) + everyone.isin(in_catalogue) + figures.reindex(everyone).fillna(0)
    shown = pd.Index(interest.nlargest(most).index).sort_values()

    by_run: list[dict[int, tuple[Breakdown, int]]] = []
    combining = findings.combined_run.version if findings.combined_run else None
    for run in findings.all_runs:
        if run.version.settings.is_supplied:
            by_run.append({})
            continue
        log.info("Explaining the scores of %s with %s", run.revision, run.version)
        with database.reading() as connection:
            found = explain_revision(
                connection,
                report.registry,
                run.revision,
                run.version,
                combining,
                shown,
                thresholds=report.options.thresholds,
            )
        by_run.append({candidate_id: (found, row) for row, candidate_id in enumerate(found.candidate_ids.tolist())})
    return [
        Entry(
            row, findings, tuple(lists.get(row.candidate_id, ())), tuple(each.get(row.candidate_id) for each in by_run)
        )
        for row in findings.rows_under_every_model(shown)
    ]
