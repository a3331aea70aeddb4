"""Why one score differs from another, in a few words."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from gwcatdb.domain.coverage import Pair, describe_pairs, pipelines_of
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.quantities import bound_column, printed_quantity
from gwcatdb.domain.records import ModelVersion, Pairing
from gwcatdb.domain.rows import Record
from gwcatdb.domain.units import describe_far_cut

#: One candidate's loudest triggers, by pipeline.
Loudest = Mapping[str, Record]
#: How they differ in another revision: each quantity that changed, or "added" or "dropped" in a quantity's place.
TriggerChanges = frozenset[Pair]

FIRST_SCORE = "first score"
SAME_INPUTS = "same inputs"
RATE_CHANGED = "rate changed"
_COVERAGE_CHANGED = "coverage changed"
_SUPPLIED_CHANGED = "supplied log-odds changed"
#: A value that comes back in another unit can differ by this share, in its last bits, and has not changed.
_ROUNDING = 1e-14


class Step:
    """The step from one set of scores to another, in which the revision, the version or both may change.

    `can_split` says whether the old version may score the new data, which splits a change between data and model. One
    that is only narrower may if the user pinned it, and one that runs elsewhere never can. `compared` is what a change
    in the triggers counts in.
    """

    def __init__(self, old: Pairing, new: Pairing, *, is_pinned: bool = False) -> None:
        (old_revision, before), (revision, after) = old, new
        may_score = before.can_score(revision.coverage) if is_pinned else before.fits(revision.coverage)
        is_covered = may_score or before.id == after.id or old_revision.id == revision.id
        self.can_split = is_covered and (old_revision.id == revision.id or not before.settings.is_supplied)
        # A classifier that runs elsewhere may read more than we store.
        self._otherwise = _SUPPLIED_CHANGED if before.settings.is_supplied else "rounding"
        inputs = [pair for pair in before.inputs if is_covered or pair in after.inputs]
        self.compared = (*inputs, *(Pair(pipeline, "p_astro") for pipeline in pipelines_of(inputs)))
        pipelines = before.pipelines if before.pipelines == after.pipelines else ()
        self._moves_p_astro = {Pair(each, what) for each in pipelines for what in ("p_astro", "added", "dropped")}
        self._of_model = _model_causes(before, after)
        if not is_covered and not any(cause.startswith(_COVERAGE_CHANGED) for cause in self._of_model):
            self._of_model.insert(0, f"{_COVERAGE_CHANGED}: {before} {before.why_unfit(revision)}")

    def cause(self, changes: TriggerChanges, before: Record, after: Record) -> str:
        """Why one candidate's score went from `before` to `after`."""
        of_data = list(trigger_causes(changes, self.compared))
        if self._moves_p_astro and self._moves_p_astro.isdisjoint(changes) and _differs(before, after, "max_p_astro"):
            # Whether a pipeline gives p_astro anywhere in a revision decides if its silence leaves the maximum open.
            of_data.append(f"{_COVERAGE_CHANGED}: p_astro")
        if len({each.get("signal_rate_per_year") for each in (before, after)} - {None}) > 1:
            of_data.append(RATE_CHANGED)
        causes = [*of_data, *self._of_model] if self.can_split else [*self._of_model, *of_data]
        has_moved = any(_differs(before, after, name) for name in ("confidence", "combined_p_astro"))
        return "; ".join(causes) or (self._otherwise if has_moved else SAME_INPUTS)


def telling_causes(of_each_model: Iterable[str]) -> tuple[str, ...]:
    """The causes that set one event apart, each once.

    A new rate of signals moves every event, and is not among them.
    """
    parts = (part for cause in of_each_model for part in cause.split("; "))
    words = {part: set(re.findall(r"[^\s,]+", part)) - {"and"} for part in parts}
    # Models read different quantities, so one's cause can be a part of another's.
    return tuple(
        part
        for part in words
        if part not in (FIRST_SCORE, SAME_INPUTS, RATE_CHANGED)
        and not any(words[part] < each for each in words.values())
    )


def trigger_changes(before: Loudest, after: Loudest, quantities: Collection[str]) -> TriggerChanges:
    """How one candidate's loudest triggers differ between two revisions, in these quantities."""
    changes = [Pair(each, "added" if each in after else "dropped") for each in before.keys() ^ after.keys()]
    for each in before.keys() & after.keys():
        changes += [Pair(each, quantity) for quantity in quantities if _differs(before[each], after[each], quantity)]
    return frozenset(changes)


# Many events fall into a few patterns.
@lru_cache(maxsize=4096)
def trigger_causes(changes: TriggerChanges, compared: tuple[Pair, ...]) -> tuple[str, ...]:
    """The changes in these pairs, for each pipeline: "GstLAL FAR and SNR changed", "MBTA trigger added"."""
    causes = []
    for pipeline in pipelines_of(compared):
        name = printed_pipeline(pipeline)
        causes += [f"{name} trigger {verb}" for verb in ("added", "dropped") if (pipeline, verb) in changes]
        if changed := [pair.quantity for pair in compared if pair.pipeline == pipeline and pair in changes]:
            causes.append(f"{name} {listed(map(printed_quantity, changed), most=4)} changed")
    return tuple(causes)


def _differs(old: Record, new: Record, name: str) -> bool:
    if (bound := bound_column(name)) and old[bound] != new[bound]:
        return True
    if isinstance(old[name], float) and isinstance(new[name], float):
        return not math.isclose(old[name], new[name], rel_tol=_ROUNDING)
    return bool(old[name] != new[name])


def _model_causes(before: ModelVersion, after: ModelVersion) -> list[str]:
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
        "rules of scoring": old.rules != new.rules,
        "derived features": same_kind and old.derived_features != new.derived_features,
        "supplied log-odds": same_kind and before.scores_sha256 != after.scores_sha256,
        "training mock": before.training.id != after.training.id,
        "library versions": before.library_versions != after.library_versions,
    }
    reasons = [name for name, is_different in differs.items() if is_different]
    coverage = _coverage_differences(before, after)
    causes = [f"{_COVERAGE_CHANGED}: {', '.join(coverage)}"] if coverage else []
    if reasons or not causes:
        other = "other model" if before.name != after.name else "new version"
        other = "older version" if before.name == after.name and after.number < before.number else other
        causes.append(f"{other}: {', '.join(reasons) or 'same settings'}")
    return causes


def _coverage_differences(before: ModelVersion, after: ModelVersion) -> list[str]:
    """What one version takes and the other would have taken too, had it been covered."""
    differences = []
    for has, lacks, verb in ((after, before, "added"), (before, after, "dropped")):
        wanted = has.inputs if lacks.settings.is_combined else lacks.settings.inputs(has.training.coverage)
        extra = [pair for pair in has.inputs if pair not in lacks.inputs and pair in wanted]
        whole = [pipeline for pipeline in pipelines_of(extra) if pipeline not in lacks.pipelines]
        parts = listed(map(printed_pipeline, whole)), describe_pairs(p for p in extra if p.pipeline not in whole)
        differences += [f"{part} {verb}" for part in parts if part]
    if before.far_cut_hz and after.far_cut_hz and before.far_cut_hz != after.far_cut_hz:
        differences.append(
            f"FAR cut from {describe_far_cut(before.far_cut_hz)} to {describe_far_cut(after.far_cut_hz)}"
        )
    return differences
