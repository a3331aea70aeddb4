"""Why one score differs from another, in a few words."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from gwcatdb.domain.coverage import Pair, describe_pairs, pipelines_of
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import printed_quantity
from gwcatdb.domain.records import ModelVersion, Revision
from gwcatdb.domain.units import describe_far_cut

#: One candidate's loudest triggers: for each pipeline, its values by column, with None for a missing one.
Loudest = Mapping[str, Mapping[str, Any]]

FIRST_SCORE = "first score"
SAME_INPUTS = "same inputs"
COVERAGE_CHANGED = "coverage changed"
#: A value that comes back in another unit can differ by this share, in its last bits, and has not changed.
ROUNDING = 1e-14


def trigger_causes(before: Loudest, after: Loudest, compared: Collection[Pair]) -> list[str]:
    """How a candidate's triggers differ in these pairs, with a cause for each pipeline that differs."""
    causes = []
    for pipeline in pipelines_of(compared):
        old, new = before.get(pipeline), after.get(pipeline)
        changed = [
            quantity
            for owner, quantity in compared
            if old and new and owner == pipeline and _differs(old, new, quantity)
        ]
        causes.append(trigger_cause(pipeline, old is not None, new is not None, changed))
    return list(filter(None, causes))


def trigger_cause(pipeline: str, was_there: bool, is_there: bool, changed: Sequence[str]) -> str:
    """Such as "GstLAL FAR and SNR changed" or "MBTA trigger added". Empty if nothing differs."""
    if was_there != is_there:
        return f"{printed_pipeline(pipeline)} trigger {'added' if is_there else 'dropped'}"
    return f"{printed_pipeline(pipeline)} {listed(map(printed_quantity, changed), most=4)} changed" if changed else ""


def bound_column(quantity: str) -> str | None:
    """The column that says whether this quantity's value is only a bound."""
    return {"far_hz": "far_bound", "p_astro": "p_astro_bound"}.get(quantity)


def _differs(old: Mapping[str, Any], new: Mapping[str, Any], quantity: str) -> bool:
    if (bound := bound_column(quantity)) and old[bound] != new[bound]:
        return True
    if old[quantity] is None or new[quantity] is None:
        return old[quantity] is not new[quantity]
    return not math.isclose(old[quantity], new[quantity], rel_tol=ROUNDING)


def shared_pairs(before: ModelVersion, after: ModelVersion) -> list[Pair]:
    """What both versions read of a candidate: their common inputs, and the p_astro behind the verdict."""
    inputs = [pair for pair in after.inputs if pair in before.inputs]
    return [*inputs, *(Pair(pipeline, "p_astro") for pipeline in pipelines_of(inputs))]


def model_causes(before: ModelVersion, after: ModelVersion) -> list[str]:
    """How two versions differ: "new version: seed", "coverage changed: MBTA added". Empty for one and the same."""
    if before.id == after.id:
        return []
    old, new = before.settings, after.settings
    same_kind = (old.classifier, old.recipe) == (new.classifier, new.recipe)
    differs = {
        "classifier": old.classifier != new.classifier,
        "recipe": old.recipe != new.recipe,
        "features": old.features != new.features,
        "pipelines": old.pipelines != new.pipelines,
        "seed": old.seed != new.seed,
        "hyperparameters": same_kind and old.hyperparameters != new.hyperparameters,
        "training mock": before.training.id != after.training.id,
        "library versions": before.library_versions != after.library_versions,
    }
    reasons = [name for name, is_different in differs.items() if is_different]
    coverage = _coverage_differences(before, after)
    causes = [f"{COVERAGE_CHANGED}: {', '.join(coverage)}"] if coverage else []
    if reasons or not causes:
        other = "other model" if before.name != after.name else "new version"
        other = "older version" if before.name == after.name and after.number < before.number else other
        causes.append(f"{other}: {', '.join(reasons) or 'same settings'}")
    return causes


def _coverage_differences(before: ModelVersion, after: ModelVersion) -> list[str]:
    """What one version takes and the other would have taken too, had it been covered."""
    differences = []
    for has, lacks, verb in ((after, before, "added"), (before, after, "dropped")):
        wanted = lacks.settings.inputs(has.training.coverage)
        extra = [pair for pair in has.inputs if pair not in lacks.inputs and pair in wanted]
        whole = [pipeline for pipeline in pipelines_of(extra) if pipeline not in lacks.pipelines]
        parts = listed(map(printed_pipeline, whole)), describe_pairs(p for p in extra if p.pipeline not in whole)
        differences += [f"{part} {verb}" for part in parts if part]
    if before.far_cut_hz and after.far_cut_hz and before.far_cut_hz != after.far_cut_hz:
        differences.append(
            f"FAR cut from {describe_far_cut(before.far_cut_hz)} to {describe_far_cut(after.far_cut_hz)}"
        )
    return differences


def coverage_cause(version: ModelVersion, revision: Revision) -> str:
    """Why a version cannot score a revision, as the cause of a change that cannot be split."""
    return f"{COVERAGE_CHANGED}: {version} {version.why_unfit(revision)}"
