"""A release beside a mock, span by span: candidates are compared only with the searches that ran at their time."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from gwcatdb.analysis.drift.checks import DriftTests
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ScoreRun
from gwcatdb.ingest.segments.livetime import Livetime
from gwcatdb.models.interface import Model
from gwcatdb.models.loading import common_far_cut_hz, stored_log_odds
from gwcatdb.models.spans import fit_for


def comparisons(
    run: ScoreRun, model: Model, loudest: pd.DataFrame, scores: pd.DataFrame, livetime: Livetime, mock_span_s: float
) -> Iterator[tuple[str, DriftTests]]:
    """One for each set of searches that the model scored by, with words for it. `loudest` has a column `time`."""
    version, coverage = run.version, run.revision.coverage
    periods: dict[tuple[str, ...], list[tuple[float, float]]] = {}
    for span in replace(coverage, gaps=version.settings.heeded_gaps(coverage.gaps)).spans:
        if searches := tuple(search for search in version.pipelines if search in span.searches):
            periods.setdefault(searches, []).append((span.gps_start, span.gps_end))
    for searches, own_periods in periods.items():
        own = pd.concat(loudest[loudest["time"].between(*period, inclusive="left")] for period in own_periods)
        if own.empty or not (predictor := fit_for(model, searches).mock_scorer()):
            continue
        features = predictor.features(own)
        absent = [printed_pipeline(search) for search in version.pipelines if search not in searches]
        tests = DriftTests(
            predictor,
            features.matrix,
            stored_log_odds(scores.loc[features.candidate_ids]),
            far_cut_hz=common_far_cut_hz(run),
            livetime_s=livetime.range_s(own_periods),
            mock_span_s=mock_span_s,
        )
        yield f"without {listed(absent)}" if absent else "", tests
