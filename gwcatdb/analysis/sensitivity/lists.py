"""One release's list: its rule, which candidates and injections pass through alike, and the time that it holds for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import sqlalchemy as sa

from gwcatdb.candidates.own_time import own_candidates, own_share
from gwcatdb.candidates.refitted import refitted
from gwcatdb.candidates.searched_time import SearchedTime, searched_time
from gwcatdb.candidates.table import CandidateTable
from gwcatdb.db.segments import load_network_states, observing_at
from gwcatdb.domain.best import reaches
from gwcatdb.domain.campaigns import Campaign, SearchReach, ran_in
from gwcatdb.domain.coverage import Coverage
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import command
from gwcatdb.domain.records import Revision, ScoreRun
from gwcatdb.domain.registry import Registry
from gwcatdb.domain.runs import nearest_run
from gwcatdb.domain.sensitivity import COMBINED, DEFAULT_FAR_PER_YEAR, UNION, Rule
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_YEAR, WEAK_FAR_HZ, describe_far_cut
from gwcatdb.ingest.segments.livetime import load_livetime
from gwcatdb.models.interface import RunState
from gwcatdb.models.loading import stored_log_odds
from gwcatdb.models.noise_counts import LOOSEST_CUT_HZ, lacks_weak
from gwcatdb.models.scoring import Scorer, giving_p_astro, load_scorer


@dataclass(frozen=True)
class Selected:
    """Where the one list of `select` ends, and where that by FAR alone would."""

    lowest_log_odds: float
    baseline_far_per_year: float


@dataclass(frozen=True)
class ReleaseList:
    """A release's list under one run of `combined`.

    `scores` are its own candidates', at the rule's rates. A search alone selects below `search_far_per_year`, unless
    the rule is on p_astro. `reaches` has each of the release's searches that the campaign has. A release of
    significant events only holds nothing whose best FAR is above `weakest_per_year`. `has_segments` goes by each
    observing run that the release shares with the campaign. `is_own` has the candidates of the time that no earlier
    release searched, which is `own_years` of its live time.
    """

    run: ScoreRun
    table: CandidateTable
    rule: Rule
    scorer: Scorer
    scores: pd.DataFrame
    lowest_log_odds: float
    search_far_per_year: float
    reaches: Mapping[str, SearchReach]
    time: SearchedTime
    states: pd.DataFrame
    has_segments: Mapping[str, bool]
    livetime_years: float
    is_own: pd.Series
    own_years: float
    weakest_per_year: float

    def is_listed(self, scores: pd.DataFrame) -> pd.Series:
        """The rule itself, on rows of a run of `combined`."""
        if self.rule.kind == "far":
            return (scores["combined_far_per_year"] < self.rule.threshold) & (scores["combined_far_bound"] != ">")
        if self.rule.kind == "p-astro":
            return pd.Series(reaches(scores, self.rule.threshold, "combined_p_astro"))
        return pd.Series(stored_log_odds(scores) >= self.lowest_log_odds, scores.index)

    @property
    def counted_time(self) -> SearchedTime:
        """Without segments, nothing says which detectors were observing at an injection's time."""
        return replace(self.time, needs_both_ligo=self.time.needs_both_ligo and any(self.has_segments.values()))

    def moments(self, gps_times: pd.Series) -> pd.DataFrame:
        """These times, with the detectors that the segments have `observing`."""
        return pd.DataFrame({"gps_time": gps_times, "observing": observing_at(self.states, gps_times)})

    def false_alarms_per_year(self) -> dict[str, float]:
        """By selection. A threshold on FAR states them, or else the release's own p_astro do, where it has any."""
        combined = (1 - self.scores["probability"][self.is_listed(self.scores)]).sum() / self.livetime_years
        if self.rule.kind != "p-astro":
            rates = dict.fromkeys(self.reaches, self.search_far_per_year)
            rates[UNION] = sum(rates.values())
            cut_per_year = self.run.revision.coverage.far_cut_hz * SECONDS_PER_YEAR
            most = len(self.reaches) * min(self.weakest_per_year, cut_per_year)
            return rates | {COMBINED: min(self.rule.threshold, most) if self.rule.kind == "far" else combined}
        triggers = self.table.triggers
        searches = sorted(giving_p_astro(triggers) & set(self.reaches))
        taken = triggers[reaches(triggers, self.rule.threshold) & triggers["pipeline"].isin(searches)]
        noise = 1 - taken["p_astro"]
        counts = {search: noise[taken["pipeline"] == search].sum() for search in searches}
        if len(searches) == len(self.reaches):
            # The searches' p_astro need not agree, and the union has no less noise than any of them.
            counts[UNION] = max([noise.groupby(taken["candidate_id"]).min().sum(), *counts.values()])
        return {name: count / self.livetime_years for name, count in counts.items()} | {COMBINED: combined}


