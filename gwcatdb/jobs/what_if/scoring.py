"""Scoring a few triggers in memory, as a revision's own would be scored."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from gwcatdb.db.lookups import gives_p_astro
from gwcatdb.domain.coverage import Pair
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import command, counted, listed
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, DETECTORS
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.units import FAR_CUT_SLACK, describe_far_cut
from gwcatdb.domain.verdicts import verdict
from gwcatdb.jobs.arrays import load_predictor
from gwcatdb.jobs.score import score_features
from gwcatdb.stats.features import build_features

log = logging.getLogger(__name__)

_WITNESS_ID = -1


def choose_versions(registry: Registry, revision: Revision, models: Sequence[str]) -> list[ModelVersion]:
    """The versions behind the revision's scores; by default, of every model that fits it."""
    models = models or [name for name in registry.model_names if registry.highest_fitting(name, revision.coverage)]
    if not models:
        mend = command("curate", "--release", revision, "--out", "report")
        raise RefusedError(f"No model fits {revision}. To train the default ones:\n  {mend}")
    versions = (registry.shown_version(model, revision) for model in models)
    return list({version.id: version for version in versions}.values())


def lacking_inputs(loudest: pd.DataFrame, version: ModelVersion) -> Iterator[tuple[Pair, pd.DataFrame]]:
    """Each input that some of its pipeline's triggers lack, with those. It would otherwise be read as zero.

    A detector that was not observing leaves its columns empty, so one detector's figure is enough.
    """
    for pair in version.inputs:
        stem = pair.quantity.rpartition("_")[0]
        columns = [f"{stem}_{each}" for each in DETECTORS] if pair.quantity in DETECTOR_QUANTITIES else [pair.quantity]
        lacking = loudest[(loudest["pipeline"] == pair.pipeline) & loudest[columns].isna().all(axis=1)]
        if len(lacking):
            yield pair, lacking


def warn_beyond_cut(triggers: pd.DataFrame, revision: Revision, versions: Sequence[ModelVersion]) -> None:
    """A version's own cut can be tighter than the revision's. One that heeds none reads every trigger."""
    for cut_hz in dict.fromkeys(version.far_cut_hz for version in versions):
        names = listed(version for version in versions if version.far_cut_hz == cut_hz)
        limit_hz = cut_hz or revision.coverage.far_cut_hz
        effect = f"That counts as no trigger under {names}"
        if cut_hz is None:
            effect = f"{revision} would not hold that, but here it counts under {names}"
        for pipeline, beyond in triggers[triggers["far_hz"] > limit_hz * FAR_CUT_SLACK].groupby("pipeline"):
            found = counted(len(beyond), f"{printed_pipeline(str(pipeline))} trigger")
            log.warning("Beyond the FAR cut of %s: %s. %s.", describe_far_cut(limit_hz), found, effect)


def score_in_memory(
    connection: sa.Connection, revision: Revision, version: ModelVersion, loudest: pd.DataFrame, event_ids: pd.Series
) -> dict[int, dict[str, Any]]:
    """Scores by candidate id, which indexes `event_ids`. One with no trigger from the version's pipelines has none."""
    with_witnesses = pd.concat([loudest, _p_astro_witnesses(connection, revision, loudest)], ignore_index=True)
    features = build_features(with_witnesses, version.inputs)
    if not set(features.candidate_ids) - {_WITNESS_ID}:
        return {}
    keys = event_ids.reindex(features.candidate_ids, fill_value=_WITNESS_ID)
    scores = score_features(load_predictor(connection, version), features, keys).drop(
        index=_WITNESS_ID, errors="ignore"
    )
    records: dict[Any, Any] = scores.astype(object).where(scores.notna(), None).to_dict("index")
    for record in records.values():
        record["verdict"] = verdict(record["max_p_astro"], record.get("confidence"))
    return records


def _p_astro_witnesses(connection: sa.Connection, revision: Revision, loudest: pd.DataFrame) -> pd.DataFrame:
    """A stand-in trigger for each pipeline that lacks a p_astro here and gives one elsewhere in the revision.

    Such a gap leaves the maximum p_astro open, and `build_features` can only tell from the rows that it is given.
    """
    silent = loudest[loudest["p_astro"].isna()].drop_duplicates("pipeline")
    gives = [gives_p_astro(connection, revision.id, pipeline) for pipeline in silent["pipeline"]]
    return silent.loc[gives].assign(candidate_id=_WITNESS_ID, p_astro=0.0)
