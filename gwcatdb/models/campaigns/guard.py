"""What must hold before a version that learnt from a campaign has its scores stored."""

import logging
from functools import partial

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.campaigns import CampaignSettings
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision, TrainedModel, Training
from gwcatdb.domain.runs import nearest_run
from gwcatdb.ingest.segments.livetime import load_livetime
from gwcatdb.models.interface import RunState, model_class
from gwcatdb.models.loading import load_loudest
from gwcatdb.models.scoring import Scorer, score_triggers
from gwcatdb.models.spans import load_fits
from gwcatdb.models.stated_rate import counts_by_far, failing

log = logging.getLogger(__name__)


def is_of_other_runs(connection: sa.Connection, revision: Revision, version: ModelVersion) -> bool:
    """The searches and the detectors differ from run to run, and so does what a signal looks like."""
    campaign = version.settings.campaign
    return campaign is not None and _observing_runs(connection, revision).isdisjoint(campaign.observing_runs)


def _observing_runs(connection: sa.Connection, revision: Revision) -> set[str]:
    return set(load_candidates(connection, revision)["gps_time"].map(nearest_run))


def require_own_runs(
    connection: sa.Connection, revision: Revision, version: ModelVersion, campaign: CampaignSettings
) -> None:
    runs, learnt = _observing_runs(connection, revision), campaign.observing_runs
    if runs.isdisjoint(learnt):
        raise RefusedError(
            f"{version} learnt from injections in {listed(learnt)}, and {revision} has candidates only of "
            f"{listed(sorted(runs))}. To score it with the default models:\n  {revision.curate_command()}"
        )
    if others := sorted(runs - set(learnt)):
        log.warning("%s learnt from no injection in %s, and scores that time too.", version, listed(others))


def must_bear_out_rates(revision: Revision, model: Training) -> bool:
    """A labelled mock may have any amount of noise."""
    return bool(model.settings.campaign) and model.settings.gives("combined_far_per_year") and not revision.is_labelled


def unstored_scores(connection: sa.Connection, revision: Revision, model: TrainedModel) -> pd.DataFrame:
    load = partial(model_class(model.settings.classifier).from_parts, model.settings)
    scorer = Scorer.of(load_fits(load, model.inputs, model.span_searches, model.parts), RunState(), revision, model)
    loudest, candidates = load_loudest(connection, revision, model.inputs), load_candidates(connection, revision)
    return score_triggers([scorer.prepared(loudest, candidates, revision.livetime_s)], loudest, (), candidates)[0]


def require_stated_rates(connection: sa.Connection, revision: Revision, model: Training, scores: pd.DataFrame) -> None:
    """Refuse scores that fail `drift`'s test of `combined`.

    Its signals and its noise come from different sources, so it may have learnt an accident that tells them apart. Real
    noise would share that with the signals, and be overrated.
    """
    livetime = load_livetime(connection, load_registry(connection), revision, None)
    cut_hz = min(revision.coverage.far_cut_hz, model.far_cut_hz or revision.coverage.far_cut_hz)
    if found := failing(counts_by_far(scores, cut_hz, livetime.range_s())):
        raise RefusedError(
            f"No scores are stored, since {revision} does not bear out the combined FARs that {model.training} gives. "
            f"In {livetime}, it has {'; '.join(found)}. Check that the campaign is of the release's own searches. To "
            f"use the default models:\n  {revision.curate_command()}"
        )
