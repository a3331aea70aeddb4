"""What the stored scores say: the candidates on which confidence and p_astro disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES, printed_pipeline
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD

DIRECTIONS = ("up", "down")
_TRIGGER_COLUMNS = ("pipeline", "p_astro", "p_astro_bound", "far_hz", "chirp_mass")


@dataclass(frozen=True)
class Claim:
    """One pipeline's p_astro for a candidate. `bound` is "<", ">" or empty."""

    pipeline: str
    p_astro: float
    bound: str
    chirp_mass: float | None


@dataclass(frozen=True)
class Cell:
    """One model's confidence, None if it has not scored the candidate, and whether it disagrees."""

    confidence: float | None
    disagrees: bool


@dataclass(frozen=True)
class Row:
    """A listed candidate. `best` is the highest p_astro; `outside` are other searches above the threshold."""

    event: str
    event_id: int
    gps_time: float
    observing_run: str | None
    label: int | None
    revision: Revision
    best: Claim
    outside: tuple[Claim, ...]
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class Findings:
    """One revision under a report's models.

    `scores` has a frame for each run, with the `pipelines` that saw each candidate. `unscored` names those
    candidates without a score whose p_astro reaches the threshold.
    """

    revision: Revision
    runs: tuple[ScoreRun, ...]
    scores: tuple[pd.DataFrame, ...]
    observing_runs: frozenset[str]
    ranked: dict[str, list[Row]]
    unscored: list[Row]
    n_scored: int
    n_without_p_astro: int

    @property
    def n_unscored(self) -> int:
        return self.revision.n_candidates - self.n_scored


def load_findings(connection: sa.Connection, runs: Sequence[ScoreRun]) -> Findings:
    """Read the runs of one revision, and list the candidates on which any of them disagrees with p_astro."""
    revision = runs[0].revision
    candidates = load_named_candidates(connection, revision)
    triggers = load_triggers(connection, revision, _TRIGGER_COLUMNS, loudest_only=True)
    scores = tuple(load_scores(connection, run).assign(pipelines=_seen_by(triggers, run)) for run in runs)
    claims = _Claims(triggers)
    details = candidates.astype(object).where(candidates.notna(), None)

    def row(candidate_id: int, voters: Sequence[bool]) -> Row:
        facts: dict[Any, Any] = details.loc[candidate_id].to_dict()
        pipelines = {name for run, votes in zip(runs, voters, strict=True) if votes for name in run.version.pipelines}
        ranked = claims.of(candidate_id)
        inside = [claim for claim in ranked if claim.pipeline in pipelines]
        outside = [claim for claim in ranked if claim not in inside and claim.p_astro >= P_ASTRO_THRESHOLD]
        confidences = (frame["confidence"].get(candidate_id) for frame in scores)
        return Row(
            **facts,
            revision=revision,
            best=(inside or outside)[0],
            outside=tuple(outside),
            cells=tuple(map(Cell, confidences, voters)),
        )

    ranked = {}
    for direction in DIRECTIONS:
        votes = pd.concat(
            [_disagrees(frame, direction).reindex(candidates.index, fill_value=False) for frame in scores],
            axis=1,
        )
        listed = votes[votes.any(axis=1)]
        ranked[direction] = [row(candidate_id, voters) for candidate_id, *voters in listed.itertuples()]

    best_p_astro = pd.concat([frame["max_p_astro"] for frame in scores]).groupby(level=0).max()
    significant = triggers.loc[triggers["p_astro"] >= P_ASTRO_THRESHOLD, "candidate_id"]
    return Findings(
        revision=revision,
        runs=tuple(runs),
        scores=scores,
        observing_runs=frozenset(candidates["observing_run"].dropna()),
        ranked=ranked,
        unscored=[row(each, [False] * len(runs)) for each in sorted(set(significant) - set(best_p_astro.index))],
        n_scored=len(best_p_astro),
        n_without_p_astro=int(best_p_astro.isna().sum()),
    )


def _disagrees(scores: pd.DataFrame, direction: str) -> pd.Series:
    is_confident = scores["confidence"] >= CONFIDENCE_THRESHOLD
    if direction == "up":
        return is_confident & (scores["max_p_astro"] < P_ASTRO_THRESHOLD)
    return ~is_confident & (scores["max_p_astro"] >= P_ASTRO_THRESHOLD)


def _seen_by(triggers: pd.DataFrame, run: ScoreRun) -> pd.Series:
    pipelines = run.version.pipelines
    bits = triggers["pipeline"].map({name: 1 << bit for bit, name in enumerate(pipelines)}).dropna()
    patterns = bits.astype("int64").groupby(triggers["candidate_id"]).sum()
    return patterns.map(
        {
            pattern: " + ".join(printed_pipeline(name) for bit, name in enumerate(pipelines) if pattern >> bit & 1)
            for pattern in patterns.unique()
        }
    )


class _Claims:
    """Each candidate's p_astro figures from the highest down. A tie goes to the lowest FAR."""

    def __init__(self, triggers: pd.DataFrame) -> None:
        order = ["candidate_id", "p_astro", "far_hz", "pipeline"]
        ranked = triggers.dropna(subset="p_astro").sort_values(order, ascending=[True, False, True, True])
        self._candidate_ids = ranked["candidate_id"].to_numpy()
        chirp_mass = ranked["chirp_mass"].mask(ranked["pipeline"].isin(UNMODELLED_PIPELINES))
        self._fields = (
            ranked[["pipeline", "p_astro"]]
            .assign(
                bound=ranked["p_astro_bound"].fillna(""),
                chirp_mass=chirp_mass.astype(object).where(chirp_mass.notna(), None),
            )
            .to_numpy()
        )

    def of(self, candidate_id: int) -> list[Claim]:
        start, end = self._candidate_ids.searchsorted([candidate_id, candidate_id + 1])
        return [Claim(*fields) for fields in self._fields[start:end]]
