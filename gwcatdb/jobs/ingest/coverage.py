"""Reading a revision's coverage from its triggers."""

import logging

import pandas as pd

from gwcatdb.domain.content import Declared
from gwcatdb.domain.coverage import Coverage, Pair
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.frames import places
from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES, printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, QUANTITIES, needs_template, printed_quantity
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import FAR_CUT_SLACK, describe_far_cut, tightest_far_cut_hz

log = logging.getLogger(__name__)


def read_coverage(triggers: pd.DataFrame, declared: Declared) -> Coverage:
    """What the triggers carry, with what the user declared. A declaration filters nothing."""
    _refuse_blank_runs(triggers, declared)
    covered = covered_quantities(triggers)
    # A pipeline that searched and found nothing would have reported what all the others do.
    templated = [found for pipeline, found in covered.items() if pipeline not in UNMODELLED_PIPELINES]
    usual = set.intersection(*(templated or covered.values()))
    for pipeline in sorted(set(declared.pipelines) - set(covered)):
        log.warning(
            "%s is declared, but has no trigger: it counts as having found nothing.", printed_pipeline(pipeline)
        )
        covered[pipeline] = {each for each in usual if not (pipeline in UNMODELLED_PIPELINES and needs_template(each))}
    pairs = frozenset(Pair(pipeline, quantity) for pipeline, found in covered.items() for quantity in found)
    return Coverage(pairs, _far_cut_hz(triggers, declared))


def covered_quantities(triggers: pd.DataFrame) -> dict[str, set[str]]:
    given = [quantity for quantity in QUANTITIES if triggers[quantity].first_valid_index() is not None]
    present = triggers[given].notna().groupby(triggers["pipeline"])
    has_any, has_all = present.any(), present.all()
    covered: dict[str, set[str]] = {str(pipeline): set() for pipeline in has_any.index}
    for pipeline, found in covered.items():
        for quantity in (each for each in given if has_any.at[pipeline, each]):
            # A detector that was not observing leaves its columns empty, so any value will do there.
            if has_all.at[pipeline, quantity] or quantity in DETECTOR_QUANTITIES:
                found.add(quantity)
            else:
                lacking = triggers[(triggers["pipeline"] == pipeline) & triggers[quantity].isna()]
                log.warning(
                    "The %s of %s counts as not covered, because it is missing from %s: %s.",
                    printed_quantity(quantity),
                    printed_pipeline(pipeline),
                    counted(len(lacking), "trigger"),
                    places(lacking),
                )
    # Nearly every search reports one, so its absence is likelier than any other to be a misspelt header.
    if without := [pipeline for pipeline in covered if "snr" not in given or not has_any.at[pipeline, "snr"]]:
        log.warning(
            "The SNR of %s counts as not covered, because no trigger has one. If a column holds it, name that snr "
            "or, in a wide table, snr_%s.",
            listed(map(printed_pipeline, without)), without[0],
        )  # fmt: skip
    return covered


def _far_cut_hz(triggers: pd.DataFrame, declared: Declared) -> float:
    if declared.far_cut_hz is None:
        return tightest_far_cut_hz(triggers["far_hz"].max())
    if beyond := int((triggers["far_hz"] > declared.far_cut_hz * FAR_CUT_SLACK).sum()):
        cut = describe_far_cut(declared.far_cut_hz)
        log.warning("Beyond the declared FAR cut of %s, and kept: %s.", cut, counted(beyond, "trigger"))
    return declared.far_cut_hz


def _refuse_blank_runs(triggers: pd.DataFrame, declared: Declared) -> None:
    everywhere = set(triggers["pipeline"].unique())
    gaps = []
    for run, (start, end) in OBSERVING_RUNS.items():
        found = set(triggers["pipeline"][triggers["time"].between(start, end, inclusive="left")].unique())
        if found and (absent := everywhere - found - set(declared.pipelines)):
            gaps.append(f"{run} has no trigger from {listed(map(printed_pipeline, sorted(absent)))}")
    if gaps:
        raise RefusedError(
            f"{listed(gaps)}, though the rest of these data have. A search that did not run would be scored "
            "as one that found nothing. Ingest each observing run as a release of its own or, if every "
            f"pipeline did search throughout, declare it with --searched {','.join(sorted(everywhere))}."
        )
