"""The whole catalogue: everything that is known of each candidate, scored or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.beside import Evidence
from gwcatdb.candidates.published import published_reviews
from gwcatdb.candidates.search_figures import (
    SEARCH_FIGURES,
    by_search,
    load_candidate_facts,
    load_search_figures,
    over_all_searches,
)
from gwcatdb.candidates.table import Findings
from gwcatdb.db.followups import load_followups
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.caveats import caveat_on
from gwcatdb.domain.followups import Posterior, shown_posterior
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record, grouped
from gwcatdb.history.records import review_records


@dataclass(frozen=True)
class Scored:
    """A revision with the runs to show: `runs` by the name of their column. `findings` has its lists, if any."""

    revision: Revision
    runs: Mapping[str, ScoreRun]
    combined_run: ScoreRun | None
    findings: Findings | None

    @property
    def all_runs(self) -> list[ScoreRun]:
        return [*self.runs.values(), *filter(None, [self.combined_run])]


@dataclass(frozen=True)
class WholeRevision:
    """One revision's part of the whole catalogue. All is by candidate id.

    `candidates` has the figures over all searches, the combined ones and `listed_as`. `searches` is by figure and
    pipeline, `scores` by the name of a model's column, and `beside` by the label of another release.
    """

    scored: Scored
    candidates: pd.DataFrame
    searches: dict[tuple[str, str], pd.Series]
    scores: dict[str, pd.DataFrame]
    beside: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Whole:
    """The whole catalogue: a part for each revision, with the reviews and the posteriors of its events.

    `reviews` has each event's, oldest first, and `posteriors` the one that reports show. Both are by event id. Where it
    `is_public`, the reviews hold only what may be published.
    """

    parts: list[WholeRevision]
    beside: Sequence[Evidence]
    reviews: dict[int, list[Record]]
    posteriors: dict[int, Posterior]
    is_public: bool

    @property
    def revisions(self) -> list[Revision]:
        return [part.scored.revision for part in self.parts]

    @property
    def caveat(self) -> str:
        versions = (run.version for part in self.parts for run in part.scored.all_runs)
        return caveat_on(self.revisions, versions)


def load_whole(
    connection: sa.Connection,
    registry: Registry,
    shown: Sequence[Scored],
    beside: Sequence[Evidence],
    *,
    is_public: bool,
) -> Whole:
    parts = [_load_part(connection, registry, each, beside) for each in shown]
    event_ids = {event_id for part in parts for event_id in part.candidates["event_id"].tolist()}
    reviews = (published_reviews if is_public else review_records)(connection, registry, event_ids)
    posteriors = filter(None, map(shown_posterior, load_followups(connection, registry, event_ids).values()))
    return Whole(
        parts,
        beside,
        grouped(reviews),
        {each.event_id: each for each in posteriors},
        is_public,
    )


def _load_part(
    connection: sa.Connection, registry: Registry, scored: Scored, beside: Sequence[Evidence]
) -> WholeRevision:
    revision, findings = scored.revision, scored.findings
    facts = findings.candidates if findings else load_candidate_facts(connection, registry, revision)
    loudest = load_search_figures(connection, revision, SEARCH_FIGURES)
    combined = load_scores(connection, scored.combined_run) if scored.combined_run else pd.DataFrame()
    lists = {each: findings.listed_as(each) for each in findings.lists_by_candidate} if findings else {}
    candidates = facts.join([over_all_searches(loudest), combined.reindex(columns=COMBINED_FIGURES)])
    return WholeRevision(
        scored,
        candidates.assign(listed_as=pd.Series(lists, dtype="str")),
        by_search(loudest),
        {name: load_scores(connection, run) for name, run in scored.runs.items()},
        {each.label: each.on(facts, revision) for each in beside},
    )
