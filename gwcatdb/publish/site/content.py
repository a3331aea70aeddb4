"""What the site shows beyond the report's own content: every candidate, with its history and explanations."""

import hashlib
import logging
import math
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gwcatdb.analysis.explain.revision import explain_revision
from gwcatdb.candidates.published import other_names, published_listings, published_reviews
from gwcatdb.candidates.table import Findings, Row
from gwcatdb.db.database import Database
from gwcatdb.db.followups import load_spectrograms
from gwcatdb.db.models import load_parts
from gwcatdb.domain.followups import Spectrogram
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rows import Record, Rows, grouped
from gwcatdb.domain.verdicts import LISTS, NOISE_BY_BOTH, unlisted_words
from gwcatdb.history.records import score_records, trigger_records
from gwcatdb.history.revision_changes import Changes, Drop, load_changes
from gwcatdb.models.explanation import Breakdown
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.long_histories import LeftOut, abridge, after_gaps

log = logging.getLogger(__name__)

#: An injection campaign would otherwise become a million files.
MOST_CANDIDATES = 10_000
#: An explanation takes several times as long as the rest of a page. A whole observing run has fewer candidates.
MOST_EXPLAINED = 1_300


@dataclass(frozen=True)
class Entry:
    """A candidate on the site. `explanations` has an item for each model: None, or the explanations and its row.

    It has no items for a candidate beyond the `MOST_EXPLAINED`.
    """

    row: Row
    findings: Findings
    lists: tuple[str, ...]
    is_in_catalogue: bool
    explanations: tuple[tuple[Breakdown, int] | None, ...]

    @property
    def standing(self) -> str:
        """Its lists, or why it is in none."""
        if self.row.cells and all(cell.confidence is None for cell in self.row.cells):
            return "not scored"
        if self.lists:
            return ", ".join(self.lists)
        words = unlisted_words(cell.words for cell in self.row.cells)
        is_favoured = words == NOISE_BY_BOTH and self.row.candidate_id in self.findings.favoured_elsewhere
        return words + ", but in the catalogue" * is_favoured


@dataclass(frozen=True)
class Site:
    """All that the site shows beyond its report.

    `entries` is in time order. `checksums` has each mentioned version's, by its id; other keys are event ids.

    `gone` has the last drop of each event that has a page although none of the report's revisions holds it. `left_out`
    says what a long history in `triggers` and `histories` lacks.
    """

    report: Report
    entries: list[Entry]
    changes: list[Changes]
    drops: list[Drop]
    gone: dict[int, Drop]
    other_names: dict[int, list[str]]
    reviews: dict[int, list[Record]]
    triggers: dict[int, list[Record]]
    histories: dict[int, list[Record]]
    left_out: dict[int, LeftOut]
    gwosc: dict[int, tuple[str, str, int]]
    spectrograms: dict[int, list[Spectrogram]]
    checksums: dict[int, dict[str, str]]

    @cached_property
    def title(self) -> str:
        return listed(dict.fromkeys(each.release for each in self.report.revisions))

    @cached_property
    def mocks(self) -> set[str]:
        """The names of those behind the report's own scores. A history may reach others."""
        return set(map(str, self.report.mocks))

    @cached_property
    def rejected(self) -> set[int]:
        """The events whose last review rejects them."""
        return {event_id for event_id, reviews in self.reviews.items() if reviews[-1]["status"] == "rejected"}

    @cached_property
    def events_in(self) -> dict[str, set[int]]:
        """Of "all", "catalogue" and each list. As in the macros, an event that two releases hold counts once."""
        findings = self.report.findings
        return {
            "all": {event_id for each in findings for event_id in each.candidates["event_id"].tolist()},
            "catalogue": {row.event_id for each in findings for row in each.catalogue},
            **{name: {row.event_id for row in self.report.rows(name)} for name in LISTS},
        }

    @property
    def selected(self) -> list[Record]:
        """The rows of every selection, each with its `event_id` and `revision`."""
        return [
            row | {"event_id": each.candidates["event_id"][row["candidate_id"]], "revision": each.revision}
            for each in self.report.findings
            if (selection := self.report.selections.get(each.revision.id))
            for row in Rows.from_frame(selection.rows).records()
        ]


def load_site(database: Database, report: Report) -> Site:
    """Read every candidate's history and explanations.

    Stored rows never change, so this can read in several short transactions and still agree with the report.
    """
    total = sum(revision.n_candidates for revision in report.revisions)
    entries = [
        entry
        for each in report.findings
        for entry in _entries(database, report, each, each.revision.n_candidates / total)
    ]
    registry = report.registry
    with database.reading() as connection:
        changes, drops = load_changes(connection, report)
        gone = _gone(report, drops)
        rows = [*(entry.row for entry in entries), *(drop.was.row for drop in gone.values())]
        event_ids = {row.event_id for row in rows}
        log.info("Reading the histories")
        shown, left_out = abridge(connection, registry, event_ids, report.revisions)
        records = score_records(connection, registry, shown, *report.options.thresholds, key="candidate_id")
        histories = grouped(after_gaps(records, left_out))
        scores = [score for found in (histories, report.histories) for each in found.values() for score in each]
        version_ids = {score["model_version_id"] for score in scores} | {each.id for each in report.versions}
        return Site(
            report=report,
            entries=sorted(entries, key=lambda entry: entry.row.gps_time),
            changes=changes,
            drops=drops,
            gone=gone,
            other_names=other_names(connection, registry, rows),
            reviews=report.reviews | grouped(published_reviews(connection, registry, gone)),
            triggers=grouped(trigger_records(connection, registry, shown, key="candidate_id")),
            left_out=left_out,
            histories=histories,
            gwosc=published_listings(connection, registry, event_ids),
            spectrograms=load_spectrograms(connection, registry, event_ids),
            checksums={
                version.id: {
                    name: hashlib.sha256(part).hexdigest() for name, part in load_parts(connection, version).items()
                }
                for version in registry.versions
                if version.id in version_ids
            },
        )


def _gone(report: Report, drops: list[Drop]) -> dict[int, Drop]:
    held = {event_id for each in report.findings for event_id in each.candidates["event_id"].tolist()}
    gone: dict[int, Drop] = {}
    for drop in drops:
        if drop.was.row.event_id not in held:
            gone.setdefault(drop.was.row.event_id, drop)
    return gone


def _entries(database: Database, report: Report, findings: Findings, share: float) -> list[Entry]:
    """Those of most interest, up to this share of the limits."""
    everyone, lists = findings.candidates.index, findings.lists_by_candidate
    figures = findings.combined["combined_p_astro"] if findings.combined_run else findings.scores[0]["confidence"]
    in_catalogue = {row.candidate_id for row in findings.catalogue}
    interest = 2 * everyone.isin(list(lists)) + everyone.isin(in_catalogue) + figures.reindex(everyone).fillna(0)
    shown, explained = (
        pd.Index(interest.nlargest(math.ceil(share * most)).index).sort_values()
        for most in (MOST_CANDIDATES, min(MOST_EXPLAINED, MOST_CANDIDATES))
    )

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
                explained,
                thresholds=report.options.thresholds,
            )
        by_run.append({candidate_id: (found, row) for row, candidate_id in enumerate(found.candidate_ids.tolist())})
    return [
        Entry(
            row,
            findings,
            tuple(lists.get(row.candidate_id, ())),
            row.candidate_id in in_catalogue,
            tuple(each.get(row.candidate_id) for each in by_run if row.candidate_id in explained),
        )
        for row in findings.rows_under_every_model(shown)
    ]
