"""Why one score differs from another: in its triggers, in its model, or in both. Nothing here loads pandas."""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache

from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.quantities import bound_column
from gwcatdb.domain.records import ModelVersion, Pairing
from gwcatdb.domain.rows import Record
from gwcatdb.domain.units import UNIT_ROUNDING, describe_far_cut
from gwcatdb.history.causes import Cause, Causes, CoverageStep, Topic, only

#: One candidate's loudest triggers, by pipeline.
Loudest = Mapping[str, Record]
#: How they differ in another revision: each quantity that changed, or "added" or "dropped" in a quantity's place.
TriggerChanges = frozenset[Pair]
_OTHER_GAPS = "other gaps"


class Step:
    """The step from one set of scores to another, in which the revision, the version or both may change.

    `can_split` says whether the old version may score the new data, which splits a change between data and model. One
    that is only narrower may if the user pinned it, and one that runs elsewhere never can. `compared` is what a change
    in the triggers counts in, and `figures` what the two versions rank by.
    """

    def __init__(self, old: Pairing, new: Pairing, *, is_pinned: bool = False) -> None:
        (old_revision, before), (revision, after) = old, new
        may_score = (
            before.can_score(revision.coverage) if is_pinned else before.fits(revision.coverage, revision.release)
        )
        is_covered = may_score or before.id == after.id or old_revision.id == revision.id
        self.can_split = is_covered and (old_revision.id == revision.id or before.can_run)
        self.figures = list(dict.fromkeys(version.outputs[0].name for version in (before, after) if version.outputs))
        # A classifier that runs elsewhere may read more than we store.
        self._otherwise = Topic.ROUNDING if before.can_run else Topic.SUPPLIED
        inputs = [pair for pair in before.inputs if is_covered or pair in after.inputs]
        self.compared = (*inputs, *(Pair(pipeline, "p_astro") for pipeline in pipelines_of(inputs)))
        pipelines = before.pipelines if before.pipelines == after.pipelines else ()
        self._moves_p_astro = {Pair(name, what) for name in pipelines for what in ("p_astro", "added", "dropped")}
        shared = set(before.pipelines) & set(after.pipelines)
        self._gaps = [
            [gap for gap in version.settings.heeded_gaps(its_revision.coverage.gaps) if gap.pipeline in shared]
            for its_revision, version in (old, new)
        ]
        self._of_model = _model_causes(before, after)
        if not is_covered and all(cause.topic is not Topic.COVERAGE for cause in self._of_model):
            self._of_model.insert(0, Cause(Topic.COVERAGE, details=(f"{before} {before.why_unfit(revision)}",)))

    def span_changes(self, gps_time: float) -> tuple[str, ...]:
        """In words, each search that counts as running at this time on one side alone."""
        was_off, is_off = (
            {gap.pipeline for gap in gaps if gap.gps_start <= gps_time < gap.gps_end} for gaps in self._gaps
        )
        return tuple(
            f"{printed_pipeline(name)} was {'not running' if name in is_off else 'running'}"
            for name in sorted(was_off ^ is_off)
        )

    def causes(self, changes: TriggerChanges, before: Record, after: Record, gps_time: float) -> Causes:
        """Why one candidate's score went from `before` to `after`."""
        of_data, of_model = list(trigger_causes(changes, self.compared)), self._of_model
        if spans := self.span_changes(gps_time):
            of_data.append(Cause(Topic.COVERAGE, details=spans))
            of_model = [cause for cause in of_model if cause.details != (_OTHER_GAPS,)]
        if self._moves_p_astro and self._moves_p_astro.isdisjoint(changes) and _differs(before, after, "max_p_astro"):
            # Whether a pipeline gives p_astro anywhere in a revision decides if its silence leaves the maximum open.
            of_data.append(Cause(Topic.COVERAGE, details=("p_astro",)))
        if len({score.get("signal_rate_per_year") for score in (before, after)} - {None}) > 1:
            of_data.append(Cause(Topic.RATE))
        if of_data or of_model:
            return Causes([*of_data, *of_model] if self.can_split else [*of_model, *of_data])
        has_moved = any(_differs(before, after, name) for name in self.figures)
        return only(self._otherwise if has_moved else Topic.SAME_INPUTS)


