"""What the stored scores say: the candidates on which confidence and p_astro disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES, printed_pipeline
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.reporting.options import ReportOptions
from gwcatdb.stats.features import max_p_astro

#: A report's lists, with their titles. A flagged candidate is up-ranked from far outside the training data.
LISTS = {"up-ranked": "Up-ranked", "down-ranked": "Down-ranked", "flagged": "Flagged"}
_TRIGGER_COLUMNS = ("pipeline", "p_astro", "p_astro_bound", "far_hz", "far_bound", "chirp_mass")


@dataclass(frozen=True)
class Claim:
    """One pipeline's p_astro for a candidate. `bound` is "<", ">" or None."""

    pipeline: str
    p_astro: float
    bound: str | None
    chirp_mass: float | None


@dataclass(frozen=True)
class Cell:
    """One model's score of a candidate. It is unsteady where its interval holds the threshold."""

    confidence: float | None = None
    confidence_low: float | None = None
    confidence_high: float | None = None
    outlier_reason: str | None = None
    is_unsteady: bool = False
    verdict: str | None = None


@dataclass(frozen=True)
class Row:
    """A candidate in a report.

    `best` is its highest p_astro, and `outside` the searches outside the models that reach the threshold. In a
    list, the models meant are those that put it there, which `voters` marks.
    """

    candidate_id: int
    event: str
    event_id: int
    gps_time: float
    observing_run: str | None
    label: int | None
    revision: Revision
    best: Claim | None
    outside: tuple[Claim, ...]
    cells: tuple[Cell, ...]
    voters: tuple[bool, ...]

    @property
    def flag(self) -> str | None:
        """Why it lies outside the training data of the models that voted."""
        reasons = (cell.outlier_reason for cell, voted in zip(self.cells, self.voters, strict=True) if voted)
        return "; ".join(dict.fromkeys(filter(None, reasons))) or None


