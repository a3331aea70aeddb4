"""Several versions' confidences of one revision, and where their verdicts agree."""

from collections.abc import Sequence

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.revisions import load_named_candidates
from gwcatdb.domain.best import SIDES
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.rows import Record, records_by_index
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.models.scoring import judged_scores


class Comparison:
    """Several versions' confidences and verdicts on one revision, side by side.

    Each frame has a column for each version, and a row for each candidate that any of them scores, in time order. A
    candidate that a version does not score has NaN. A version takes its maximum p_astro over its own pipelines.
    """

    def __init__(self, database: Database, registry: Registry, revision: Revision, versions: Sequence[ModelVersion]):
        self.revision, self.versions = revision, versions
        with database.reading() as connection:
            self._events = load_named_candidates(connection, registry, revision)["event"]
        self._scores = dict(zip(map(str, versions), judged_scores(database, registry, revision, versions), strict=True))
        self.confidence, self.max_p_astro, self.verdict = (
            pd.DataFrame({name: scores[column] for name, scores in self._scores.items()}).sort_index()
            for column in ("confidence", "max_p_astro", "verdict")
        )
        self.is_above, self.is_below = self.confidence >= CONFIDENCE_THRESHOLD, self.confidence < CONFIDENCE_THRESHOLD
        self.is_up_ranked, self.is_down_ranked = self.verdict == "up", self.verdict == "down"
        voted = self.max_p_astro.where(self.is_up_ranked | self.is_down_ranked)
        #: As in a report's lists, it is that of the versions which up- or down-rank the candidate, if any does.
        self.shown_p_astro = voted.max(axis=1).fillna(self.max_p_astro.max(axis=1))
        self.is_split = self.is_above.any(axis=1) & self.is_below.any(axis=1)

    def disagreements(self) -> list[Record]:
        """The candidates that any version up- or down-ranks, or on which they differ. Agreed ones come first."""
        ids = self.verdict.index[(self.is_up_ranked | self.is_down_ranked).any(axis=1) | self.is_split]
        by_version = {name: records_by_index(each[each.index.isin(ids)]) for name, each in self._scores.items()}
        records: list[Record] = []
        for candidate in ids:
            scores = {name: each[candidate] for name, each in by_version.items() if candidate in each}
            sides = {score["verdict"] for score in scores.values()} & {"up", "down"}
            side = sides.pop() if len(sides) == 1 else "split"
            voters = [name for name, score in scores.items() if score["verdict"] == side]
            p_astro = self.shown_p_astro[candidate]
            signs = [each["p_astro_bound"] for each in scores.values() if each["max_p_astro"] == p_astro]
            records.append(
                {
                    "candidate": self._events[candidate],
                    "verdict": side,
                    "models_agreeing": len(voters) or None,
                    "ranked_by": ", ".join(voters),
                    "max_p_astro": p_astro,
                    "max_p_astro_bound": max(signs, key=SIDES.__getitem__, default=None),
                    "n_pipelines": max(score["n_pipelines"] for score in scores.values()),
                    **{f"confidence_{name}": score["confidence"] for name, score in scores.items()},
                }
            )
        order = ["up", "down", "split"]
        return sorted(records, key=lambda each: (order.index(each["verdict"]), -(each["models_agreeing"] or 0)))
