"""What one release brings to a selection: the candidates of its own time, and how long its searches had for noise."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.own_time import own_candidates, own_share
from gwcatdb.candidates.refitted import refitted
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.ingest.segments.livetime import Livetime, load_livetime
from gwcatdb.models.honest_fars import described, excesses
from gwcatdb.models.loading import stored_log_odds


@dataclass(frozen=True, eq=False)
class Part:
    """One release in a selection, which took `n_selected` of its `candidates`.

    Those are the ones of its own time, which is `livetime_days` of its whole `livetime`. An earlier release searched
    the time of `n_claimed` others. `search_time_s` is the sum of its searches' own times. `rates` are those of signals
    behind the q-values. `doubt` questions a live time that was given. One with a `hindrance` takes no part, and has
    no time.
    """

    run: ScoreRun
    livetime: Livetime
    candidates: pd.DataFrame = field(repr=False)
    livetime_days: float = 0.0
    search_time_s: float = 0.0
    n_claimed: int = 0
    n_selected: int = 0
    rates: tuple[SignalRate, ...] = ()
    is_refitted: bool = False
    doubt: str = ""
    hindrance: str = ""
    has_excess: bool = False

    @property
    def gives_odds(self) -> bool:
        return self.run.version.gives("combined_p_astro")


def load_part(
    connection: sa.Connection,
    registry: Registry,
    table: CandidateTable,
    run: ScoreRun,
    earlier: Sequence[CandidateTable],
    given_days: float | None,
) -> Part:
    revision = run.revision
    livetime = load_livetime(connection, registry, revision, given_days)
    rows = _rows(table, run)
    if not livetime.seconds:
        return Part(run, livetime, rows.iloc[:0], hindrance=f"{revision} spans no time")
    excess = excesses(table.triggers, table.facts, revision.coverage, livetime)
    if excess and not given_days:
        hindrance = f"In {livetime}, {revision} has {described(excess)}"
        return Part(run, livetime, rows.iloc[:0], hindrance=hindrance, has_excess=True)

    is_own = own_candidates(table, earlier)
    part = Part(
        run,
        livetime,
        rows[is_own.loc[rows.index]],
        livetime_days=own_share(table, is_own, livetime) * livetime.days,
        # Each search yields noise only while it runs.
        search_time_s=sum(
            own_share(table, is_own, livetime, each) * (livetime.seconds - livetime.in_gaps_s(revision.coverage, each))
            for each in run.version.pipelines
        ),
        n_claimed=int((~is_own).sum()),
        doubt=f"That looks doubtful, and the q-values too low: the release has {described(excess)}." if excess else "",
        has_excess=bool(excess),
    )
    if not part.gives_odds:
        return part
    scores, rates, is_stored = refitted(connection, table, run, livetime)
    candidates = part.candidates.assign(log_odds=stored_log_odds(scores.loc[part.candidates.index]))
    return replace(part, candidates=candidates, rates=rates, is_refitted=not is_stored)


def _rows(table: CandidateTable, run: ScoreRun) -> pd.DataFrame:
    rows = table.at(USUAL_THRESHOLDS).judged(run.version).join(table.facts)
    return rows.assign(
        candidate_id=rows.index,
        min_far_per_year=rows["min_far_hz"] * SECONDS_PER_YEAR,
        release=run.revision.release,
        revision=run.revision.number,
        review=table.review.loc[rows.index],
        left_out=pd.Series(table.left_out, dtype="str").reindex(rows.index),
    )
