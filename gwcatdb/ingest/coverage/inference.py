"""Reading a revision's coverage from its triggers, from what is declared, and from the revision before it."""

import logging
from dataclasses import replace

import pandas as pd

from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import Coverage, Pair, pipelines_of
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import places, with_far
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, UNMODELLED_PIPELINES, printed_pipeline
from gwcatdb.domain.quantities import QUANTITIES, needs_template
from gwcatdb.ingest.coverage.far_cut import FEWEST_FOR_A_BULK, inferred_far_cut_hz, later_far_cut_hz, report_beyond
from gwcatdb.ingest.coverage.gaps import read_gaps
from gwcatdb.ingest.coverage.noise_count_check import require_filled_cut
from gwcatdb.ingest.coverage.quantities import covered_pairs
from gwcatdb.ingest.coverage.searches import check_spellings, require_whole_searches
from gwcatdb.ingest.previous_revision import Previous

log = logging.getLogger(__name__)


def read_coverage(triggers: pd.DataFrame, declared: Declared, previous: Previous | None) -> tuple[Coverage, Declared]:
    """The coverage, and the declarations that it rests on, new or kept. A declaration filters nothing."""
    last, found = previous.revision if previous else None, set(triggers["pipeline"].unique())
    _check_uncovered(triggers, declared, {*found, *(last.coverage.pipelines if last else ())})
    searched = {*declared.pipelines, *(_still_searching(triggers, found, previous) if previous else ())}
    searched -= {pair.pipeline for pair in declared.uncovered if pair.quantity == "far_hz"}

    ranked = with_far(triggers)
    # Under other factors the last revision's cut is on another scale.
    alike = previous if last and last.far_factors == declared.far_factors else None
    cut_hz = declared.far_cut_hz or (later_far_cut_hz(ranked, alike) if alike else inferred_far_cut_hz(ranked))
    check_spellings(triggers, {*searched, *(last.coverage.pipelines if last else ())})
    gaps = read_gaps(triggers, found | searched, declared, previous)
    require_whole_searches(triggers, cut_hz, replace(declared, pipelines=tuple(searched)), gaps, previous)
    is_declared = declared.far_cut_hz is not None
    if not is_declared:
        require_filled_cut(triggers, cut_hz, searched, previous)
    pairs = covered_pairs(triggers, declared, previous)
    for pipeline in sorted(searched - found):
        log.warning(
            "%s is covered, but has no trigger: it counts as having found nothing. If it did not search, declare "
            "--uncovered %s.",
            printed_pipeline(pipeline), pipeline,
        )  # fmt: skip
        kept = {pair for pair in last.coverage.pairs if pair.pipeline == pipeline} if last else set()
        pairs |= (kept or _usual_pairs(pipeline, pairs, found)) - set(declared.uncovered)

    pipelines = {*declared.pipelines, *(last.declared_pipelines if last else ())} & set(pipelines_of(pairs))
    is_declared |= bool(last and last.far_cut_is_declared and last.coverage.far_cut_hz == cut_hz)
    report_beyond(ranked, cut_hz, is_declared=is_declared)
    declared = replace(declared, pipelines=tuple(sorted(pipelines)), far_cut_hz=cut_hz if is_declared else None)
    return Coverage(frozenset(pairs), cut_hz, gaps), declared


def _still_searching(triggers: pd.DataFrame, found: set[str], previous: Previous) -> set[str]:
    """The last revision's searches that had a trigger or none, so that having as few now is no sign of a change.

    What is added to a revision keeps all of its declared searches.
    """
    last = previous.revision
    # Any other search that goes with one row is likelier to have been a slip in that row.
    usual = set(last.coverage.pipelines) & set(DEFAULT_PIPELINES)
    vanished = usual - found if len(triggers) < FEWEST_FOR_A_BULK else set()
    sparse = {
        each for each in {*last.declared_pipelines, *vanished} if (previous.triggers["pipeline"] == each).sum() <= 1
    }
    return sparse | set(last.declared_pipelines if "is_carried" in triggers else ())


def _usual_pairs(pipeline: str, pairs: set[Pair], found: set[str]) -> set[Pair]:
    """The pairs of a pipeline that has no trigger.

    A pipeline that searched and found nothing would have reported what all the others do.
    """
    others = found - UNMODELLED_PIPELINES or found
    usual = (quantity for quantity in QUANTITIES if all(Pair(each, quantity) in pairs for each in others))
    return {Pair(pipeline, each) for each in usual if not (pipeline in UNMODELLED_PIPELINES and needs_template(each))}


def _check_uncovered(triggers: pd.DataFrame, declared: Declared, known: set[str]) -> None:
    for pipeline, quantity in declared.uncovered:
        if pipeline not in known | set(declared.pipelines) and quantity != "far_hz":
            raise InputError(f"--uncovered names {pipeline}, but the searches here are {', '.join(sorted(known))}.")
        if quantity == "far_hz" and len(rows := triggers[triggers["pipeline"] == pipeline]):
            raise InputError(
                f"{places(rows)}: {printed_pipeline(pipeline)} has triggers, so it cannot be --uncovered. Remove its "
                f"rows, or name one quantity, as in {pipeline}.chirp_mass, or a time, as in {pipeline}@START..END."
            )
