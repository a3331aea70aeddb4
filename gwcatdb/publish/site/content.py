"""Everything on a report's site: which candidates get a page, and what the overview and the other pages add."""

import hashlib
import math
from dataclasses import dataclass

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.database import Database
from gwcatdb.db.models import load_parts
from gwcatdb.domain.rows import Record
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.changes import Drop, RevisionChanges, load_changes
from gwcatdb.publish.site.event_content import EventContent, load_events

#: An injection campaign would otherwise become a million files.
MOST_CANDIDATES = 10_000
#: An explanation takes several times as long as the rest of a page. A whole observing run has fewer candidates.
MOST_EXPLAINED = 1_300


@dataclass(frozen=True)
class Contents:
    """All that the site shows beyond its report.

    `rows` has one for each event that has a page, in time order, and `events` is by event id. `checksums` has each
    mentioned version's, by its id.
    """

    report: Report
    rows: list[Record]
    events: dict[int, EventContent]
    changes: list[RevisionChanges]
    drops: list[Drop]
    checksums: dict[int, dict[str, str]]


def leading_candidates(report: Report, table: CandidateTable, most: int) -> list[int]:
    """The ids of those of most interest, up to the table's share of `most`.

    Listed candidates come first, then those of the catalogue or left out of it, then the likeliest signals.
    """
    own = report.own_ids(table)
    if version := table.combining or next((run.version for run in table.runs), None):
        figures = table.scores[version.id][version.outputs[0].name]
    else:
        figures = table.frame["best_p_astro"].astype(float)
    is_notable = own.isin([*table.catalogue_ids, *table.left_out])
    interest = 2 * own.isin(list(table.lists_by_candidate)) + is_notable + figures.reindex(own).fillna(0)
    return sorted(interest.nlargest(math.ceil(most * len(own) / report.cumulative.n_events)).index)


def explained_candidates(report: Report, table: CandidateTable) -> list[int]:
    return leading_candidates(report, table, min(MOST_EXPLAINED, MOST_CANDIDATES))


def load_contents(database: Database, report: Report) -> Contents:
    """Read the history of every candidate that gets a page.

    Stored rows never change, so this can read in a transaction of its own and still agree with the report.
    """
    tables = report.candidate_tables
    rows = [row for table in tables for row in table.rows(leading_candidates(report, table, MOST_CANDIDATES))]
    rows.sort(key=lambda row: row["gps_time"])
    with database.reading() as connection:
        changes, drops = load_changes(connection, report)
        events = load_events(connection, report, rows, drops)
        histories = [*(event.scores for event in events.values()), *report.histories.values()]
        version_ids = {score["model_version_id"] for scores in histories for score in scores}
        version_ids |= {version.id for version in report.versions}
        checksums = {
            version.id: {
                name: hashlib.sha256(part).hexdigest() for name, part in load_parts(connection, version).items()
            }
            for version in report.registry.versions
            if version.id in version_ids
        }
    return Contents(report, rows, events, changes, drops, checksums)
