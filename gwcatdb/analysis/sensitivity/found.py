"""Which of a campaign's injections each selection finds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gwcatdb.analysis.sensitivity.lists import ReleaseList
from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.candidates.own_time import is_unclaimed, searched_by
from gwcatdb.domain.campaigns import TRUTH, Campaign, SearchReach, figure_column
from gwcatdb.domain.coverage import Coverage, Gap
from gwcatdb.domain.sensitivity import COMBINED, UNION, Rule
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_YEAR
from gwcatdb.ingest.coverage.silences import lies_in
from gwcatdb.models.campaigns.triggers import as_triggers, columns_of
from gwcatdb.models.features import Triggers
from gwcatdb.progress import tracked

#: Bounds the memory that scoring takes.
_ROWS_PER_BATCH = 100_000
#: A volume is a lower bound if more of it than this may be missing.
LEAST_MISSING_SHARE = 0.02


@dataclass(frozen=True)
class Found:
    """By selection, the rows that it found, and those for which the campaign lacks a result that could find them.

    Those that are `cut_short` would find more, at any mass and time. `at_equal_noise` is what the union finds where
    it has no more false alarms than one search has.
    """

    is_found: Mapping[str, Booleans]
    is_unknown: Mapping[str, Booleans]
    cut_short: set[str]
    at_equal_noise: Booleans

    def may_lack(self, selection: str, weights: Floats, rows: Integers | slice = slice(None)) -> bool:
        """Whether the selection's sum of these rows' weights is only a lower bound."""
        is_found = self.is_found[selection][rows]
        missing = weights[self.is_unknown[selection][rows] & ~is_found].sum()
        return selection in self.cut_short or bool(missing > LEAST_MISSING_SHARE * weights[is_found].sum())


def needed_columns(campaign: Campaign, lists: Sequence[ReleaseList], rule: Rule) -> list[str]:
    searches = {search for each in lists for search in each.reaches} or campaign.coverage.pipelines
    figures = ["far_per_year", "p_astro"] if rule.kind == "p-astro" else ["far_per_year"]
    read = (pair for each in lists for pair in each.run.version.inputs if pair.pipeline in each.reaches)
    return [*TRUTH, *(figure_column(figure, search) for search in searches for figure in figures), *columns_of(read)]


def in_campaign(campaign: Campaign, gps_times: pd.Series) -> pd.Series:
    return pd.concat([gps_times.between(*period) for period in campaign.periods.values()], axis=1).any(axis=1)


def _own_time(campaign: Campaign, lists: Sequence[ReleaseList], position: int, gps_times: pd.Series) -> pd.Series:
    """Whether each time is in the campaign, and is that of the release at this position."""
    moments, earlier = lists[position].moments(gps_times), [each.table for each in lists[:position]]
    return (
        in_campaign(campaign, gps_times) & searched_by(lists[position].table, moments) & is_unclaimed(moments, earlier)
    )


def found_by(campaign: Campaign, rows: pd.DataFrame, lists: Sequence[ReleaseList], rule: Rule) -> Found:
    """Apply each release's list to the rows of its own time or, with no release, the rule to each search's rows."""

    def unmarked() -> Booleans:
        return np.zeros(len(rows), dtype=bool)

    found = Found(defaultdict(unmarked), defaultdict(unmarked), set(), unmarked())
    for run, period in campaign.periods.items() if not lists else ():
        reaches = {reach.pipeline: reach for reach in campaign.reaches if reach.observing_run == run}
        own = rows[rows["gps_time"].between(*period)]
        _mark_searches(found, own, reaches, _lacking(campaign, own, reaches), rule, rule.threshold)
    for position, each in enumerate(lists):
        own = rows[_own_time(campaign, lists, position, rows["gps_time"])]
        coverage = each.run.revision.coverage
        own, lacking = _as_released(own, coverage, each.reaches), _lacking(campaign, own, each.reaches, coverage.gaps)
        _mark_searches(found, own, each.reaches, lacking, rule, each.search_far_per_year)
        _mark_list(found, own, each)
        for search in set(each.run.version.pipelines) & set(each.reaches):
            found.is_unknown[COMBINED][own.index[lacking[search]]] = True
    order = [*sorted(set(found.is_found) - {UNION, COMBINED}), UNION, *([COMBINED] if lists else [])]
    return replace(found, is_found={name: found.is_found[name] for name in order})


def _is_off(rows: pd.DataFrame, search: str, gaps: Iterable[Gap]) -> pd.Series:
    return lies_in(rows["gps_time"], [gap for gap in gaps if gap.pipeline == search])


def _as_released(rows: pd.DataFrame, coverage: Coverage, searches: Iterable[str]) -> pd.DataFrame:
    """The rows without the FARs that the release would not hold: those beyond its cut, or in a search's gap."""
    fars = {}
    for search in searches:
        far = rows[figure_column("far_per_year", search)]
        is_within = far <= coverage.far_cut_hz * SECONDS_PER_YEAR * FAR_CUT_SLACK
        fars[str(far.name)] = far.where(is_within & ~_is_off(rows, search, coverage.gaps))
    return rows.assign(**fars)


def _lacking(
    campaign: Campaign, rows: pd.DataFrame, reaches: Mapping[str, SearchReach], release_gaps: Sequence[Gap] = ()
) -> dict[str, pd.Series]:
    """By search, the rows for whose masses or time the campaign has no result, though the search ran."""
    masses, lacking = rows["mass1_source"] + rows["mass2_source"], {}
    for search, reach in reaches.items():
        is_lacking = ~masses.between(reach.lightest, reach.heaviest) | _is_off(rows, search, campaign.gaps)
        lacking[search] = is_lacking & ~_is_off(rows, search, release_gaps)
    return lacking


def _mark_searches(
    found: Found,
    rows: pd.DataFrame,
    reaches: Mapping[str, SearchReach],
    lacking: Mapping[str, pd.Series],
    rule: Rule,
    far_per_year: float,
) -> None:
    for search, reach in reaches.items():
        far = rows[figure_column("far_per_year", search)]
        if rule.kind == "p-astro" and not reach.has_p_astro:
            found.cut_short.update((search, UNION))
            continue
        if rule.kind == "p-astro":
            is_found = far.notna() & (rows[figure_column("p_astro", search)] >= rule.threshold)
        else:
            # FAR alone takes the candidate at which its list ends.
            is_found = far <= far_per_year if rule.kind == "fdr" else far < far_per_year
            found.at_equal_noise[rows.index[far < min(rule.threshold / len(reaches), far_per_year)]] = True
            if far_per_year > reach.far_cut_hz * SECONDS_PER_YEAR * FAR_CUT_SLACK:
                found.cut_short.update((search, UNION))
        for selection in (search, UNION):
            found.is_found[selection][rows.index[is_found]] = True
            found.is_unknown[selection][rows.index[lacking[search]]] = True


def _mark_list(found: Found, rows: pd.DataFrame, each: ReleaseList) -> None:
    inputs = [pair for pair in each.run.version.inputs if pair.pipeline in each.reaches]
    fars = rows[[figure_column("far_per_year", search) for search in each.reaches]]
    held = rows[fars.min(axis=1) <= each.weakest_per_year]
    for start in tracked(range(0, len(held), _ROWS_PER_BATCH)):
        batch = held.iloc[start : start + _ROWS_PER_BATCH]
        if len(triggers := as_triggers(batch, inputs)):
            scores = each.scorer.scores(Triggers(triggers), batch)
            found.is_found[COMBINED][scores.index[each.is_listed(scores)]] = True
