"""From a campaign's rows and some releases' lists to a selection function."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from gwcatdb.analysis.sensitivity.found import Found, in_campaign
from gwcatdb.analysis.sensitivity.lists import ReleaseList
from gwcatdb.analysis.sensitivity.volumes import REFERENCE_MASSES, reference_volumes
from gwcatdb.arrays import Booleans
from gwcatdb.domain.campaign_content import CampaignContent
from gwcatdb.domain.campaigns import Campaign, lacking_masses_phrase
from gwcatdb.domain.coverage import describe_gaps
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.sensitivity import COMBINED, UNION, Rule, SelectionFunction, Volume
from gwcatdb.models.campaigns.population import black_hole_weights


def passing(campaign: Campaign, lists: Sequence[ReleaseList]) -> pd.DataFrame:
    """By id, the releases' candidates that pass the rule in their own time, with their facts and scores.

    Each has its `review`, and says whether that or GraceDB has it `left_out`.
    """
    if not lists:
        return pd.DataFrame(columns=["probability", "superevent_status", "left_out"])
    frames = []
    for each in lists:
        table = each.table
        rows = table.facts.assign(
            release=str(table.revision), review=table.review, left_out=pd.Series(table.left_out, dtype="str")
        )
        rows = rows[each.is_own & in_campaign(campaign, rows["gps_time"])]
        frames.append(rows.join(each.scores[each.is_listed(each.scores)], how="inner"))
    return pd.concat(frames).sort_values("gps_time")


def measure(
    campaign: Revision, content: CampaignContent, lists: Sequence[ReleaseList], rule: Rule, found: Found
) -> SelectionFunction:
    assert campaign.campaign
    if not (volumes := tuple(reference_volumes(content, found))):
        raise RefusedError(f"{campaign} has no injection near any of the reference masses. Give the LVK's mixture.")
    candidates = passing(campaign.campaign, lists)
    # A release of significant events was cut before it was combined, and its searches' injections were not.
    gains = _gains(content.rows, found, rule) if all(each.weakest_per_year == math.inf for each in lists) else ()
    remarks = [*gains, *_times(campaign.campaign, lists), *_limits(campaign.campaign, lists, candidates, volumes)]
    if not found.is_found[COMBINED if lists else UNION].any():
        raise RefusedError(f"No injection of {campaign} passes {rule} in the time that was searched. Loosen the rule.")
    false_alarms = _false_alarms(campaign.campaign, lists, rule)
    return SelectionFunction(
        campaign=campaign,
        runs=tuple(each.run for each in lists),
        rule=rule,
        volumes=volumes,
        false_alarms_per_year={name: float(false_alarms[name]) for name in found.is_found if name in false_alarms},
        candidate_ids=tuple(candidates.index.tolist()),
        expected_noise=float((1 - candidates["probability"][candidates["superevent_status"].isna()]).sum()),
        remarks=tuple(remarks),
    )


def _false_alarms(campaign: Campaign, lists: Sequence[ReleaseList], rule: Rule) -> Mapping[str, float]:
    """Each selection's rate over the releases that have it, each by its own live time."""
    if not lists:
        searches = campaign.coverage.pipelines
        return dict.fromkeys(searches, rule.threshold) | {UNION: len(searches) * rule.threshold}
    timed = [each for each in lists if each.own_years]
    rates = pd.DataFrame(each.false_alarms_per_year() for each in timed)
    years = np.array([each.own_years for each in timed])
    return {name: (rates[name] * years).sum() / years[rates[name].notna()].sum() for name in rates.columns}


