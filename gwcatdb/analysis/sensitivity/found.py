"""Which of a campaign's injections each selection finds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.analysis.sensitivity.lists import ReleaseList
from gwcatdb.arrays import Booleans
from gwcatdb.domain.campaigns import TRUTH, Campaign, SearchReach, figure_column
from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.sensitivity import COMBINED, UNION, Rule
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_YEAR
from gwcatdb.ingest.coverage.silences import lies_in
from gwcatdb.models.campaigns.triggers import as_triggers, columns_of
from gwcatdb.models.features import Triggers
from gwcatdb.progress import tracked

#: Bounds the memory that scoring takes.
_ROWS_PER_BATCH = 100_000


@dataclass(frozen=True)
class Found:
    """By selection, the rows that it found, and those for which the campaign lacks a result that could find them.

    `at_equal_noise` is what the union finds where it has no more false alarms than one search has.
    """

    is_found: Mapping[str, Booleans]
    is_unknown: Mapping[str, Booleans]
    at_equal_noise: Booleans


def needed_columns(campaign: Campaign, lists: Sequence[ReleaseList], rule: Rule) -> list[str]:
    searches = {search for each in lists for search in each.reaches} or campaign.coverage.pipelines
    figures = ["far_per_year", "p_astro"] if rule.kind == "p-astro" else ["far_per_year"]
    read = (pair for each in lists for pair in each.run.version.inputs if pair.pipeline in each.reaches)
    return [*TRUTH, *(figure_column(figure, search) for search in searches for figure in figures), *columns_of(read)]


def in_campaign(campaign: Campaign, gps_times: pd.Series) -> pd.Series:
    return pd.concat([gps_times.between(*period) for period in campaign.periods.values()], axis=1).any(axis=1)


def own_time(campaign: Campaign, lists: Sequence[ReleaseList], position: int, gps_times: pd.Series) -> pd.Series:
    """Whether each time is in the campaign, and is not that of an earlier release.

    Taking the best of two lists of the same time would be another rule.
    """
    is_own = in_campaign(campaign, gps_times)
    for earlier in lists[:position]:
        is_own &= ~earlier.searched(gps_times)
    return is_own


def found_by(campaign: Campaign, rows: pd.DataFrame, lists: Sequence[ReleaseList], rule: Rule) -> Found:
    """Apply each release's list to the rows of its own time or, with no release, the rule to each search's rows."""

    def unmarked() -> Booleans:
        return np.zeros(len(rows), dtype=bool)

    found = Found(defaultdict(unmarked), defaultdict(unmarked), unmarked())
    for run, period in campaign.periods.items() if not lists else ():
        reaches = {reach.pipeline: reach for reach in campaign.reaches if reach.observing_run == run}
        _mark_searches(found, rows[rows["gps_time"].between(*period)], reaches, rule, rule.threshold)
    for position, each in enumerate(lists):
        own = rows[own_time(campaign, lists, position, rows["gps_time"]) & each.searched(rows["gps_time"])]
        own = _as_released(own, each.run.revision.coverage, each)
        _mark_searches(found, own, each.reaches, rule, each.search_far_per_year)
        _mark_list(found, own, each)
    order = [*sorted(set(found.is_found) - {UNION, COMBINED}), UNION, *([COMBINED] if lists else [])]
    in_order = ({name: marks[name] for name in order} for marks in (found.is_found, found.is_unknown))
    return Found(next(in_order), next(in_order), found.at_equal_noise)


def _as_released(rows: pd.DataFrame, coverage: Coverage, each: ReleaseList) -> pd.DataFrame:
    """The rows without the FARs that the release would not hold: those beyond its cut, or in a search's gap."""
    fars = {}
    for search in each.reaches:
        far = rows[figure_column("far_per_year", search)]
        is_off = lies_in(rows["gps_time"], [gap for gap in coverage.gaps if gap.pipeline == search])
        fars[str(far.name)] = far.where((far <= coverage.far_cut_hz * SECONDS_PER_YEAR * FAR_CUT_SLACK) & ~is_off)
    return rows.assign(**fars)


def _mark_searches(
    found: Found, rows: pd.DataFrame, reaches: Mapping[str, SearchReach], rule: Rule, far_per_year: float
) -> None:
    for search, reach in reaches.items():
        far = rows[figure_column("far_per_year", search)]
        is_unknown = _lacks_masses(rows, reach)
        if rule.kind == "p-astro":
            is_found = far.notna() & (rows[figure_column("p_astro", search)] >= rule.threshold)
            is_unknown |= far.notna() & (not reach.has_p_astro)
        else:
            # FAR alone takes the candidate at which its list ends.
            is_found = far <= far_per_year if rule.kind == "fdr" else far < far_per_year
            is_unknown |= far.isna() & (far_per_year > reach.far_cut_hz * SECONDS_PER_YEAR * FAR_CUT_SLACK)
            found.at_equal_noise[rows.index[far < far_per_year / len(reaches)]] = True
        for selection in (search, UNION) if rule.kind != "p-astro" or reach.has_p_astro else (UNION,):
            found.is_found[selection][rows.index[is_found]] = True
            found.is_unknown[selection][rows.index[is_unknown]] = True


def _mark_list(found: Found, rows: pd.DataFrame, each: ReleaseList) -> None:
    inputs = [pair for pair in each.run.version.inputs if pair.pipeline in each.reaches]
    fars = rows[[figure_column("far_per_year", search) for search in each.reaches]]
    held = rows[fars.min(axis=1) <= each.weakest_per_year]
    for start in tracked(range(0, len(held), _ROWS_PER_BATCH)):
        batch = held.iloc[start : start + _ROWS_PER_BATCH]
        if len(triggers := as_triggers(batch, inputs)):
            scores = each.scorer.scores(Triggers(triggers), batch)
            found.is_found[COMBINED][scores.index[each.is_listed(scores)]] = True
    for search in {pair.pipeline for pair in inputs}:
        found.is_unknown[COMBINED][rows.index[_lacks_masses(rows, each.reaches[search])]] = True


def _lacks_masses(rows: pd.DataFrame, reach: SearchReach) -> pd.Series:
    return ~(rows["mass1_source"] + rows["mass2_source"]).between(reach.lightest, reach.heaviest)