def trigger_changes(before: Loudest, after: Loudest, quantities: Collection[str]) -> TriggerChanges:
    """How one candidate's loudest triggers differ between two revisions, in these quantities."""
    changes = [Pair(name, "added" if name in after else "dropped") for name in before.keys() ^ after.keys()]
    for name in before.keys() & after.keys():
        changes += [Pair(name, quantity) for quantity in quantities if _differs(before[name], after[name], quantity)]
    return frozenset(changes)


# Many events fall into a few patterns.
@lru_cache(maxsize=4096)
def trigger_causes(changes: TriggerChanges, compared: tuple[Pair, ...]) -> Causes:
    """The changes in these pairs, for each pipeline."""
    causes = []
    for pipeline in pipelines_of(compared):
        name = printed_pipeline(pipeline)
        for verb, topic in (("added", Topic.TRIGGER_ADDED), ("dropped", Topic.TRIGGER_DROPPED)):
            if (pipeline, verb) in changes:
                causes.append(Cause(topic, name))
        if changed := tuple(pair.quantity for pair in compared if pair.pipeline == pipeline and pair in changes):
            causes.append(Cause(Topic.QUANTITIES, name, changed))
    return Causes(causes)


def _differs(old: Record, new: Record, name: str) -> bool:
    if (bound := bound_column(name)) and old[bound] != new[bound]:
        return True
    was, now = old.get(name), new.get(name)
    if isinstance(was, float) and isinstance(now, float):
        return not math.isclose(was, now, rel_tol=UNIT_ROUNDING)
    return bool(was != now)


def _model_causes(before: ModelVersion, after: ModelVersion) -> list[Cause]:
    """How two versions differ. Empty for one and the same."""
    if before.id == after.id:
        return []
    old, new = before.settings, after.settings
    is_made_alike = (old.classifier, old.recipe) == (new.classifier, new.recipe)
    differs = {
        "classifier": old.classifier != new.classifier,
        "recipe": old.recipe != new.recipe,
        "features": old.features != new.features,
        "pipelines": old.pipelines != new.pipelines,
        "seed": old.seed != new.seed,
        "hyperparameters": is_made_alike and old.hyperparameters != new.hyperparameters,
        "rules of scoring": old.rules != new.rules,
        "derived features": is_made_alike and old.derived_features != new.derived_features,
        "supplied log-odds": is_made_alike and before.scores_sha256 != after.scores_sha256,
        "training mock": before.training.id != after.training.id,
        "choice of injections": before.training.id == after.training.id and old.campaign != new.campaign,
        "library versions": before.library_versions != after.library_versions,
    }
    reasons = tuple(name for name, is_different in differs.items() if is_different)
    coverage = _coverage_differences(before, after)
    causes = [Cause(Topic.COVERAGE, details=coverage)] if coverage else []
    if reasons or not causes:
        causes.append(Cause(Topic.VERSION, _relation(before, after), reasons or ("same settings",)))
    return causes


def _relation(before: ModelVersion, after: ModelVersion) -> str:
    if before.name != after.name:
        return "other model"
    return "older version" if after.number < before.number else "new version"


def _coverage_differences(before: ModelVersion, after: ModelVersion) -> tuple[CoverageStep | str, ...]:
    """What one version takes and the other would have taken too, had it been covered."""
    differences: list[CoverageStep | str] = []
    for has, lacks, verb in ((after, before, "added"), (before, after, "dropped")):
        wanted = has.inputs if lacks.settings.reads_every_search else lacks.settings.inputs(has.training.coverage)
        extra = [pair for pair in has.inputs if pair not in lacks.inputs and pair in wanted]
        whole = [pipeline for pipeline in pipelines_of(extra) if pipeline not in lacks.pipelines]
        differences += [CoverageStep(verb, pipeline, None) for pipeline in whole]
        differences += [CoverageStep(verb, *pair) for pair in extra if pair.pipeline not in whole]
    if before.far_cut_hz and after.far_cut_hz and before.far_cut_hz != after.far_cut_hz:
        differences.append(
            f"FAR cut from {describe_far_cut(before.far_cut_hz)} to {describe_far_cut(after.far_cut_hz)}"
        )
    if before.pipelines == after.pipelines and before.span_searches != after.span_searches:
        differences.append(_OTHER_GAPS)
    return tuple(differences)