def fitting_run(registry: Registry, revision: Revision, campaign: Revision) -> ScoreRun:
    if run := registry.combined_run(revision):
        return run
    raise RefusedError(f"{revision} has no combined figures. To score it:\n  {_training_line(revision, campaign)}")


def release_list(
    connection: sa.Connection,
    registry: Registry,
    table: CandidateTable,
    earlier: Sequence[CandidateTable],
    campaign: Revision,
    rule: Rule,
    selected: Selected | None,
) -> ReleaseList:
    """The list of a table that has a run of `combined`. `selected` is given where the rule is `select`'s."""
    run, revision = table.combined_run, table.revision
    assert run and campaign.campaign
    release_runs = set(table.facts["gps_time"].map(nearest_run))
    shared = _require_fit(run, campaign, campaign.campaign, release_runs)
    scorer = load_scorer(connection, revision, run.version, run)
    scores, lowest_log_odds = table.scores[run.version.id], math.nan
    search_far_per_year = min(rule.threshold, revision.coverage.far_cut_hz * SECONDS_PER_YEAR)
    livetime = load_livetime(connection, registry, revision, None)
    if not livetime.seconds:
        raise RefusedError(
            f"{revision} spans no time, so no injection lies within it. Give a release of a whole search."
        )
    if selected:
        scores, rates, _ = refitted(connection, table, run, livetime)
        scorer = replace(scorer, state=RunState(rates))
        lowest_log_odds, search_far_per_year = selected.lowest_log_odds, selected.baseline_far_per_year
    is_own = own_candidates(table, earlier)
    states = load_network_states(connection, 0 if revision.is_mock else registry.last_change)
    known = states["gps_start"][states["observing"].notna()]
    periods = {name: period for name, period in campaign.campaign.periods.items() if name in release_runs}
    return ReleaseList(
        run=run,
        table=table,
        rule=rule,
        scorer=scorer,
        scores=scores,
        lowest_log_odds=lowest_log_odds,
        search_far_per_year=search_far_per_year,
        reaches=shared,
        time=searched_time(table.facts),
        states=states,
        has_segments={name: bool(known.between(*period).any()) for name, period in periods.items()},
        livetime_years=livetime.seconds / SECONDS_PER_YEAR,
        is_own=is_own,
        own_years=own_share(table, is_own, livetime) * livetime.seconds / SECONDS_PER_YEAR,
        weakest_per_year=_weakest_per_year(table, livetime.least_s),
    )


def _weakest_per_year(table: CandidateTable, searched_s: float) -> float:
    """The highest best FAR that a release of significant events only may hold. It is infinite for any other."""
    best_far_hz, cut_hz = table.triggers.groupby("candidate_id")["far_hz"].min(), table.revision.coverage.far_cut_hz
    if cut_hz <= WEAK_FAR_HZ or not lacks_weak(best_far_hz.to_numpy(), min(cut_hz, LOOSEST_CUT_HZ), searched_s):
        return math.inf
    return max(best_far_hz.max() * SECONDS_PER_YEAR, DEFAULT_FAR_PER_YEAR)


def _require_fit(run: ScoreRun, name: Revision, campaign: Campaign, release_runs: set[str]) -> dict[str, SearchReach]:
    """The release's searches in the campaign, once that is known to have all that the version reads."""
    revision, version = run.revision, run.version
    runs = campaign.shared_runs(str(name), str(revision), release_runs)
    shared = campaign.shared_with(revision.coverage, runs)
    had = Coverage(frozenset(pair for reach in shared.values() for pair in reach.pairs), math.inf)
    read = [pair for pair in version.inputs if any(ran_in(revision.coverage, pair.pipeline, each) for each in runs)]
    causes = [f"reads what {name} lacks: {missing}"] if (missing := had.describe_missing(read)) else []
    for search, reach in shared.items():
        if search in version.pipelines and (version.far_cut_of(search) or math.inf) > reach.far_cut_hz * FAR_CUT_SLACK:
            causes.append(
                f"reads {printed_pipeline(search)} beyond its cut in {name}, of {describe_far_cut(reach.far_cut_hz)}"
            )
    if causes:
        raise RefusedError(
            f"The list of {revision} cannot be applied to these injections. {version} {'. It '.join(causes)}. To train "
            f"models that fit, whose list may differ:\n  {_training_line(revision, name)}"
        )
    return shared


def _training_line(revision: Revision, campaign: Revision) -> str:
    return command("curate", "--release", revision, "--on", campaign, "--out", "report")
