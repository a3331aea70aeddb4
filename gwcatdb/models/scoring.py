"""A version's scores of many candidates, as a frame indexed by candidate id: computed, or stored, and judged."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.arrays import Integers
from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_candidates
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.best import bounds, max_p_astro
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Rows, grouped
from gwcatdb.domain.settings import LOWER_BOUND_RULE
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.domain.verdicts import is_secure, list_of, verdict
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.combined.scores import Combination
from gwcatdb.models.features import build_features, columns_needed, is_evidence
from gwcatdb.models.loading import load_combiner, load_loudest, load_predictor
from gwcatdb.models.supplied.calibrator import Calibrator

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Supplied:
    """A classifier that runs elsewhere, with the log-odds that it gave to one revision, by candidate id."""

    calibrator: Calibrator
    log_odds: pd.Series

    @property
    def inputs(self) -> Sequence[Pair]:
        return self.calibrator.inputs

    def scores(self, loudest: pd.DataFrame, keys: Integers | None) -> pd.DataFrame:
        features = build_features(loudest, self.inputs, self.calibrator.settings.rules)
        return self.calibrator.scores(features.matrix, keys, self.log_odds.reindex(features.candidate_ids).to_numpy())


Scorer = Predictor | Combination | Supplied


class ComputedRun(NamedTuple):
    """A score run that is not stored yet."""

    scores: pd.DataFrame
    rates: tuple[SignalRate, ...]
    scores_file: str | None = None
    scores_sha256: str | None = None


def giving_p_astro(loudest: pd.DataFrame) -> set[str]:
    """The pipelines that give a p_astro for any of these triggers."""
    return set(loudest["pipeline"][loudest["p_astro"].notna()].unique())


def note_misread_bounds(version: ModelVersion, loudest: pd.DataFrame) -> bool:
    """Say so, and return true, if a version with the earliest rules takes one of these FARs for a value."""
    if LOWER_BOUND_RULE in version.settings.rules or is_evidence(read_by(loudest, version.pipelines)).all():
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
    triggers = read_by(loudest[["candidate_id", *columns_needed(())]], pipelines)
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
    scorers: Sequence[Scorer], loudest: pd.DataFrame, giving: Collection[str], candidates: pd.DataFrame | None
) -> list[pd.DataFrame]:
    """The rows of a score run for each scorer.

    `candidates` is by id, with `event_id` and `gps_time`. Classifiers do without it where none was trained on.
    """
    best_of = cache(lambda pipelines: best_figures(loudest, pipelines, giving))
    read, frames = {}, []
    for scorer in scorers:
        best = best_of(pipelines_of(scorer.inputs))
        keys = None if candidates is None else candidates["event_id"].loc[best.index].to_numpy()
        if isinstance(scorer, Supplied):
            scores = scorer.scores(loudest, keys)
        elif isinstance(scorer, Combination):
            assert candidates is not None
            scores = scorer.scores(loudest, candidates["gps_time"])
        else:
            if (key := (scorer.inputs, scorer.settings.rules)) not in read:
                read[key] = scorer.features(loudest).matrix
            scores = scorer.scores(read[key], keys)
        frames.append(
            pd.concat([scores.set_axis(best.index), best[["max_p_astro", "min_far_hz", "n_pipelines"]]], axis=1)
        )
    return frames


def load_scorer(connection: sa.Connection, revision: Revision, version: ModelVersion, run: ScoreRun | None) -> Scorer:
    """What scores some of a revision's candidates. `combined` takes the rates of its stored run, if it has one."""
    if not version.settings.is_combined:
        return load_predictor(connection, version)
    if run:
        return Combination(load_combiner(connection, version), run.rates, _is_own_mock(revision, version))
    loudest, candidates = load_loudest(connection, revision, version.inputs), load_candidates(connection, revision)
    return _new_combination(connection, revision, version, loudest, candidates)


def _new_combination(
    connection: sa.Connection,
    revision: Revision,
    version: ModelVersion,
    loudest: pd.DataFrame,
    candidates: pd.DataFrame,
) -> Combination:
    fitted = Combination.fitted(load_combiner(connection, version), loudest, candidates)
    return replace(fitted, is_own_mock=_is_own_mock(revision, version))


def _is_own_mock(revision: Revision, version: ModelVersion) -> bool:
    """A mock's events are its own, so no other release can hold a training candidate."""
    return version.training.release_id == revision.release_id


def compute_scores(database: Database, revision: Revision, versions: Sequence[ModelVersion]) -> list[ComputedRun]:
    """Each version's scores of a whole revision."""
    for version in versions:
        version.require_model(revision)
    log.info("Scoring %s with %s", revision, listed(versions))
    with database.reading() as connection:
        loudest = load_loudest(connection, revision, (pair for version in versions for pair in version.inputs))
        are_needed = any(each.settings.is_combined or _is_own_mock(revision, each) for each in versions)
        candidates = load_candidates(connection, revision) if are_needed else None
        scorers: list[Scorer] = [
            _new_combination(connection, revision, each, loudest, candidates)
            if each.settings.is_combined and candidates is not None
            else load_predictor(connection, each)
            for each in versions
        ]
    for version in versions:
        note_misread_bounds(version, loudest)
    frames = score_triggers(scorers, loudest, giving_p_astro(loudest), candidates)
    return [ComputedRun(frame, getattr(each, "rates", ())) for frame, each in zip(frames, scorers, strict=True)]


def judged(
    scores: pd.DataFrame,
    version: ModelVersion,
    loudest: pd.DataFrame,
    giving: Collection[str],
    threshold: float = CONFIDENCE_THRESHOLD,
    p_astro_threshold: float = P_ASTRO_THRESHOLD,
    *,
    combined: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The scores with `best_figures`, and with the `verdict` and the `list` that this version gives each.

    `combined` has the revision's scores from that model, which say what is secure.
    """
    note_misread_bounds(version, loudest)
    best = best_figures(loudest, version.pipelines, giving, p_astro_threshold)
    scores = scores.assign(confidence=scores.get("confidence", np.nan), **{name: best[name] for name in best.columns})
    figures = zip(scores["max_p_astro"].tolist(), scores["confidence"].tolist(), strict=True)
    verdicts = [verdict(p_astro, confidence, threshold, p_astro_threshold) for p_astro, confidence in figures]
    secure = [] if combined is None else combined.index[is_secure(combined["combined_p_astro"])]
    marks = scores["outlier_reason"].notna().tolist(), scores.index.isin(secure).tolist()
    lists = [list_of(version, *each) for each in zip(verdicts, *marks, strict=True)]
    return scores.assign(verdict=pd.array(verdicts, dtype="str"), list=pd.array(lists, dtype="str"))


def judged_scores(
    database: Database, registry: Registry, revision: Revision, versions: Sequence[ModelVersion]
) -> list[pd.DataFrame]:
    """Each version's stored scores, or else those that it would give, at the usual thresholds."""
    combining = registry.combined_version(revision)
    wanted = list({each.id: each for each in (*versions, combining) if each}.values())
    with database.reading() as connection:
        loudest = load_loudest(connection, revision)
        scores = {each.id: load_scores(connection, run) for each in wanted if (run := registry.run(revision, each))}
    if unscored := [each for each in wanted if each.id not in scores]:
        computed = compute_scores(database, revision, unscored)
        scores |= {version.id: each.scores for version, each in zip(unscored, computed, strict=True)}
    giving, combined = giving_p_astro(loudest), scores[combining.id] if combining else None
    return [judged(scores[each.id], each, loudest, giving, combined=combined) for each in versions]
