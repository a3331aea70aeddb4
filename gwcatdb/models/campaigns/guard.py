"""No scores are stored of a `combined` that learnt from a campaign, unless the release bears out its FARs.

Its signals and its noise come from different sources, so it may have learnt an accident that tells them apart. Real
noise would share that with the signals, and be overrated.
"""

from functools import partial

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.records import Revision, TrainedModel, Training
from gwcatdb.ingest.segments.livetime import load_livetime
from gwcatdb.models.interface import RunState, model_class
from gwcatdb.models.loading import load_loudest
from gwcatdb.models.scoring import Scorer, score_triggers
from gwcatdb.models.spans import load_fits
from gwcatdb.models.stated_rate import counts_by_far, failing


def must_bear_out_rates(revision: Revision, model: Training) -> bool:
    """A labelled mock may have any amount of noise."""
    return bool(model.settings.campaign) and model.settings.gives("combined_far_per_year") and not revision.is_labelled


def unstored_scores(connection: sa.Connection, revision: Revision, model: TrainedModel) -> pd.DataFrame:
    load = partial(model_class(model.settings.classifier).from_parts, model.settings)
    scorer = Scorer.of(load_fits(load, model.inputs, model.span_searches, model.parts), RunState(), revision, model)
    loudest, candidates = load_loudest(connection, revision, model.inputs), load_candidates(connection, revision)
    return score_triggers([scorer.prepared(loudest, candidates, revision.livetime_s)], loudest, (), candidates)[0]


def require_stated_rates(connection: sa.Connection, revision: Revision, model: Training, scores: pd.DataFrame) -> None:
    """This is `drift`'s test of `combined`."""
    livetime = load_livetime(connection, load_registry(connection), revision, None)
    cut_hz = min(revision.coverage.far_cut_hz, model.far_cut_hz or revision.coverage.far_cut_hz)
    if found := failing(counts_by_far(scores, cut_hz, livetime.range_s())):
        raise RefusedError(
            f"No scores are stored, since {revision} does not bear out the combined FARs that {model.training} gives. "
            f"In {livetime}, it has {'; '.join(found)}. Check that the campaign is of the release's own searches. To "
            f"use the default models:\n  {revision.curate_command()}"
        )
