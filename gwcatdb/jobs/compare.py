"""Compare: several models' confidences of one revision, and where their verdicts agree. Nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from gwcatdb.db.database import Database
from gwcatdb.db.registry import load_registry
from gwcatdb.db.revisions import load_named_candidates, load_triggers
from gwcatdb.db.scores import load_scores
from gwcatdb.domain.errors import InputError, RefusedError
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.settings import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.jobs.score import compute_scores


@dataclass(frozen=True)
class Comparison:
    """Each frame has a column for each version, and a row for each candidate that any of them scores, in time order.

    A candidate that a version does not score has NaN. A version takes its maximum p_astro over its own pipelines.
    """

    revision: Revision
    versions: tuple[ModelVersion, ...]
    events: pd.Series
    confidence: pd.DataFrame
    max_p_astro: pd.DataFrame
    n_pipelines: pd.DataFrame
    #: "<" or ">" for each candidate whose highest p_astro, under any version, is a bound.
    p_astro_bounds: pd.Series

    @property
    def is_above(self) -> pd.DataFrame:
        return self.confidence >= CONFIDENCE_THRESHOLD

    @property
    def is_below(self) -> pd.DataFrame:
        return self.confidence < CONFIDENCE_THRESHOLD

    @property
    def is_up_ranked(self) -> pd.DataFrame:
        return self.is_above & (self.max_p_astro < P_ASTRO_THRESHOLD)

    @property
    def is_down_ranked(self) -> pd.DataFrame:
        return self.is_below & (self.max_p_astro >= P_ASTRO_THRESHOLD)

    @property
    def is_split(self) -> pd.Series:
        """Whether the versions fall on both sides of the threshold."""
        return self.is_above.any(axis=1) & self.is_below.any(axis=1)


def compare(database: Database, release: str, models: Sequence[str]) -> Comparison:
    """Stored scores are used where they exist, and the others are computed."""
    with database.reading() as connection:
        registry = load_registry(connection)
        revision = registry.revision(release)
        versions = {str(version): version for version in (registry.version_for(each, revision) for each in models)}
        if len(versions) < 2:
            raise InputError("Name at least two different models to compare. `gwcatdb models` lists them.")
        for version in versions.values():
            if not version.settings.gives_confidence:
                raise RefusedError(f"{version} is KNN, which gives no confidence. Compare LR, MLP or XGBoost models.")
        events = load_named_candidates(connection, revision)["event"]
        triggers = load_triggers(connection, revision, ["pipeline", "p_astro", "p_astro_bound"], loudest_only=True)
        runs = {name: registry.run(revision, version) for name, version in versions.items()}
        scores = {name: load_scores(connection, run) for name, run in runs.items() if run}
    if unscored := [name for name in versions if name not in scores]:
        scores |= zip(unscored, compute_scores(database, revision, [versions[name] for name in unscored]), strict=True)
    confidence, max_p_astro, n_pipelines = (
        pd.DataFrame({name: scores[name][column] for name in versions}).sort_index()
        for column in ("confidence", "max_p_astro", "n_pipelines")
    )
    used = triggers[triggers["pipeline"].isin([name for version in versions.values() for name in version.pipelines])]
    ranked = used.assign(side=used["p_astro_bound"].map({"<": -1, ">": 1}).fillna(0)).dropna(subset="p_astro")
    highest = ranked.sort_values(["p_astro", "side"]).drop_duplicates("candidate_id", keep="last")
    bounds = highest.set_index("candidate_id")["p_astro_bound"].dropna()
    return Comparison(
        revision, tuple(versions.values()), events.loc[confidence.index], confidence, max_p_astro, n_pipelines, bounds
    )
