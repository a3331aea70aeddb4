"""The signals that a campaign has for one release, and the settings of a version that learns from them."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.db.campaigns import load_found_injections
from gwcatdb.db.database import Database
from gwcatdb.domain.campaigns import TRUTH, CampaignSettings, SearchReach, figure_column, lacking_masses_phrase
from gwcatdb.domain.coverage import Coverage, Pair, pipelines_of
from gwcatdb.domain.errors import RefusedError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import listed
from gwcatdb.domain.records import Revision
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import FAR_CUT_SLACK, SECONDS_PER_YEAR
from gwcatdb.models.campaigns.population import CLASSES, POPULATION, sky_weights
from gwcatdb.models.campaigns.triggers import as_triggers, columns_of
from gwcatdb.models.loading import fully_searched
from gwcatdb.models.noise_counts import LOOSEST_CUT_HZ

log = logging.getLogger(__name__)

#: More would only cost time.
_MOST_SIGNALS = 20_000
#: A campaign spans the black holes if it has these classes, and first masses from the one of these to the other.
_BLACK_HOLE_CLASSES, _BLACK_HOLE_MASSES = CLASSES[2:5], (10.0, 50.0)


@dataclass(frozen=True)
class CampaignSignals:
    """The injections of a release's own runs that a search found within its cut, with `weights` for the sky.

    `rows` has a FAR only where it is within the cut. Their index is negative, so that it is no stored candidate's id.
    `remark` says what is left out.
    """

    campaign: Revision
    release: str | None
    runs: tuple[str, ...]
    reaches: Mapping[str, SearchReach]
    far_cuts_hz: Mapping[str, float]
    pairs: tuple[Pair, ...]
    rows: pd.DataFrame
    weights: Floats
    remark: str

    def settings(self, noise_mock: Revision) -> CampaignSettings:
        pairs = tuple(pair for pair in self.pairs if pair in noise_mock.coverage.pairs)
        floors_hz = {name: reach.far_floor_hz for name, reach in self.reaches.items() if reach.far_floor_hz}
        return CampaignSettings(
            self.release, self.runs, POPULATION, str(noise_mock), pairs, self.far_cuts_hz, floors_hz
        )

    def sample(self, inputs: Sequence[Pair], seed: int, lost_share: float) -> tuple[pd.DataFrame, pd.Series]:
        """Thin the signals by rejection, so that none comes twice. It gives their triggers, and what each still weighs.

        Those that weigh more than 1 were too rare to be thinned. Their excess is at most `lost_share` of the whole.
        """
        rng, weights = np.random.default_rng(seed), self.weights * self._fully_searched(inputs)
        if not weights.any():
            searches = listed(map(printed_pipeline, pipelines_of(inputs)))
            raise RefusedError(f"{self.campaign} has no run in which all of {searches} ran. Give fewer --pipelines.")
        chances = weights / _largest_weight(weights, lost_share)
        is_kept = rng.random(len(chances)) < chances
        triggers = as_triggers(self.rows[is_kept], inputs)
        for search, far_hz in triggers.groupby("pipeline")["far_hz"]:
            triggers.loc[far_hz.index, "far_hz"] = _unrounded(far_hz.to_numpy(), self.far_cuts_hz[str(search)], rng)
        return triggers, pd.Series(np.maximum(chances[is_kept], 1), self.rows.index[is_kept])

    def _fully_searched(self, inputs: Sequence[Pair]) -> Booleans:
        """Whether the campaign has all of these searches at each row's time."""
        assert self.campaign.campaign
        had = {(reach.observing_run, reach.pipeline) for reach in self.campaign.campaign.reaches}
        runs = [run for run in self.runs if all((run, search) in had for search in pipelines_of(inputs))]
        is_inside = np.zeros(len(self.rows), dtype=bool)
        for run in runs:
            is_inside |= self.rows["gps_time"].between(*OBSERVING_RUNS[run]).to_numpy()
        return is_inside & fully_searched(self.rows, inputs, self.campaign.coverage.gaps).to_numpy()


