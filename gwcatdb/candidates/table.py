"""The table of candidates: what one revision's searches and some models say of each, and the lists that follow.

Every table, page and comparison is a view of it. It is made from frames, and reads no database.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from gwcatdb.candidates.beside import OtherRelease
from gwcatdb.candidates.judging import combined_lists, judged, reaching_ids
from gwcatdb.domain.best import by_far, by_p_astro, over_all_searches, reaches, template_values
from gwcatdb.domain.columns import TEMPLATE_COLUMNS
from gwcatdb.domain.detectors import ligo_off
from gwcatdb.domain.pipelines import printed_pipelines
from gwcatdb.domain.quantities import COMBINED_FIGURES, SOURCE_CLASSES
from gwcatdb.domain.records import ModelVersion, Revision, ScoreRun
from gwcatdb.domain.reviews import ACCEPTED, left_out_as
from gwcatdb.domain.rows import Record, Rows, grouped, records_by_index
from gwcatdb.domain.thresholds import USUAL_THRESHOLDS, Thresholds
from gwcatdb.domain.verdicts import LIST_VERDICTS, listed_as, lists_by_combined, lists_of, verdict_words
from gwcatdb.models.scoring import giving_p_astro

#: What the table needs of each loudest trigger.
TRIGGER_COLUMNS = (
    "pipeline", "far_hz", "far_bound", "snr", "p_astro", "p_astro_bound", *TEMPLATE_COLUMNS, *SOURCE_CLASSES,
)  # fmt: skip
_SCORE_IN_A_ROW = ["confidence", "confidence_low", "confidence_high", "outlier_reason", "verdict", "found_elsewhere"]
#: In the place of a row's score, for a model that is no voter of its table.
NO_SCORE = dict.fromkeys([*_SCORE_IN_A_ROW, "is_unsteady", "words", "is_meant"])


@dataclass(frozen=True, eq=False, repr=False)
class CandidateTable:
    """One revision's candidates under some model versions. Its frames are by candidate id, which is in time order.

    `facts` has each one's event, time, detectors, label and status, and `triggers` each search's loudest trigger.
    `scores` is by version id, and `runs` are those of them that are stored. The `voters` are the classifiers
    whose verdicts make the lists, and `combining` is the version of the combined figures, which may add to them.
    `reviews` has the status that stands, by event id.
    """

    revision: Revision
    facts: pd.DataFrame
    triggers: pd.DataFrame
    scores: Mapping[int, pd.DataFrame]
    runs: Sequence[ScoreRun]
    voters: Sequence[ModelVersion]
    combining: ModelVersion | None
    thresholds: Thresholds = USUAL_THRESHOLDS
    reviews: Mapping[int, str] = field(default_factory=dict)
    beside: Sequence[OtherRelease] = ()
    _judged: dict[int, pd.DataFrame] = field(default_factory=dict, init=False)

    def at(self, thresholds: Thresholds) -> "CandidateTable":
        """The same candidates and scores, judged at these thresholds."""
        return self if thresholds == self.thresholds else replace(self, thresholds=thresholds)

    @property
    def confidence_runs(self) -> list[ScoreRun]:
        return [run for run in self.runs if run.version.gives("confidence")]

    @property
    def combined_run(self) -> ScoreRun | None:
        return next((run for run in self.runs if self.combining and run.version.id == self.combining.id), None)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each candidate, with the `COLUMNS` and its `event_id`."""
        return self._frame(self._triggers_by_candidate(self.triggers))

    @cached_property
    def combined(self) -> pd.DataFrame:
        """The combined figures of the candidates that have any."""
        scores = self.scores[self.combining.id] if self.combining else pd.DataFrame()
        return scores.reindex(columns=COMBINED_FIGURES)

    @cached_property
    def said_beside(self) -> list[pd.DataFrame]:
        """What each of the other releases says of every candidate."""
        return [other.on(self.facts, self.revision) for other in self.beside]

    def judged(self, version: ModelVersion) -> pd.DataFrame:
        """A version's scores, with the `best_figures` of its pipelines, and the `verdict` and `list` that follow."""
        if version.id not in self._judged:
            scores, giving = self.scores[version.id], giving_p_astro(self.triggers)
            scores = judged(scores, version, self.triggers, giving, self.thresholds, self.combined)
            if self._lists_by_combined(version):
                scores["list"] = combined_lists(scores, self.triggers, self.thresholds)
            self._judged[version.id] = scores
        return self._judged[version.id]

    @property
    def is_listed_by_combined(self) -> bool:
        return self.combining is not None and self._lists_by_combined(self.combining)

    @property
    def listers(self) -> list[ModelVersion]:
        """The versions that make the lists."""
        return [*self.voters, *([self.combining] if self.combining and self.is_listed_by_combined else [])]

    @cached_property
    def can_list(self) -> bool:
        """Whether any candidate has the figures that a list goes by."""
        has_p_astro = any(self.judged(version)["max_p_astro"].notna().any() for version in self.listers)
        return has_p_astro or bool(self.lists_by_figures)

    def by_voter(self, column: str) -> pd.DataFrame:
        """One column of each voter's `judged` scores, by its position, with a row for every candidate."""
        columns = {position: self.judged(version)[column] for position, version in enumerate(self.voters)}
        return pd.DataFrame(columns, index=self.facts.index)

    @cached_property
    def is_scored(self) -> pd.Series:
        """Whether any voter has scored each candidate."""
        return self.by_voter("probability").notna().any(axis=1)

    @property
    def n_scored(self) -> int:
        return int(self.is_scored.sum())

    @property
    def n_unscored(self) -> int:
        return len(self.facts) - self.n_scored

    @cached_property
    def n_without_verdict(self) -> int:
        is_open = self.by_voter("verdict").isna().all(axis=1) & ~self.facts.index.isin(list(self.lists_by_figures))
        return int((self.is_scored & is_open).sum())

    @cached_property
    def review(self) -> pd.Series:
        """The status of each candidate's event, where it has been reviewed."""
        return self.facts["event_id"].map(pd.Series(self.reviews, dtype="str")).astype("str")

    @cached_property
    def left_out(self) -> dict[int, str]:
        """The candidates that are in no catalogue, list or selection, in time order, each with its `left_out_as`."""
        marks = pd.DataFrame({"review": self.review, "superevent_status": self.facts["superevent_status"]})
        marked = records_by_index(marks.dropna(how="all"))
        return {key: reason for key, record in marked.items() if (reason := left_out_as(**record))}

    @cached_property
    def lists_by_candidate(self) -> dict[int, tuple[str, ...]]:
        """The lists of each candidate that is in any."""
        return {key: names for key, names in self.lists_by_figures.items() if key not in self.left_out}

    @cached_property
    def lists_by_figures(self) -> dict[int, tuple[str, ...]]:
        """The `lists_by_candidate`, were none left out."""
        found, votes = {}, self.by_voter("list")
        flagging = [place for place, version in enumerate(self.voters) if version.settings.qualifies_verdicts]
        is_flagged = self.by_voter("outlier_reason")[flagging].notna().any(axis=1)
        votes = votes[votes.notna().any(axis=1) | votes.index.isin(list(self._combined_votes))]
        for candidate_id, *own in votes.astype(object).where(votes.notna(), None).itertuples():
            by_combined = [self._combined_votes.get(candidate_id)] if self.is_listed_by_combined else []
            if names := lists_of(own, by_combined, is_flagged[candidate_id], unanimous=self.thresholds.unanimous):
                found[candidate_id] = names
        return found

    @cached_property
    def listed_as(self) -> pd.Series:
        """The first list of each candidate that is in any, as `export` spells it."""
        return pd.Series({key: listed_as(names[0]) for key, names in self.lists_by_candidate.items()}, dtype="str")

    @cached_property
    def catalogue_ids(self) -> pd.Index:
        """The candidates that are `likely_ids` or accepted, unless they are left out."""
        ids = self.facts.index
        return ids[(ids.isin(self.likely_ids) | (self.review == ACCEPTED)) & ~ids.isin(list(self.left_out))]

    @cached_property
    def likely_ids(self) -> pd.Index:
        """The candidates whose best or combined p_astro reaches the threshold."""
        is_high = reaches(self.combined, self.thresholds.p_astro, "combined_p_astro")
        return self._reaching_ids.union(self.combined.index[is_high])

    @cached_property
    def catalogue(self) -> list[Record]:
        return self.rows(self.catalogue_ids)

    @cached_property
    def lists(self) -> dict[str, list[Record]]:
        """The rows of each list, by its name, in time order."""
        votes, lists = self.by_voter("list"), {}
        for name, side in LIST_VERDICTS.items():
            members = [key for key, names in self.lists_by_candidate.items() if name in names]
            alike = [other for other, its_side in LIST_VERDICTS.items() if its_side == side]
            by_combined = {key for key, vote in self._combined_votes.items() if vote in alike}
            lists[name] = self.rows(members, votes.loc[members].isin(alike), by_combined)
        return lists

    @cached_property
    def unscored(self) -> list[Record]:
        """The rows of the candidates that have no confidence, though a search's p_astro reaches the threshold."""
        ids = self.facts.index[~self.is_scored & self.facts.index.isin(self._reaching_ids)]
        return self.rows(ids, pd.DataFrame(False, ids, range(len(self.voters))))

    def rows(
        self, candidate_ids: Iterable[int], is_meant: pd.DataFrame | None = None, by_combined: Container[int] = ()
    ) -> list[Record]:
        """These candidates as plain records: the columns of `frame`, with None for a missing value, and more.

        | Key | Holds |
        |---|---|
        | `table`, `candidate_id` | Where it is from |
        | `lists`, `left_out`, `review`, `is_scored`, `has_one_ligo` | Where it stands |
        | `searches`, `seen_by` | The pipelines that found it: from the lowest FAR up, and in print |
        | `best_pipeline` | That of its best p_astro |
        | `scores` | Each voter's, with its verdict in `words`, `is_unsteady` and `is_meant` |
        | `combined_list`, `by_combined` | The list that `combined` alone would put it in, and whether that is meant |
        | `leading` | The trigger with the highest p_astro that the models meant read or, unscored, of any search |
        | `outside` | The triggers that they do not read, and whose p_astro reaches the threshold |
        | `flag` | Why it lies outside their training data |
        | `beside` | What each other release says of it |

        `is_meant` is laid out as `by_voter`, and has the voters that put a candidate in a list. By default all are.
        `by_combined` has the candidates for which `combined` is meant too.
        """
        ids = list(candidate_ids)
        if not ids:
            return []
        triggers = self._triggers_by_candidate(self.triggers[self.triggers["candidate_id"].isin(ids)])
        flat = records_by_index(self._frame(triggers))
        scores = [self._score_records(version, ids) for version in self.voters]
        beside = [records_by_index(said.loc[ids]) for said in self.said_beside]
        if is_meant is None:
            is_meant = pd.DataFrame(True, ids, range(len(self.voters)))
        rows = []
        for key, *marks in is_meant.loc[ids].itertuples():
            own_scores = [by_id[key] | {"is_meant": mark} for by_id, mark in zip(scores, marks, strict=True)]
            place = {
                "table": self,
                "candidate_id": key,
                "lists": self.lists_by_candidate.get(key, ()),
                "combined_list": self._combined_votes.get(key),
                "left_out": self.left_out.get(key),
                "review": self.reviews.get(flat[key]["event_id"]),
                "has_one_ligo": ligo_off(flat[key]["observing"]) is not None,
                "beside": [said[key] for said in beside],
            }
            rows.append(flat[key] | place | self._as_voters_see(triggers[key], own_scores, key in by_combined))
        return rows

    def _frame(self, triggers: Mapping[int, Sequence[Record]]) -> pd.DataFrame:
        best = pd.DataFrame(map(over_all_searches, triggers.values()), index=list(triggers))
        frame = self.facts[self.facts.index.isin(best.index)].join(best).join(self.combined)
        listed = self.listed_as.reindex(frame.index)
        return frame.assign(
            release=self.revision.release,
            revision=self.revision.number,
            listed_as=listed,
            in_catalogue=frame.index.isin(self.catalogue_ids),
        )

    @staticmethod
    def _triggers_by_candidate(triggers: pd.DataFrame) -> dict[int, list[Record]]:
        return grouped(Rows.from_frame(triggers[["candidate_id", *TRIGGER_COLUMNS]]).records(), "candidate_id")

    @cached_property
    def _reaching_ids(self) -> pd.Index:
        return reaching_ids(self.triggers, self.thresholds)

    def _lists_by_combined(self, version: ModelVersion) -> bool:
        # In an export, the published method's classifiers are shown without being voters.
        classifiers = self.voters or [run.version for run in self.confidence_runs]
        return lists_by_combined(version, classifiers, self.thresholds)

    @cached_property
    def _combined_votes(self) -> dict[Any, str]:
        return self.judged(self.combining)["list"].dropna().to_dict() if self.combining else {}

    def _score_records(self, version: ModelVersion, ids: list[int]) -> dict[int, Record]:
        scores, threshold = self.judged(version).reindex(ids), self.thresholds.confidence
        is_unsteady = (scores["confidence_low"] < threshold) & (scores["confidence_high"] >= threshold)
        records = records_by_index(scores[_SCORE_IN_A_ROW].assign(is_unsteady=is_unsteady))
        for score in records.values():
            score["words"] = verdict_words(score["verdict"], score["confidence"], threshold, score["found_elsewhere"])
        return records

    def _as_voters_see(self, triggers: Sequence[Record], scores: Sequence[Record], by_combined: bool) -> Record:
        meant = [(version, score) for version, score in zip(self.voters, scores, strict=True) if score["is_meant"]]
        read = {pipeline for version, _ in meant for pipeline in version.pipelines}
        if by_combined:
            read = {trigger["pipeline"] for trigger in triggers}
        is_scored = any(score["confidence"] is not None for score in scores)
        ranked, searches = by_p_astro(triggers), tuple(trigger["pipeline"] for trigger in by_far(triggers))
        leading = next((trigger for trigger in ranked if trigger["pipeline"] in read or not is_scored), None)
        if leading:
            own = template_values([leading])
            leading = leading | {name: own[name] for name in TEMPLATE_COLUMNS}
        heeded = (score for score in scores if score["is_meant"] or by_combined)
        reasons = dict.fromkeys(score["outlier_reason"] for score in heeded if score["outlier_reason"])
        return {
            "is_scored": is_scored,
            "searches": searches,
            "seen_by": printed_pipelines(searches),
            "best_pipeline": ranked[0]["pipeline"] if ranked else None,
            "scores": scores,
            "by_combined": by_combined,
            "leading": leading,
            "outside": [
                trigger
                for trigger in ranked
                if trigger["pipeline"] not in read and reaches(trigger, self.thresholds.p_astro)
            ],
            "flag": "; ".join(reasons) or None,
        }
