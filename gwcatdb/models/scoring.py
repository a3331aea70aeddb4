"""A version's scores of many candidates, as a frame indexed by candidate id: computed, or stored, and judged."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_candidates
from gwcatdb.domain.best import bounds, max_p_astro
from gwcatdb.domain.coverage import Gap, pipelines_of
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.prose import listed
from gwcatdb.domain.rates import SignalRate
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun, Training
from gwcatdb.domain.rows import Rows, grouped
from gwcatdb.domain.runs import nearest_run
from gwcatdb.domain.settings import HONEST_FAR_RULE, LOWER_BOUND_RULE
from gwcatdb.domain.thresholds import P_ASTRO_THRESHOLD
from gwcatdb.models.features import Triggers, columns_needed, is_evidence
from gwcatdb.models.interface import Context, Model, RunState
from gwcatdb.models.loading import load_loudest, load_model
from gwcatdb.models.refusals import require_scorable
from gwcatdb.models.spans import by_fit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scorer:
    """A model with the state of one run, which can score any of that revision's candidates."""

    model: Model
    state: RunState
    is_training_mock: bool = False
    gaps: tuple[Gap, ...] = ()

    @classmethod
    def of(cls, model: Model, state: RunState, revision: Revision, version: Training) -> "Scorer":
        # A mock's events are its own, so no other release can hold a training candidate.
        is_training_mock = version.training.release_id == revision.release_id
        return cls(model, state, is_training_mock, version.settings.heeded_gaps(revision.coverage.gaps))

    def prepared(self, loudest: pd.DataFrame, candidates: pd.DataFrame, livetime_s: float | None) -> "Scorer":
        """The scorer with the state that these triggers give."""
        context = Context(candidates, self.is_training_mock, self.gaps)
        return replace(self, state=self.model.prepare(Triggers(loudest), context, livetime_s))

    def by_fit(self, loudest: pd.DataFrame, candidates: pd.DataFrame) -> list[tuple[Model, pd.DataFrame]]:
        """Each of the model's fits that these triggers need, with the triggers of its own candidates."""
        return list(by_fit(self.model, self.gaps, loudest, candidates["gps_time"]))

    def scores(self, triggers: Triggers, candidates: pd.DataFrame) -> pd.DataFrame:
        context = Context(candidates, self.is_training_mock, self.gaps)
        if not self.gaps:
            return self.model.score(triggers, context, self.state)
        fits = self.by_fit(triggers.loudest, candidates)
        return pd.concat(fit.score(Triggers(own), context, self.state) for fit, own in fits).sort_index()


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
    maxima = [max_p_astro(own, giving, threshold) for own in records.values()]
    best.loc[list(records), "max_p_astro"] = np.array(maxima, dtype=np.float64)
    signs = pd.DataFrame(
        list(map(bounds, records.values())), list(records), ["p_astro_bound", "far_bound"], dtype="str"
    )
    return best.assign(**{name: signs[name] for name in signs.columns}).rename_axis(None)


def score_triggers(
    scorers: Sequence[Scorer], loudest: pd.DataFrame, giving: Collection[str], candidates: pd.DataFrame
) -> list[pd.DataFrame]:
    """The rows of a score run for each scorer. `candidates` is by id, with `event_id` and `gps_time`."""
    best_of = cache(lambda pipelines: best_figures(loudest, pipelines, giving))
    triggers, frames = Triggers(loudest), []
    for scorer in scorers:
        scores, best = scorer.scores(triggers, candidates), best_of(pipelines_of(scorer.model.inputs))
        if not scores.index.equals(best.index):
            raise ValueError("The model has not scored exactly the candidates that it reads, in order of id")
        frames.append(pd.concat([scores, best[["max_p_astro", "min_far_hz", "n_pipelines"]]], axis=1))
    return frames


def load_scorer(connection: sa.Connection, revision: Revision, version: ModelVersion, run: ScoreRun | None) -> Scorer:
    """What scores any triggers as if they were this revision's, with the state of its stored run if it has one.

    A model that runs elsewhere is refused.
    """
    version.require_model()
    model = load_model(connection, version)
    if run:
        return Scorer.of(model, RunState(run.rates), revision, version)
    require_scorable(connection, revision, [version.settings])
    loudest, candidates = load_loudest(connection, revision, version.inputs), load_candidates(connection, revision)
    return _prepared(model, revision, version, loudest, candidates)


def _prepared(
    model: Model, revision: Revision, version: ModelVersion, loudest: pd.DataFrame, candidates: pd.DataFrame
) -> Scorer:
    livetime_s = revision.livetime_s if HONEST_FAR_RULE in version.settings.rules else None
    return Scorer.of(model, RunState(), revision, version).prepared(loudest, candidates, livetime_s)


def _note_unheeded_gaps(revision: Revision, versions: Sequence[ModelVersion]) -> None:
    gaps = revision.coverage.gaps
    unheeding = [
        version
        for version in versions
        if any(gap.pipeline in version.pipelines and gap not in version.settings.heeded_gaps(gaps) for gap in gaps)
    ]
    if unheeding:
        log.warning(
            "Under %s, a search that was not running counts as one that found nothing. It does not under a new version "
            "of the default recipe.",
            listed(unheeding),
        )


def compute_scores(
    database: Database, revision: Revision, versions: Sequence[ModelVersion], *, are_fars_checked: bool = False
) -> list[ComputedRun]:
    """Each version's scores of a whole revision. The check of its FARs reads every trigger, so it is made only once."""
    for version in versions:
        version.require_model(revision)
    log.info("Scoring %s with %s", revision, listed(versions))
    with database.reading() as connection:
        if not are_fars_checked:
            require_scorable(connection, revision, (version.settings for version in versions))
        loudest = load_loudest(connection, revision, (pair for version in versions for pair in version.inputs))
        candidates = load_candidates(connection, revision)
        models = [load_model(connection, version) for version in versions]
    _note_unheeded_gaps(revision, versions)
    scorers = []
    for model, version in zip(models, versions, strict=True):
        note_misread_bounds(version, loudest)
        scorers.append(_prepared(model, revision, version, loudest, candidates))
    frames = score_triggers(scorers, loudest, giving_p_astro(loudest), candidates)
    return [ComputedRun(frame, scorer.state.rates) for frame, scorer in zip(frames, scorers, strict=True)]


def scores_for_livetime(
    connection: sa.Connection,
    run: ScoreRun,
    loudest: pd.DataFrame,
    candidates: pd.DataFrame,
    livetime_s: float,
    by_run_s: Mapping[str, float],
) -> tuple[pd.DataFrame, tuple[SignalRate, ...]]:
    """What the model of a stored run gives, by candidate id, at the rates of signals for this live time; and those.

    `candidates` is as for `Context`. Where `by_run_s` has the live time of any observing run, each run is fitted
    alone, and one that has none there keeps the rate of its span.
    """
    stored = load_scorer(connection, run.revision, run.version, run)
    if by_run_s:
        rates: tuple[SignalRate, ...] = ()
        for name, own in loudest.groupby(loudest["candidate_id"].map(candidates["gps_time"].map(nearest_run))):
            rates += stored.prepared(own, candidates, by_run_s.get(str(name))).state.rates
    else:
        rates = stored.prepared(loudest, candidates, livetime_s).state.rates
    return replace(stored, state=RunState(rates)).scores(Triggers(loudest), candidates), rates
