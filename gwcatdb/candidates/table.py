"""The candidates of one revision on which confidence and p_astro disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.beside import Evidence
from gwcatdb.candidates.search_figures import load_candidate_facts
from gwcatdb.db.revisions import load_triggers
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.best import by_far, by_p_astro, lowest_far, reaches, template_mass
from gwcatdb.domain.detectors import ligo_off
from gwcatdb.domain.frames import read_by
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.quantities import COMBINED_FIGURES
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record, Rows, grouped, records_by_index
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.domain.verdicts import LIST_VERDICTS, is_listed, listed_as, verdict_words
from gwcatdb.models.features import columns_needed
from gwcatdb.models.scoring import giving_p_astro, judged
from gwcatdb.publish.options import ReportOptions


@dataclass(frozen=True)
class Claim:
    """One pipeline's p_astro for a candidate. `bound` is "<", ">" or None."""

    pipeline: str
    p_astro: float
    bound: str | None
    chirp_mass: float | None
    total_mass: float | None


@dataclass(frozen=True)
class Cell:
    """One model's score of a candidate. It is unsteady where its interval holds the threshold.

    `words` is its verdict as it is printed.
    """

    confidence: float | None = None
    confidence_low: float | None = None
    confidence_high: float | None = None
    outlier_reason: str | None = None
    is_unsteady: bool = False
    verdict: str | None = None
    words: str | None = None


@dataclass(frozen=True)
class Row:
    """A candidate in a report.

    `best` is its highest p_astro, and `outside` the searches outside the models that reach the threshold. In a
    list, the models meant are those that put it there, which `voters` marks. `pipelines` and the lowest FAR
    are over every search, and so is `best_of_all`. `combined` has the `COMBINED_FIGURES`, each None without a score.
    `searches` are the stored names of its `pipelines`, from the lowest FAR up. `beside` has what each other
    release says of it.
    """

    candidate_id: int
    event: str
    event_id: int
    gps_time: float
    observing_run: str | None
    observing: str | None
    label: int | None
    superevent_status: str | None
    revision: Revision
    pipelines: str
    searches: tuple[str, ...]
    far_per_year: float | None
    far_bound: str | None
    best: Claim | None
    outside: tuple[Claim, ...]
    cells: tuple[Cell, ...]
    voters: tuple[bool, ...]
    best_of_all: Claim | None
    chirp_mass: float | None
    total_mass: float | None
    combined: Record
    beside: tuple[Record, ...]

    @property
    def has_one_ligo(self) -> bool:
        return ligo_off(self.observing) is not None

    @property
    def flag(self) -> str | None:
        """Why it lies outside the training data of the models that voted."""
        reasons = (cell.outlier_reason for cell, voted in zip(self.cells, self.voters, strict=True) if voted)
        return "; ".join(dict.fromkeys(filter(None, reasons))) or None