def _gains(rows: pd.DataFrame, found: Found, rule: Rule) -> Iterator[str]:
    """What combining gains, and what each search adds, for a population as wide as the sky's."""
    weights, is_found = black_hole_weights(rows), found.is_found

    def share(part: Booleans, whole: Booleans) -> float:
        return float(weights[part].sum() / weights[whole].sum()) if weights[whole].any() else math.nan

    searches = [name for name in is_found if name not in (UNION, COMBINED)]
    if len(searches) < 2 or not weights[is_found[UNION]].any() or found.may_lack(UNION, weights):
        return
    is_alone = np.sum([is_found[name] for name in searches], axis=0) == 1
    adds = (f"{printed_pipeline(name)} {share(is_found[name] & is_alone, is_found[UNION]):.1%}" for name in searches)
    yield f"For a population like GWTC-3's black holes, each search adds to the others: {listed(adds)}."
    if COMBINED in is_found:
        gain = f"Of those, the list finds {share(is_found[COMBINED], is_found[UNION]):.3f} times as many as the union"
        if rule.kind == "far":
            at_equal = share(is_found[COMBINED], found.at_equal_noise)
            gain += f", and {at_equal:.3f} times as many as the union would at the list's rate of false alarms"
        yield f"{gain}."


def _times(campaign: Campaign, lists: Sequence[ReleaseList]) -> Iterator[str]:
    """The time in which injections count, and each search that has only a part of it."""
    if lists:
        searches = {str(each.run.revision): set(each.reaches) for each in lists}
        times = (f"{each.run.revision} searched {each.counted_time}" for each in lists)
        yield f"To judge by the candidates, {'; '.join(times)}. Injections count only then."
    else:
        searches = {
            run: {reach.pipeline for reach in campaign.reaches if reach.observing_run == run}
            for run in campaign.periods
        }
    parts = [
        f"{printed_pipeline(search)} in {lacking}"
        for search in sorted(set().union(*searches.values()))
        if (lacking := listed(where for where, own in searches.items() if search not in own))
    ]
    parts += filter(None, [describe_gaps(gap for each in lists for gap in each.run.revision.coverage.gaps)])
    if parts:
        yield f"A search finds nothing where it did not run: {'; '.join(parts)}."
    if campaign.gaps:
        yield f"The campaign has no result of {describe_gaps(campaign.gaps)}."


def _limits(
    campaign: Campaign, lists: Sequence[ReleaseList], candidates: pd.DataFrame, volumes: Sequence[Volume]
) -> Iterator[str]:
    given = {(volume.mass1_source, volume.mass2_source) for volume in volumes}
    if left_out := [f"{mass1:g} + {mass2:g}" for mass1, mass2 in REFERENCE_MASSES if (mass1, mass2) not in given]:
        yield f"The campaign does not span {listed(left_out)}, which have no volume here."
    reaches = [reach for each in lists for reach in each.reaches.values()] or campaign.reaches
    if lacking := lacking_masses_phrase({reach.pipeline: reach for reach in reaches if reach.lacking_masses}.values()):
        yield f"The campaign {lacking}. A population that reaches those gets too small a volume."
    if lists and lists[0].rule.kind == "fdr":
        yield (
            f"The list ends at a p_astro of {1 / (1 + np.exp(-lists[0].lowest_log_odds)):.3f}. A list by FAR alone, at "
            f"the same false discovery rate, ends at {lists[0].search_far_per_year:.3g} a year."
        )
    for each in lists:
        revision, passed = each.run.revision, each.scores.index[each.is_listed(each.scores)]
        if n_outside := len(passed.difference(candidates.index)):
            yield (
                f"Left out, as outside the campaign's time or within that of an earlier release: "
                f"{counted(n_outside, 'event')} of {revision}."
            )
        if each.weakest_per_year < math.inf:
            yield (
                f"{revision} holds significant events only, so its list is taken to need a best FAR of "
                f"{each.weakest_per_year:.3g} a year or less. If they were chosen otherwise, these volumes do not hold."
            )
        lacking = listed(run for run, has_segments in each.has_segments.items() if not has_segments)
        if each.time.needs_both_ligo and lacking:
            yield (
                f"Every candidate of {revision} has both LIGO detectors. If other times were not searched, store the "
                f"segments of {lacking}, so that their injections count as not found."
            )
        if revision.far_factors:
            yield f"The FARs of {revision} were raised, as declared. Those of the campaign are taken as they are."