def load_signals(
    database: Database, campaign: Revision, coverage: Coverage, release: str | None, release_runs: Collection[str]
) -> CampaignSignals:
    """The signals for a release with this coverage and these observing runs. What cannot train a model is refused."""
    assert campaign.campaign
    whose = release or "The release"
    runs = campaign.campaign.shared_runs(str(campaign), whose, release_runs)
    if not (reaches := campaign.campaign.shared_with(coverage, runs)):
        raise RefusedError(
            f"{campaign} has none of the searches of {whose}, which are {', '.join(coverage.pipelines)}, throughout "
            f"{listed(runs)}. Give another campaign, or a mock."
        )
    cuts_hz = {name: min(reach.far_cut_hz, coverage.far_cut_hz, LOOSEST_CUT_HZ) for name, reach in reaches.items()}
    pairs = sorted(pair for reach in reaches.values() for pair in reach.pairs & coverage.pairs)
    log.info("Reading %s", campaign)
    with database.reading() as connection:
        spans = [OBSERVING_RUNS[run] for run in runs]
        rows = load_found_injections(connection, campaign, [*TRUTH, *columns_of(pairs)], spans)
    rows = _usable(rows, reaches, cuts_hz, pairs)
    weights, lacking = sky_weights(rows)
    _require_black_holes(campaign, runs, rows["mass1_source"], lacking)
    remarks = _remarks(campaign, coverage, sorted(set(release_runs) - set(runs)), reaches, lacking)
    is_cut_off = bool(lacking) and any(reach.lacking_masses for reach in reaches.values())
    if (is_cut_off or set(lacking) & set(CLASSES[:2])) and len(pairs) > len(reaches):
        # The noise at those masses would be all that a model knew of them.
        pairs = [pair for pair in pairs if pair.quantity == "far_hz"]
        remarks.append("So no mass is used.")
    rows = rows.set_axis(pd.Index(-2 - np.arange(len(rows))))[weights > 0]
    remark = " ".join(remarks)
    return CampaignSignals(campaign, release, runs, reaches, cuts_hz, tuple(pairs), rows, weights[weights > 0], remark)


def _usable(
    rows: pd.DataFrame, reaches: Mapping[str, SearchReach], cuts_hz: Mapping[str, float], pairs: Sequence[Pair]
) -> pd.DataFrame:
    """The rows with a trigger within its cut, of which every search could have had one, and whole ones only."""
    is_found, is_whole = np.zeros(len(rows), dtype=bool), np.ones(len(rows), dtype=bool)
    for search, reach in reaches.items():
        far = figure_column("far_per_year", search)
        rows[far] = rows[far].where(rows[far] <= cuts_hz[search] * SECONDS_PER_YEAR * FAR_CUT_SLACK)
        is_found |= rows[far].notna()
        is_whole &= (rows["mass1_source"] + rows["mass2_source"]).between(reach.lightest, reach.heaviest)
        # No simulated noise lacks its mass, so a model would take a missing one for a signal.
        figures = rows[columns_of(pair for pair in pairs if pair.pipeline == search)]
        is_whole &= rows[far].isna() | figures.notna().all(axis=1)
    return rows[is_found & is_whole]


def _require_black_holes(campaign: Revision, runs: Sequence[str], first_masses: pd.Series, lacking: list[str]) -> None:
    low, high = _BLACK_HOLE_MASSES
    lightest, heaviest = first_masses.min(), first_masses.max()
    if first_masses.empty:
        cause = "it has no injection within the FAR cut"
    elif lightest > low or heaviest < high:
        cause = f"its first masses run from {lightest:.3g} to {heaviest:.3g}, and must from {low:g} to {high:g}"
    elif rare := [name for name in lacking if name in _BLACK_HOLE_CLASSES]:
        cause = f"it has too few {listed(rare)}"
    else:
        return
    raise RefusedError(
        f"{campaign} does not span the black holes in {listed(runs)}: {cause}. Give the LVK's mixture, or its file of "
        "black holes."
    )


def _remarks(
    campaign: Revision,
    coverage: Coverage,
    other_runs: Sequence[str],
    reaches: Mapping[str, SearchReach],
    lacking: Sequence[str],
) -> list[str]:
    absent = listed(printed_pipeline(search) for search in coverage.pipelines if search not in reaches)
    masses = lacking_masses_phrase(reaches.values())
    remarks = {
        f"{campaign} lacks {listed(other_runs)}, so the signals are those of the release's other runs.": other_runs,
        f"{campaign} lacks {absent}, whose triggers are therefore not read.": absent,
        f"{campaign} {masses}. Those masses are left out of training.": masses,
        f"{campaign} has too few {listed(lacking, word='or')}, which are left out of training.": lacking,
    }
    return [remark for remark, holds in remarks.items() if holds]


def _largest_weight(weights: Floats, lost_share: float) -> float:
    """The lowest at which to cap the weights, such that no more than this share of them is lost, nor too many kept."""
    ordered = np.sort(weights[weights > 0])
    capped_sums = np.cumsum(ordered) + ordered * np.arange(len(ordered))[::-1]
    enough = ordered[np.searchsorted(capped_sums, (1 - lost_share) * capped_sums[-1])]
    return float(max(enough, capped_sums[-1] / _MOST_SIGNALS))


def _unrounded(far_hz: Floats, cut_hz: float, rng: np.random.Generator) -> Floats:
    """Spread equal FARs out to their neighbours. Simulated noise is not rounded, so a round FAR would mark a signal.

    The lowest stays, since it may be a floor, which the noise is given too.
    """
    values, places, counts = np.unique(np.log(far_hz), return_inverse=True, return_counts=True)
    edges = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
    spread = np.minimum(np.exp(rng.uniform(edges[places], edges[places + 1])), cut_hz)
    return np.where((counts[places] > 1) & (places > 0), spread, far_hz)
