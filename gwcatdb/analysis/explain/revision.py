"""Explaining a revision's candidates, for `explain` and for the site alike."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.arrays import Integers
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.segments import load_observing
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import records_by_index
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.models.classifiers.explanation import Explanations, borderline_signals
from gwcatdb.models.classifiers.shapley import attribute
from gwcatdb.models.combined.explanation import CombinedExplanations
from gwcatdb.models.combined.sightings import Sightings
from gwcatdb.models.cut_and_caps import has_trigger
from gwcatdb.models.explanation import Breakdown, silence_excuse
from gwcatdb.models.loading import load_combiner, load_loudest, load_predictor
from gwcatdb.models.scoring import giving_p_astro, judged, load_scorer, note_misread_bounds, score_triggers


def explain_revision(
    connection: sa.Connection,
    registry: Registry,
    revision: Revision,
    version: ModelVersion,
    combining: ModelVersion | None,
    candidate_ids: Iterable[int],
    *,
    background: Revision | None = None,
    thresholds: tuple[float, float] = (CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD),
) -> Breakdown:
    """Explain those of the candidates that the version scores. `combining` says how rare such noise is."""
    if version.settings.is_combined:
        combining, background = version, None
    else:
        version.require_confidence()
    for each in filter(None, [revision, background]):
        if not version.can_score(each.coverage):
            raise RefusedError(f"{version} {version.why_unfit(each)}. Name another release or another model.")
    whole = load_loudest(connection, revision, [*version.inputs, *(combining.inputs if combining else ())])
    loudest, giving = whole[whole["candidate_id"].isin([*candidate_ids])], giving_p_astro(whole)
    candidates, combined = load_candidates(connection, revision), None
    if combining:
        scorer = load_scorer(connection, revision, combining, registry.run(revision, combining))
        [combined] = score_triggers([scorer], loudest, giving, candidates)
    by_candidate = {} if combined is None else records_by_index(combined)
    observing = load_observing(connection, registry, revision)
    if version.settings.is_combined:
        model, seen = load_combiner(connection, version), Sightings.of(loudest, version.inputs)
        excuses = _excuses(version, loudest, observing, seen.candidate_ids)
        return CombinedExplanations.of(revision, version, model, seen, list(by_candidate.values()), excuses)

    predictor = load_predictor(connection, version)
    if background:
        note_misread_bounds(version, others := load_loudest(connection, background, version.inputs))
    reference = predictor.features(others).matrix if background else borderline_signals(predictor, thresholds[0])
    if not has_trigger(predictor.preparation.cut(reference)).any():
        raise RefusedError(
            f"{background or version} has no candidate that {version} ranks, to serve as a background. "
            "Give --background another release."
        )
    features = predictor.features(loudest)
    ids, matrix = features.candidate_ids, features.matrix
    found = attribute(predictor, matrix, candidates["event_id"].reindex(ids).to_numpy(), reference)
    [scores] = score_triggers([predictor], loudest, giving, candidates)
    scores = judged(scores, version, loudest, giving, *thresholds, combined=combined)
    far_column = predictor.preparation.far_column
    is_absent = predictor.preparation.cut(matrix)[:, far_column] == 0
    return Explanations(
        revision=revision,
        version=version,
        candidate_ids=ids,
        contributions=found.contributions,
        baselines=found.baselines,
        log_odds=found.log_odds,
        combined=[by_candidate.get(each, {}) for each in ids.tolist()],
        excuses=_excuses(version, loudest, observing, ids),
        background=background,
        values=np.where(is_absent, np.nan, matrix),
        is_beyond_cut=is_absent & (matrix[:, far_column] != 0),
        is_set_aside=features.is_set_aside,
        is_seen_outside=np.isin(ids, loudest["candidate_id"][~loudest["pipeline"].isin(version.pipelines)]),
        confidences=scores["confidence"].to_numpy(),
        standings=[None if pd.isna(each) else each for each in scores["list"].fillna(scores["verdict"])],
        threshold=thresholds[0],
    )


def _excuses(version: ModelVersion, loudest: pd.DataFrame, observing: pd.Series, candidate_ids: Integers) -> list[str]:
    """A pipeline whose trigger is too weak to count was not silent: it could report, and did."""
    reported = set(zip(loudest["candidate_id"], loudest["pipeline"], strict=True))
    known, pipelines = observing.dropna().to_dict(), version.pipelines
    return [
        silence_excuse(known.get(each), [name for name in pipelines if (each, name) not in reported])
        for each in candidate_ids.tolist()
    ]
