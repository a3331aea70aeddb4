"""The scores that `select` ranks by: those of `combined`, at the rates of signals for the release's live time."""

from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.table import CandidateTable
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import ScoreRun
from gwcatdb.ingest.segments.livetime import Livetime
from gwcatdb.models.honest_fars import needs_honest_fars
from gwcatdb.models.scoring import scores_for_livetime


class Refitted(NamedTuple):
    """`scores` by candidate id, and the `rates` behind them. They are the stored ones if those had this live time."""

    scores: pd.DataFrame
    rates: tuple[SignalRate, ...]
    is_stored: bool


def refitted(connection: sa.Connection, table: CandidateTable, run: ScoreRun, livetime: Livetime) -> Refitted:
    stored_source = "declared" if needs_honest_fars(run.version.settings) and run.revision.livetime_s else "span"
    if livetime.source == stored_source:
        return Refitted(table.scores[run.version.id], run.rates, is_stored=True)
    found = scores_for_livetime(connection, run, table.triggers, table.facts, livetime.seconds, livetime.by_run_s)
    return Refitted(*found, is_stored=False)
