"""Scoring a few triggers in memory, as a revision's own would be scored."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.judging import judged
from gwcatdb.db.lookups import pipelines_with_p_astro
from gwcatdb.domain.coverage import Pair, describe_pairs
from gwcatdb.domain.frames import with_far
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, DETECTORS
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.rows import records_by_index
from gwcatdb.domain.units import FAR_CUT_SLACK, describe_far_cut
from gwcatdb.models.scoring import Scorer, giving_p_astro, score_triggers

log = logging.getLogger(__name__)


def lacking_inputs(loudest: pd.DataFrame, version: ModelVersion) -> Iterator[tuple[Pair, pd.DataFrame]]:
    """Each input that some of its pipeline's triggers lack, with those. It would otherwise be read as zero.

    A detector that was not observing leaves its columns empty, so one detector's figure is enough.
    """
    for pair in version.inputs:
        stem = pair.quantity.rpartition("_")[0]
        columns = [f"{stem}_{name}" for name in DETECTORS] if pair.quantity in DETECTOR_QUANTITIES else [pair.quantity]
        lacking = loudest[(loudest["pipeline"] == pair.pipeline) & loudest[columns].isna().all(axis=1)]
        if len(lacking):
            yield pair, lacking


def able_versions(versions: Sequence[ModelVersion], loudest: pd.DataFrame) -> list[ModelVersion]:
    """The versions, without those that read every search where they alone lack an input of these triggers.

    Those read masses that the others may not.
    """
    lacking = [version for version in versions if any(lacking_inputs(loudest, version))]
    able = [version for version in versions if version not in lacking]
    if not able or not all(version.settings.reads_every_search for version in lacking):
        return list(versions)
    for version in lacking:
        needed = describe_pairs(pair for pair, _ in lacking_inputs(loudest, version))
        log.warning("%s is left out, since it needs %s.", version, needed)
    return able


def warn_beyond_cut(triggers: pd.DataFrame, revision: Revision, versions: Sequence[ModelVersion]) -> None:
    """Warn of triggers beyond a FAR cut.

    A version's own cut can be tighter than the revision's. One that heeds none reads every trigger.
    """
    for pipeline, own in with_far(triggers).groupby("pipeline"):
        cuts_hz = {str(version): version.far_cut_of(str(pipeline)) for version in versions}
        for cut_hz in dict.fromkeys(cuts_hz.values()):
            names = listed(name for name in cuts_hz if cuts_hz[name] == cut_hz)
            limit_hz = cut_hz or revision.coverage.far_cut_hz
            effect = f"That counts as no trigger under {names}"
            if cut_hz is None:
                effect = f"{revision} would not hold that, but here it counts under {names}"
            if n_beyond := int((own["far_hz"] > limit_hz * FAR_CUT_SLACK).sum()):
                found = counted(n_beyond, f"{printed_pipeline(str(pipeline))} trigger")
                log.warning("Beyond the FAR cut of %s: %s. %s.", describe_far_cut(limit_hz), found, effect)


def score_in_memory(
    connection: sa.Connection,
    revision: Revision,
    version: ModelVersion,
    scorer: Scorer,
    loudest: pd.DataFrame,
    events: pd.DataFrame,
) -> dict[int, dict[str, Any]]:
    """Scores by candidate id, which indexes `events`. One with no trigger from the version's pipelines has none."""
    giving = pipelines_with_p_astro(connection, revision.id) | giving_p_astro(loudest)
    [scores] = score_triggers([scorer], loudest, giving, events.rename(columns={"id": "event_id"}))
    return records_by_index(judged(scores, version, loudest, giving))
