"""Explaining a revision's candidates, for `explain` and for the site alike."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.judging import judged
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.segments import load_observing
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import records_by_index
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS, Thresholds
from gwcatdb.models.explanation import Breakdown, Question, silence_excuse
from gwcatdb.models.interface import Model, model_class
from gwcatdb.models.loading import load_loudest
from gwcatdb.models.scoring import giving_p_astro, load_scorer, note_misread_bounds, score_triggers


def load_questions(
    connection: sa.Connection,
    registry: Registry,
    revision: Revision,
    version: ModelVersion,
    combining: ModelVersion | None,
    candidate_ids: Iterable[int],
    *,
    background: Revision | None = None,
    thresholds: Thresholds = USUAL_THRESHOLDS,
) -> list[tuple[Model, Question]]:
    """All that it takes to explain those of the candidates that the version scores, for each fit that they need.

    The slow part, `answer`, can then run in any process. `combining` says how rare such noise is.
    """
    _require_explainable(version)
    if version.gives("combined_p_astro"):
        combining = version
    if not model_class(version.settings.classifier).HAS_BACKGROUND:
        background = None
    for needed in filter(None, [revision, background]):
        if not version.can_score(needed.coverage):
            raise RefusedError(f"{version} {version.why_unfit(needed)}. Name another release or another model.")
    versions = {version.id: version} | ({combining.id: combining} if combining else {})
    whole = load_loudest(connection, revision, (pair for scoring in versions.values() for pair in scoring.inputs))
    loudest, giving = whole[whole["candidate_id"].isin([*candidate_ids])], giving_p_astro(whole)
    candidates = load_candidates(connection, revision)
    scorers = [
        load_scorer(connection, revision, scoring, registry.run(revision, scoring)) for scoring in versions.values()
    ]
    frames = dict(zip(versions, score_triggers(scorers, loudest, giving, candidates), strict=True))
    combined = frames[combining.id] if combining else None
    by_candidate = {} if combined is None else records_by_index(combined)
    background_loudest = None
    if background:
        background_loudest = load_loudest(connection, background, version.inputs)
        note_misread_bounds(version, background_loudest)
    scores = judged(frames[version.id], version, loudest, giving, thresholds, combined)
    observing, asked = load_observing(connection, registry, revision), []
    for fit, triggers in scorers[0].by_fit(loudest, candidates):
        own = scores[scores.index.isin(triggers["candidate_id"])]
        ids, narrowed = own.index.tolist(), replace(version, inputs=fit.inputs)
        question = Question(
            revision=revision,
            version=narrowed,
            loudest=triggers,
            scores=own,
            event_ids=candidates["event_id"].loc[ids].to_numpy(),
            combined=[by_candidate.get(candidate_id, {}) for candidate_id in ids],
            excuses=_excuses(narrowed, triggers, observing, ids),
            threshold=thresholds.confidence,
            background=background,
            background_loudest=background_loudest,
            searches_off=version.searches_off(narrowed.pipelines),
        )
        asked.append((fit, question))
    return asked


def answer(asked: tuple[Model, Question]) -> Breakdown:
    model, question = asked
    return replace(model.explain(question), searches_off=question.searches_off)


def _require_explainable(version: ModelVersion) -> None:
    if not version.outputs:
        version.require_confidence()
    version.require_model()
    if not version.can_explain:
        kind = version.settings.kind.printed
        raise RefusedError(f"{version} is a {kind} model, which cannot explain its scores. Give another model.")


def _excuses(version: ModelVersion, loudest: pd.DataFrame, observing: pd.Series, candidate_ids: list[int]) -> list[str]:
    """A pipeline whose trigger is too weak to count was not silent: it could report, and did."""
    reported = set(zip(loudest["candidate_id"], loudest["pipeline"], strict=True))
    known, pipelines = observing.dropna().to_dict(), version.pipelines
    return [
        silence_excuse(known.get(candidate), [name for name in pipelines if (candidate, name) not in reported])
        for candidate in candidate_ids
    ]
