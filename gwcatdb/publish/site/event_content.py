"""What an event's page shows beyond its rows: its names, triggers, scores, reviews and follow-up."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from gwcatdb.candidates.published import other_names, published_listings, published_reviews, telling_reviews
from gwcatdb.domain.followups import Spectrogram
from gwcatdb.domain.rows import Record, grouped
from gwcatdb.history.records import score_records, trigger_records
from gwcatdb.publish.report import Report
from gwcatdb.publish.site.changes import Drop
from gwcatdb.publish.site.long_histories import LeftOut, abridge, after_gaps
from gwcatdb.publish.site.spectrograms import publishable_spectrograms

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EventContent:
    """All that one event's page shows, but for the explanations of its scores.

    `rows` has its row in each of the report's revisions that holds it, the one that counts first. An event that none
    holds has a page for its `drops`, the newest first. `left_out` says what a long history in `triggers` and `scores`
    lacks. `gwosc` is its name, catalogue and version there.
    """

    id: int
    rows: Sequence[Record]
    drops: Sequence[Drop]
    other_names: Sequence[str]
    reviews: list[Record]
    triggers: Sequence[Record]
    scores: Sequence[Record]
    left_out: LeftOut | None
    gwosc: tuple[str, str, int] | None
    spectrograms: Sequence[Spectrogram]

    @property
    def row(self) -> Record:
        """The row that says who it is."""
        return self.rows[0] if self.rows else self.drops[0].was


def load_events(
    connection: sa.Connection, report: Report, rows: Sequence[Record], drops: Sequence[Drop] = ()
) -> dict[int, EventContent]:
    """By event id, the content for the events of these rows that count, and for the dropped ones that are gone."""
    registry, rows_of = report.registry, grouped(rows)
    for table in report.candidate_tables:
        others = table.facts["event_id"].drop(report.own_ids(table))
        for row in table.rows(others.index[others.isin(rows_of)]):
            rows_of[row["event_id"]].append(row)
    drops_of: dict[int, list[Drop]] = {}
    for drop in drops:
        drops_of.setdefault(drop.was["event_id"], []).append(drop)
    held = {event_id for table in report.candidate_tables for event_id in table.facts["event_id"].tolist()}
    gone = [event_id for event_id in drops_of if event_id not in held]
    event_ids = {*rows_of, *gone}

    log.info("Reading the histories")
    shown, left_out = abridge(connection, registry, event_ids, report.revisions)
    records = score_records(connection, registry, shown, report.options.thresholds, key="candidate_id")
    scores = grouped(after_gaps(records, left_out))
    triggers = grouped(trigger_records(connection, registry, shown, key="candidate_id"))
    names = other_names(connection, registry, [*rows, *(drops_of[event_id][0].was for event_id in gone)])
    reviews = report.reviews | grouped(published_reviews(connection, registry, gone))
    listings = published_listings(connection, registry, event_ids)
    spectrograms = publishable_spectrograms(connection, registry, event_ids)
    return {
        event_id: EventContent(
            id=event_id,
            rows=rows_of.get(event_id, []),
            drops=drops_of.get(event_id, []),
            other_names=names.get(event_id, []),
            reviews=telling_reviews(reviews.get(event_id, [])),
            triggers=triggers[event_id],
            scores=scores.get(event_id, []),
            left_out=left_out.get(event_id),
            gwosc=listings.get(event_id),
            spectrograms=spectrograms.get(event_id, []),
        )
        for event_id in (*rows_of, *gone)
    }