class Findings:
    """One revision under a report's models.

    `scores` has a frame for each run, with each candidate's `verdict` and the `pipelines` that saw it. `unscored`
    names the candidates without a score whose p_astro reaches the threshold.
    """

    def __init__(self, connection: sa.Connection, runs: Sequence[ScoreRun], options: ReportOptions) -> None:
        self.runs = tuple(runs)
        self.revision = runs[0].revision
        self.candidates = load_named_candidates(connection, self.revision)
        self.triggers = load_triggers(connection, self.revision, _TRIGGER_COLUMNS, loudest_only=True)
        self._options = options
        self.scores = tuple(self._with_verdicts(load_scores(connection, run), run) for run in runs)

        votes = {
            verdict: self._by_run([frame["verdict"] == verdict for frame in self.scores]) for verdict in ("up", "down")
        }
        # The paper's recipe has no flags of its own, so its table keeps those rows.
        is_moved = self._by_run(
            [
                frame["outlier_reason"].notna() & (run.version.settings.recipe != "paper")
                for run, frame in zip(runs, self.scores, strict=True)
            ]
        )
        stays = (votes["up"] & ~is_moved).any(axis=1)
        self.lists = {
            "up-ranked": self.rows(votes["up"][stays]),
            "down-ranked": self.rows(votes["down"][votes["down"].any(axis=1)]),
            "flagged": self.rows(votes["up"][votes["up"].any(axis=1) & ~stays]),
        }
        has_score = self._by_run([frame["probability"].notna() for frame in self.scores])
        self.is_scored = has_score.any(axis=1)
        has_verdict = self._by_run([frame["verdict"].notna() for frame in self.scores]).any(axis=1)
        self.n_without_verdict = int((self.is_scored & ~has_verdict).sum())
        is_significant = (self.triggers["p_astro"] >= options.p_astro_threshold) & (
            self.triggers["p_astro_bound"] != "<"
        )
        named = ~self.is_scored & self.candidates.index.isin(self.triggers["candidate_id"][is_significant])
        self.unscored = self.rows(has_score[named])

    @property
    def n_scored(self) -> int:
        return int(self.is_scored.sum())

    @property
    def n_unscored(self) -> int:
        return self.revision.n_candidates - self.n_scored

    def rows_under_every_model(self, candidate_ids: pd.Index) -> list[Row]:
        return self.rows(pd.DataFrame(True, index=candidate_ids, columns=range(len(self.runs))))

    def rows(self, votes: pd.DataFrame) -> list[Row]:
        """A row for each candidate id in `votes`, which has a column for each run."""
        cell_fields = list(Cell.__annotations__)
        cells = [_records(frame.loc[frame.index.intersection(votes.index), cell_fields]) for frame in self.scores]
        facts, claims = _records(self.candidates.loc[votes.index]), self._claims(votes.index)
        rows = []
        for candidate_id, *voters in votes.itertuples():
            ours = {
                name for run, voted in zip(self.runs, voters, strict=True) if voted for name in run.version.pipelines
            }
            ranked = claims.get(candidate_id, [])
            inside = [claim for claim in ranked if claim.pipeline in ours]
            outside = [
                claim
                for claim in ranked
                if claim not in inside and claim.p_astro >= self._options.p_astro_threshold and claim.bound != "<"
            ]
            rows.append(
                Row(
                    candidate_id=candidate_id,
                    **facts[candidate_id],
                    revision=self.revision,
                    best=next(iter(inside if self.is_in_any_run(candidate_id) else ranked), None),
                    outside=tuple(outside),
                    cells=tuple(Cell(**each.get(candidate_id, {})) for each in cells),
                    voters=tuple(voters),
                )
            )
        return rows

    def is_in_any_run(self, candidate_id: int) -> bool:
        return any(candidate_id in frame.index for frame in self.scores)

    def _by_run(self, masks: Sequence[pd.Series]) -> pd.DataFrame:
        filled = [mask.reindex(self.candidates.index, fill_value=False) for mask in masks]
        return pd.concat(filled, axis=1, ignore_index=True)

    def _with_verdicts(self, scores: pd.DataFrame, run: ScoreRun) -> pd.DataFrame:
        threshold, p_astro_threshold = self._options.threshold, self._options.p_astro_threshold
        ours = self.triggers[self.triggers["pipeline"].isin(run.version.pipelines)]
        # Whether a bound or a gap settles the matter depends on the threshold.
        p_astro = max_p_astro(ours, scores.index.get_indexer(pd.Index(ours["candidate_id"])), p_astro_threshold)
        is_confident, is_astro = scores["confidence"] >= threshold, p_astro >= p_astro_threshold
        verdict = pd.Series(np.select([is_confident == is_astro, is_confident], ["agree", "up"], "down"), scores.index)
        return scores.assign(
            max_p_astro=p_astro,
            verdict=verdict.mask(np.isnan(p_astro)),
            is_unsteady=(scores["confidence_low"] < threshold) & (scores["confidence_high"] >= threshold),
            pipelines=seen_by(ours),
        )

    def _claims(self, candidate_ids: pd.Index) -> dict[int, list[Claim]]:
        """Each candidate's p_astro figures from the highest down. A tie goes to the lowest FAR."""
        chosen = self.triggers[self.triggers["candidate_id"].isin(candidate_ids)].dropna(subset="p_astro")
        chosen = chosen.assign(
            chirp_mass=chosen["chirp_mass"].mask(chosen["pipeline"].isin(UNMODELLED_PIPELINES)),
            is_below=chosen["p_astro_bound"] == "<",
        )
        ranked = chosen.sort_values(["p_astro", "is_below", "far_hz", "pipeline"], ascending=[False, True, True, True])
        claims: dict[int, list[Claim]] = {}
        for each in _records(ranked).values():
            claim = Claim(each["pipeline"], each["p_astro"], each["p_astro_bound"], each["chirp_mass"])
            claims.setdefault(each["candidate_id"], []).append(claim)
        return claims


def seen_by(triggers: pd.DataFrame) -> pd.Series:
    """By candidate id, the pipelines among these loudest triggers, as "GstLAL + MBTA"."""
    codes, pipelines = triggers["pipeline"].factorize(sort=True)
    patterns = pd.Series(1 << codes, triggers["candidate_id"].to_numpy()).groupby(level=0).sum()
    names = [printed_pipeline(str(pipeline)) for pipeline in pipelines]
    return patterns.map(
        {bits: " + ".join(name for bit, name in enumerate(names) if bits >> bit & 1) for bits in patterns.unique()}
    )


def _records(frame: pd.DataFrame) -> dict[Any, dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("index")