class Findings:
    """One revision's candidates under a report's models, with their `lists` by name.

    `scores` has a frame for each run, with each candidate's `verdict` and the `pipelines` that saw it. `unscored` names
    the candidates without a confidence whose p_astro reaches the threshold, and `catalogue` all those whose best or
    combined p_astro does, unless GraceDB has `retracted` them. `combined` has the scores of `combined_run`, and no rows
    without one.
    """

    def __init__(
        self,
        connection: sa.Connection,
        registry: Registry,
        runs: Sequence[ScoreRun],
        combined_run: ScoreRun | None,
        options: ReportOptions,
        beside: Sequence[Evidence] = (),
    ) -> None:
        self.runs, self.combined_run = tuple(runs), combined_run
        self.revision = self.all_runs[0].revision
        self.candidates = load_candidate_facts(connection, registry, self.revision)
        columns = [*columns_needed(()), "chirp_mass", "total_mass"]
        self.triggers = load_triggers(connection, self.revision, columns, loudest_only=True)
        combined = load_scores(connection, combined_run) if combined_run else pd.DataFrame()
        self.combined = combined.reindex(columns=COMBINED_FIGURES)
        self._options, self._beside = options, [each.on(self.candidates, self.revision) for each in beside]
        self.scores = tuple(self._judged(load_scores(connection, run), run) for run in runs)

        verdicts, lists = (self._by_run(column) for column in ("verdict", "list"))
        lists = lists.dropna(how="all")
        self.lists: dict[str, list[Row]] = {}
        for name, side in LIST_VERDICTS.items():
            ids = [row[0] for row in lists.itertuples() if is_listed(name, row[1:], unanimous=options.unanimous)]
            self.lists[name] = self.rows(verdicts.loc[ids] == side)
        has_score = self._by_run("probability").notna()
        self.is_scored = has_score.any(axis=1)
        self.n_scored, self.n_unscored = int(self.is_scored.sum()), int((~self.is_scored).sum())
        self.n_without_verdict = int((self.is_scored & verdicts.isna().all(axis=1)).sum())
        high = self.triggers["candidate_id"][self.triggers["p_astro"] >= options.p_astro_threshold]
        self.unscored = [
            row for row in self.rows(has_score[~self.is_scored & has_score.index.isin(high)]) if row.outside
        ]
        is_high = self.combined["combined_p_astro"] >= options.p_astro_threshold
        is_high &= self.combined["combined_p_astro_bound"] != "<"
        reaching = self.triggers["candidate_id"][high.index][self.triggers["p_astro_bound"][high.index] != "<"]
        self.retracted = self.candidates[self.candidates["superevent_status"].notna()]
        standing = self.candidates.index.difference(self.retracted.index)
        self.catalogue = self.rows_under_every_model(
            standing[standing.isin([*reaching, *self.combined.index[is_high]])]
        )

    @property
    def all_runs(self) -> list[ScoreRun]:
        return [*self.runs, *filter(None, [self.combined_run])]

    @cached_property
    def lists_by_candidate(self) -> dict[int, list[str]]:
        names: dict[int, list[str]] = {}
        for name, rows in self.lists.items():
            for row in rows:
                names.setdefault(row.candidate_id, []).append(name)
        return names

    def listed_as(self, candidate_id: int) -> str | None:
        return next(map(listed_as, self.lists_by_candidate.get(candidate_id, ())), None)

    @cached_property
    def favoured_elsewhere(self) -> set[int]:
        """The ids of the catalogue's candidates to which the classifiers' pipelines give too low a p_astro."""
        threshold = self._options.p_astro_threshold
        return {row.candidate_id for row in self.catalogue if row.best and row.best.p_astro < threshold}

    def rows_under_every_model(self, candidate_ids: pd.Index) -> list[Row]:
        return self.rows(pd.DataFrame(True, index=candidate_ids, columns=range(len(self.runs))))

    def rows(self, votes: pd.DataFrame) -> list[Row]:
        """A row for each candidate id in `votes`, which has a column for each run."""
        names = list(Cell.__annotations__)
        cells = [records_by_index(frame.loc[frame.index.intersection(votes.index), names]) for frame in self.scores]
        facts = records_by_index(self.candidates.loc[votes.index])
        triggers = self.triggers[self.triggers["candidate_id"].isin(votes.index)]
        loudest, patterns = grouped(Rows.from_frame(triggers).records(), "candidate_id"), _seen_by(triggers).to_dict()
        combined = records_by_index(self.combined.reindex(votes.index))
        beside = [records_by_index(each.loc[votes.index]) for each in self._beside]
        rows = []
        for candidate_id, *voters in votes.itertuples():
            ours = {name for run in compress(self.runs, voters) for name in run.version.pipelines}
            ranked, (far_per_year, far_bound) = by_p_astro(loudest[candidate_id]), lowest_far(loudest[candidate_id])
            is_scored = any(candidate_id in each for each in cells)
            reaching = (each for each in ranked if reaches(each, self._options.p_astro_threshold))
            rows.append(
                Row(
                    candidate_id=candidate_id,
                    **facts[candidate_id],
                    revision=self.revision,
                    pipelines=patterns[candidate_id],
                    searches=tuple(each["pipeline"] for each in by_far(loudest[candidate_id])),
                    far_per_year=far_per_year,
                    far_bound=far_bound,
                    best=next((_claim(each) for each in ranked if each["pipeline"] in ours or not is_scored), None),
                    outside=tuple(_claim(each) for each in reaching if each["pipeline"] not in ours),
                    cells=tuple(Cell(**each.get(candidate_id, {})) for each in cells),
                    voters=tuple(voters),
                    best_of_all=_claim(ranked[0]) if ranked else None,
                    chirp_mass=template_mass(loudest[candidate_id], "chirp_mass"),
                    total_mass=template_mass(loudest[candidate_id], "total_mass"),
                    combined=combined[candidate_id],
                    beside=tuple(each[candidate_id] for each in beside),
                )
            )
        return rows

    def _by_run(self, column: str) -> pd.DataFrame:
        return pd.DataFrame({n: each[column] for n, each in enumerate(self.scores)}, index=self.candidates.index)

    def _judged(self, scores: pd.DataFrame, run: ScoreRun) -> pd.DataFrame:
        threshold, triggers, giving = self._options.threshold, self.triggers, giving_p_astro(self.triggers)
        scores = judged(scores, run.version, triggers, giving, *self._options.thresholds, combined=self.combined)
        pairs = zip(scores["verdict"].fillna("").tolist(), scores["confidence"].tolist(), strict=True)
        return scores.assign(
            words=pd.array([verdict_words(*pair, threshold) or None for pair in pairs], dtype="str"),
            is_unsteady=(scores["confidence_low"] < threshold) & (scores["confidence_high"] >= threshold),
            is_significant=scores["assured_far_hz"] * SECONDS_PER_YEAR < 1,
            pipelines=_seen_by(read_by(triggers, run.version.pipelines)),
        )


def _claim(trigger: Record) -> Claim:
    masses = (template_mass([trigger], name) for name in ("chirp_mass", "total_mass"))
    return Claim(trigger["pipeline"], trigger["p_astro"], trigger["p_astro_bound"], *masses)


def _seen_by(triggers: pd.DataFrame) -> pd.Series:
    """By candidate id, the pipelines among these loudest triggers, as "GstLAL + MBTA"."""
    codes, pipelines = triggers["pipeline"].factorize(sort=True)
    patterns = pd.Series(1 << codes, triggers["candidate_id"].to_numpy()).groupby(level=0).sum()
    names = [printed_pipeline(str(pipeline)) for pipeline in pipelines]
    return patterns.map(
        {bits: " + ".join(name for bit, name in enumerate(names) if bits >> bit & 1) for bits in patterns.unique()}
    )
