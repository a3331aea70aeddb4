"""A version's scores of many candidates, as a frame indexed by candidate id: computed, or stored, and judged."""

import logging
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.coverage import pipelines_of
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows, grouped
from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, LOWER_BOUND_RULE, P_ASTRO_THRESHOLD
from gwcatdb.results.arrays import load_loudest, load_predictor
from gwcatdb.results.best import bounds, max_p_astro
from gwcatdb.results.verdicts import list_of, verdict
from gwcatdb.stats.features import columns_needed, is_evidence
from gwcatdb.stats.predictor import Predictor

log = logging.getLogger(__name__)


def giving_p_astro(loudest: pd.DataFrame) -> set[str]:
    """The pipelines that give a p_astro for any of these triggers."""
    return set(loudest["pipeline"][loudest["p_astro"].notna()].unique())


def note_misread_bounds(version: ModelVersion, loudest: pd.DataFrame) -> bool:
    """Say so, and return true, if a version with the earliest rules takes one of these FARs for a value."""
    if (
        LOWER_BOUND_RULE in version.settings.rules
        or is_evidence(loudest[loudest["pipeline"].isin(version.pipelines)]).all()
    ):
        return False
    log.warning(
        "%s reads a FAR that is a lower bound as a value. `curate` or `train` makes a version that does not.", version
    )
    return True


def best_figures(
    loudest: pd.DataFrame, pipelines: Collection[str], giving: Collection[str], threshold: float = P_ASTRO_THRESHOLD
) -> pd.DataFrame:
    """Each candidate's `max_p_astro` and `min_far_hz` over these pipelines, their bounds, and `n_pipelines`.

    `assured_far_hz` is the lowest FAR that is evidence, and is infinite where none is.
    """
    triggers = loudest.loc[loudest["pipeline"].isin(pipelines), ["candidate_id", *columns_needed(())]]
    best = (
        triggers.assign(assured=triggers["far_hz"].where(is_evidence(triggers), np.inf))
        .groupby("candidate_id")
        .agg(
            max_p_astro=("p_astro", "max"),
            min_far_hz=("far_hz", "min"),
            assured_far_hz=("assured", "min"),
            n_pipelines=("far_hz", "size"),
        )
    )
    # Plain numbers need only their maximum. The few candidates with a bound or a gap are looked at one by one.
    is_gap = triggers["p_astro"].isna() & triggers["pipeline"].isin(giving)
    awkward = triggers["candidate_id"][is_gap | triggers["p_astro_bound"].notna() | triggers["far_bound"].notna()]
    records = grouped(Rows.from_frame(triggers[triggers["candidate_id"].isin(awkward)]).records(), "candidate_id")
    maxima = [max_p_astro(each, giving, threshold) for each in records.values()]
    best.loc[list(records), "max_p_astro"] = np.array(maxima, dtype=np.float64)
    signs = pd.DataFrame(
        list(map(bounds, records.values())), list(records), ["p_astro_bound", "far_bound"], dtype="str"
    )
    return best.assign(**{name: signs[name] for name in signs.columns}).rename_axis(None)


def score_triggers(
    predictors: Sequence[Predictor], loudest: pd.DataFrame, giving: Collection[str], event_ids: pd.Series | None
) -> list[pd.DataFrame]:
    """The rows of a score run for each predictor. `event_ids` is by candidate; None says that none was trained on."""
    read, frames = {}, []
    for predictor in predictors:
        if (key := (predictor.inputs, predictor.settings.rules)) not in read:
            read[key] = predictor.features(loudest), best_figures(loudest, pipelines_of(predictor.inputs), giving)
        features, best = read[key]
        scores = predictor.scores(features.matrix, None if event_ids is None else event_ids.loc[best.index].to_numpy())
        frames.append(
            pd.concat([scores.set_axis(best.index), best[["max_p_astro", "min_far_hz", "n_pipelines"]]], axis=1)
        )
    return frames


def compute_scores(database: Database, revision: Revision, versions: Sequence[ModelVersion]) -> list[pd.DataFrame]:
    """Each version's scores of a whole revision."""
    log.info("Scoring %s with %s", revision, listed(versions))
    with database.reading() as connection:
        loudest = load_loudest(connection, revision, (pair for version in versions for pair in version.inputs))
        # A mock's events are its own, so no other release can hold a training candidate.
        is_training_mock = any(version.training.release_id == revision.release_id for version in versions)
        event_ids = load_candidates(connection, revision)["event_id"] if is_training_mock else None
        predictors = [load_predictor(connection, version) for version in versions]
    for version in versions:
        note_misread_bounds(version, loudest)
    return score_triggers(predictors, loudest, giving_p_astro(loudest), event_ids)


def judged(
    scores: pd.DataFrame,
    version: ModelVersion,
    loudest: pd.DataFrame,
    giving: Collection[str],
    threshold: float = CONFIDENCE_THRESHOLD,
    p_astro_threshold: float = P_ASTRO_THRESHOLD,
) -> pd.DataFrame:
    """The scores with `best_figures`, and with the `verdict` and the `list` that this version gives each."""
    note_misread_bounds(version, loudest)
    best = best_figures(loudest, version.pipelines, giving, p_astro_threshold)
    scores = scores.assign(confidence=scores.get("confidence", np.nan), **{name: best[name] for name in best.columns})
    figures = zip(scores["max_p_astro"].tolist(), scores["confidence"].tolist(), strict=True)
    verdicts = [verdict(p_astro, confidence, threshold, p_astro_threshold) for p_astro, confidence in figures]
    lists = [list_of(version, *each) for each in zip(verdicts, scores["outlier_reason"].notna().tolist(), strict=True)]
    return scores.assign(verdict=pd.array(verdicts, dtype="str"), list=pd.array(lists, dtype="str"))


def judged_scores(
    database: Database, registry: Registry, revision: Revision, versions: Sequence[ModelVersion]
) -> list[pd.DataFrame]:
    """Each version's stored scores, or else those that it would give, at the usual thresholds."""
    with database.reading() as connection:
        loudest = load_loudest(connection, revision)
        scores = {each.id: load_scores(connection, run) for each in versions if (run := registry.run(revision, each))}
    if unscored := [each for each in versions if each.id not in scores]:
        scores.update(zip((each.id for each in unscored), compute_scores(database, revision, unscored), strict=True))
    giving = giving_p_astro(loudest)
    return [judged(scores[each.id], each, loudest, giving) for each in versions]
