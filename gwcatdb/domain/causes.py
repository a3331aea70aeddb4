"""Why one score differs from another, in a few words."""

from collections.abc import Collection, Mapping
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


def trigger_causes(before: Loudest, after: Loudest, compared: Collection[Pair]) -> list[str]:
    """How a candidate's triggers differ in these pairs: "GstLAL FAR changed", "MBTA trigger added"."""
    causes = []
    for pipeline in pipelines_of(compared):
        old, new = before.get(pipeline), after.get(pipeline)
        if old is not None and new is not None:
            changed = [
                printed_quantity(quantity)
                for owner, quantity in compared
                if owner == pipeline and _reported(old, quantity) != _reported(new, quantity)
            ]
            if changed:
                causes.append(f"{printed_pipeline(pipeline)} {listed(changed, most=4)} changed")
        elif old is not new:
            causes.append(f"{printed_pipeline(pipeline)} trigger {'added' if old is None else 'dropped'}")
    return causes


def _reported(trigger: Mapping[str, Any], quantity: str) -> tuple[Any, Any]:
    return trigger[quantity], trigger.get(f"{quantity.removesuffix('_hz')}_bound")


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
