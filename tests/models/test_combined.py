"""The model `combined`, on arrays. Every mock and catalogue here is simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from benchmarks.combined_arrays import (
    NEUTRON_STAR_MOCK,
    O3_SIZED,
    O3B,
    O4,
    ONE_A_DAY_HZ,
    SKY,
    Frames,
    trained,
    training_frames,
)
from gwcatdb.analysis.selection.q_values import baseline_noise, noise_by_odds, q_values
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.combined.fit import fit_combined
from gwcatdb.models.combined.model import CAP, SIGNAL_SLOPE, Combiner
from gwcatdb.models.combined.rate import rates_at, signal_rates
from gwcatdb.models.combined.sightings import Sightings
from gwcatdb.models.combined.weights import (
    CHIRP_MASS_EDGES,
    SKY_SHARES,
    injected_chirp_masses,
    noise_rates,
    population_weights,
)
from gwcatdb.models.loading import stored_log_odds
from gwcatdb.simulation import PRESETS

CUT = ONE_A_DAY_HZ * SECONDS_PER_YEAR
NONE = np.inf
#: One catalogue as long as sixty runs stands for their mean. It lies after the last run, so it has one rate.
LONG = replace(O3_SIZED, days=9000, gps_start=OBSERVING_RUNS["O4c"][0])
LONG_YEARS = LONG.seconds / SECONDS_PER_YEAR


def sightings(fars, masses=60.0, sides=0):
    """Of GstLAL, MBTA, PyCBC and PyCBC-BBH."""
    fars = np.atleast_2d(np.asarray(fars, dtype=float))
    masses = np.where(np.isfinite(fars), masses, np.nan)
    return Sightings(np.arange(len(fars)), fars, np.broadcast_to(sides, fars.shape), masses)


def random_sightings(rng, count):
    fars = np.where(rng.random((count, 4)) < 0.5, CUT * 10 ** -rng.exponential(3, (count, 4)), NONE)
    fars = fars[np.isfinite(fars).any(axis=1)]
    return sightings(fars, 10 ** rng.uniform(0, 3, (len(fars), 1)) * rng.lognormal(0, 0.3, fars.shape))


def model_without(*searches):
    mock = training_frames()
    loudest = mock.loudest[~mock.loudest["pipeline"].isin(searches)]
    return fit_combined(loudest, mock.truth, O3B, ONE_A_DAY_HZ)


@pytest.fixture(scope="module")
def models():
    small = replace(PRESETS["mdc"], days=5)
    return {
        "whole": trained(O3B).model,
        "one outside": model_without("pycbc_bbh").model,
        "a user's": trained(O3B, preset=NEUTRON_STAR_MOCK).model,
        "no cut": trained(O3B, np.inf).model,
        "too small": trained(O3B, preset=small).model,
    }


@pytest.mark.parametrize("name", ["whole", "one outside", "a user's", "too small"])
def test_the_figures_are_calibrated(models, name):
    scores = training_frames(LONG, 77).scored(models[name])
    p_astro, is_signal = scores["combined_p_astro"], scores["is_signal"]
    gaps = (is_signal - p_astro).groupby(np.minimum(p_astro * 5 // 1, 4))
    assert (gaps.mean().abs() < 0.07 + 2 * gaps.sem()).all()
    assert p_astro.sum() == pytest.approx(is_signal.sum(), rel=0.1)
    # A user's mock has only some thirty noise events of each search below 10 a year to go by.
    for far in (100,) if name == "a user's" else (10, 100):
        count, expected = (scores["combined_far_per_year"][~is_signal] < far).sum(), far * LONG_YEARS
        assert 0.6 * expected - 2 * np.sqrt(count) < count < 1.1 * expected
    assert (p_astro[scores["best_far_per_year"] < 0.01] >= 0.9).mean() > 0.995


def test_p_astro_is_neither_timid_nor_bold_on_the_catalogue_preset():
    preset = replace(PRESETS["catalogue"], days=6000, gps_start=LONG.gps_start)
    scores = Frames.simulated(preset, 77).scored(trained(O4, preset.far_cut_hz).model)
    doubtful = scores[scores["combined_p_astro"].between(0.2, 0.9)]
    assert doubtful["is_signal"].mean() == pytest.approx(doubtful["combined_p_astro"].mean(), abs=0.04)


@pytest.mark.parametrize(
    ("changes", "least_gain", "most_noise"), [({}, 1.04, 0.1), ({"shared_noise_scale": 2.5}, 1.02, 0.12)]
)
def test_a_selection_finds_more_signals_than_far_alone(models, changes, least_gain, most_noise):
    scores = training_frames(replace(LONG, **changes), 77).scored(models["whole"])
    by_far = baseline_noise(scores["best_far_per_year"].to_numpy(), 4, LONG_YEARS)
    ours, baseline = (
        scores["is_signal"][q_values(each) <= 0.1] for each in (noise_by_odds(stored_log_odds(scores)), by_far)
    )
    assert ours.sum() > least_gain * baseline.sum()
    assert 0.06 < 1 - ours.mean() < most_noise + 2 * np.sqrt(0.1 / len(ours))


@pytest.mark.parametrize("name", ["whole", "one outside", "a user's", "too small"])
def test_a_lower_far_never_costs_and_a_lone_search_is_never_overruled(models, name):
    rng = np.random.default_rng(3)
    before = random_sightings(rng, 20_000)
    factors = np.where(
        rng.random(before.mass.shape) < 0.4, 10 ** -rng.exponential(rng.choice([0.01, 2], (len(before.mass), 1))), 1
    )
    old, new = (
        models[name].rank(each) for each in (before, replace(before, far_per_year=before.far_per_year * factors))
    )
    assert (new.far_per_year <= old.far_per_year * (1 + 1e-12)).all()
    assert (new.log_ratio >= old.log_ratio - 1e-12).all()
    assert (old.far_per_year <= 5 * 4 * before.best_far_per_year * (1 + 1e-12)).all()


@pytest.mark.parametrize("name", ["whole", "one outside", "a user's", "too small", "no cut"])
def test_a_further_search_that_finds_the_same_mass_never_costs(models, name):
    rng = np.random.default_rng(4)
    more = random_sightings(rng, 20_000)
    more = sightings(more.far_per_year, 10 ** rng.uniform(0, 3, (len(more.mass), 1)))
    fewer = more.only(rng.random(more.mass.shape) < 0.7)
    new, old = (models[name].rank(each.rows(fewer.has_trigger)) for each in (more, fewer))
    assert (new.log_ratio >= old.log_ratio - 1e-9).all()
    assert (new.far_per_year <= old.far_per_year * (1 + 1e-6)).all()


@pytest.mark.parametrize("name", ["whole", "one outside", "a user's", "too small"])
def test_no_combined_far_is_below_a_thirtieth_of_the_best(models, name):
    rng = np.random.default_rng(6)
    fars = np.where(rng.random((5000, 4)) < 0.8, 10 ** rng.uniform(-2, 5, (5000, 1)), NONE)
    fars = fars[np.isfinite(fars).any(axis=1)]
    seen = sightings(fars, sides=rng.choice([-1, 0, 0, 0, 1], fars.shape) * np.isfinite(fars))
    assert (models[name].rank(seen).far_per_year >= seen.best_far_per_year / 30).all()


@pytest.mark.parametrize("name", ["whole", "one outside"])
def test_the_ratio_stops_where_the_curve_of_noise_gives_the_capped_far(models, name):
    # A large constant for three searches or more reaches the cap, whatever the mock taught.
    weights = models[name].weights.copy()
    weights[models[name].is_modelled.sum() + 1] += 20
    model = replace(models[name], weights=weights)
    edge, beyond_curve = sightings([300] * 4), sightings([[1e-10] * 4, [1e-11] * 4])
    ranking, free = model.rank(edge), replace(model, caps_gain=False).rank(edge)
    assert (ranking.far_per_year[0], ranking.far_side[0]) == (pytest.approx(10), 0)
    assert free.far_per_year[0] < 10
    of_noise = np.exp(np.interp(ranking.log_ratio, model.noise_log_ratios, model.noise_log_rates))
    assert of_noise / 0.8 * 4 / model.is_modelled.sum() == pytest.approx(10)

    parts = model.parts_of_ratio(edge)[1]
    assert sum(parts.values()) == pytest.approx(ranking.log_ratio)
    assert parts[CAP] == pytest.approx(ranking.log_ratio - free.log_ratio)
    assert np.diff(model.rank(beyond_curve).log_ratio) == pytest.approx(np.log(10) * (1 - SIGNAL_SLOPE))
    assert model.rank(beyond_curve).far_side.tolist() == [-1, -1]


@pytest.mark.parametrize("chirp_mass", [1.2, 30, 60])
def test_four_searches_at_the_edge_of_the_cut_are_more_likely_noise(chirp_mass):
    model = trained(O4, 2 * ONE_A_DAY_HZ).model
    ranking = model.rank(sightings([700] * 4, [np.nan, chirp_mass, chirp_mass, chirp_mass]))
    assert ranking.far_per_year[0] >= 700 / 30
    # The odds, at O4a's rate of signals.
    assert 130 * np.exp(ranking.log_ratio[0]) < 0.5


def test_the_cap_leaves_the_stored_part_as_it_was(models):
    assert replace(models["whole"], caps_gain=False).to_parts() == models["whole"].to_parts()


def test_masses_that_disagree_widely_cost(models):
    pairs = sightings([[0.5, 300, NONE, NONE]] * 4, [[3, 3, 0, 0], [3, 300, 0, 0], [60, 60, 0, 0], [60, 3, 0, 0]])
    assert (np.diff(models["whole"].rank(pairs).log_ratio)[::2] < -1).all()


def test_an_upper_bound_beyond_the_cut_bounds_only_the_combined_far(models):
    ranking = models["whole"].rank(sightings([5000, NONE, NONE, NONE], sides=[-1, 0, 0, 0]))
    assert (ranking.far_per_year[0], ranking.far_side[0], ranking.log_ratio[0]) == (5 * 4 * 5000, -1, np.inf)


def test_the_ratio_never_levels_off(models):
    ranking = models["whole"].rank(sightings([[10.0**-power, NONE, NONE, NONE] for power in (10, 20, 30)]))
    assert np.diff(ranking.log_ratio) == pytest.approx(10 * np.log(10) * (1 - SIGNAL_SLOPE))


def test_a_candidate_is_ranked_alike_alone_in_a_batch_and_after_storing(models):
    batch, model = random_sightings(np.random.default_rng(4), 300), models["one outside"]
    whole, stored = model.rank(batch), Combiner.from_parts(O3B, model.to_parts(), caps_gain=True)
    for row in range(0, len(batch.mass), 7):
        alone = stored.rank(batch.rows(slice(row, row + 1)))
        assert (alone.log_ratio[0], alone.far_per_year[0]) == (whole.log_ratio[row], whole.far_per_year[row])
    assert sum(model.parts_of_ratio(batch)[1].values()) == pytest.approx(whole.log_ratio)


def test_a_search_outside_the_mock_counts_by_its_far_alone(models):
    mock, model = training_frames(), models["one outside"]
    assert model_without("pycbc_bbh").remark == "PyCBC-BBH counts by its FAR alone, since the mock has no such search."
    loudest = mock.loudest[mock.loudest["pipeline"] != "pycbc_bbh"]
    of_three = fit_combined(loudest, mock.truth, O3B[:6], ONE_A_DAY_HZ).model.rank(sightings([2, 5, NONE]))
    inside, outside, both = (
        model.rank(sightings(each)) for each in ([2, 5, NONE, NONE], [NONE, NONE, NONE, 0.3], [2, 5, NONE, 0.3])
    )
    assert inside.far_per_year == pytest.approx(of_three.far_per_year * 4 / 3)
    assert outside.far_per_year == pytest.approx(4 * 0.3)
    assert both.far_per_year == min(inside.far_per_year, outside.far_per_year)
    assert both.log_ratio == max(inside.log_ratio, outside.log_ratio)


def test_with_a_mock_that_is_too_small_every_search_counts_by_its_far():
    fit, seen = trained(O4, preset=replace(PRESETS["mdc"], days=5)), random_sightings(np.random.default_rng(5), 50)
    assert "cWB, GstLAL, MBTA and PyCBC count by their FARs alone, since the mock is too small" in fit.remark
    assert fit.model.rank(seen).far_per_year == pytest.approx(4 * seen.best_far_per_year)


def test_what_the_mock_cannot_tell_is_a_bound(models):
    rows = [
        [1e-12, 1e-9, NONE, NONE],
        [3 * CUT, NONE, NONE, NONE],
        [CUT, NONE, NONE, NONE],
        [3, 3 * CUT, NONE, NONE],
        [3, NONE, NONE, NONE],
    ]
    ranking = models["whole"].rank(sightings(rows))
    assert (ranking.far_side.tolist(), ranking.ratio_side.tolist()) == ([-1, 1, 0, 0, 0], [0, -1, 0, 0, 0])
    assert (ranking.far_per_year[1], ranking.far_per_year[3]) == (ranking.far_per_year[2], ranking.far_per_year[4])
    given = models["whole"].rank(
        sightings(
            [[3, NONE, NONE, NONE]] * 2 + [[3, 1e-3, NONE, NONE]], sides=[[-1, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0]]
        )
    )
    assert (given.far_side.tolist(), given.ratio_side.tolist()) == ([-1, 1, 0], [1, -1, 0])
    assert given.far_per_year.tolist() == [ranking.far_per_year[4]] * 3


@pytest.mark.parametrize("preset", [SKY, NEUTRON_STAR_MOCK], ids=["decimated", "time slides"])
def test_noise_is_anchored_to_each_searchs_own_fars(preset):
    mock = training_frames(preset)
    noise = Sightings.of(mock.loudest[~mock.truth["is_signal"][mock.loudest["candidate_id"]].to_numpy()], O4)
    rates = noise_rates(noise)
    for far in (100, 300):
        assert rates @ (noise.far_per_year < far) == pytest.approx(far, rel=0.12)


def test_the_shipped_population_is_near_that_of_the_built_in_mock():
    mock = training_frames()
    masses = mock.truth["chirp_mass"].dropna()
    assert np.bincount(np.digitize(masses, CHIRP_MASS_EDGES)) / len(masses) == pytest.approx(SKY_SHARES, abs=0.035)
    best = mock.loudest.groupby("candidate_id")["far_hz"].min()[mock.truth["is_signal"]] * SECONDS_PER_YEAR
    assert np.log((best < 10).sum() / (best < 0.1).sum()) / np.log(100) == pytest.approx(SIGNAL_SLOPE, abs=0.005)


def test_a_users_mock_is_weighted_to_the_sky_or_else_uses_no_mass(models):
    mock = training_frames(NEUTRON_STAR_MOCK)
    masses = mock.truth["chirp_mass"].dropna().to_numpy()
    assert (masses < 2).mean() > 0.3
    assert population_weights(masses)[masses < 2].sum() == pytest.approx(SKY_SHARES[0])
    assert population_weights(masses[masses < 5]) is None

    light_and_heavy = sightings([[3, NONE, NONE, NONE]] * 2, [[2.8], [70]])
    blind = fit_combined(mock.loudest, mock.truth.assign(chirp_mass=np.nan), O3B, ONE_A_DAY_HZ)
    assert "No mass is used" in blind.remark
    assert np.diff(blind.model.rank(light_and_heavy).log_ratio) == 0
    assert np.diff(models["a user's"].rank(light_and_heavy).log_ratio) > 1


def test_injected_masses_come_from_either_frame():
    columns = {"mass1": [20, None, None], "mass1_source": [1, 10, 20], "redshift": [9, 1, None]}
    injections = pd.DataFrame(columns, dtype=float)
    injections = injections.assign(mass2=injections["mass1"], mass2_source=injections["mass1_source"])
    assert injected_chirp_masses(injections).tolist() == pytest.approx([20 * 2**-0.2] * 3)


def half_a_year(run, fars):
    """Times that stand for half a year of searching."""
    return OBSERVING_RUNS[run][0] + SECONDS_PER_YEAR / 2 * np.arange(1, len(fars) + 1) / (len(fars) + 1), np.array(fars)


SIGNIFICANT = np.geomspace(1e-9, 0.9, 42).tolist()


def test_the_rate_is_the_count_below_one_a_year_less_the_noise_in_each_run():
    early, late = half_a_year("O3a", [*SIGNIFICANT, *[50] * 300]), half_a_year("O4b", SIGNIFICANT * 2)
    times, fars = map(np.concatenate, zip(late, early, strict=True))
    rates = signal_rates(times, fars, 4, CUT)
    assert [(each.observing_run, each.per_year, each.shipped_for) for each in rates] == [
        ("O3a", 80, None),
        ("O4b", 160, None),
    ]
    assert (rates[0].low, rates[0].high) == pytest.approx((chi2.ppf([0.05, 0.95], 85) / 2 - 2) / 0.5, rel=0.05)
    assert rates_at(rates, np.array([1e9, early[0][-1], late[0][0], 2e9])).tolist() == [80, 80, 160, 160]
    assert signal_rates(*early, 4, CUT, SECONDS_PER_YEAR / 4)[0].per_year == 160


@pytest.mark.parametrize(
    ("run", "fars", "cut", "shipped", "reason"),
    [
        ("O3b", [1e-3], CUT, ("O3b", 60), "too few"),
        ("O4c", [*SIGNIFICANT[:11], *[50] * 300], CUT, ("O4a", 130), "too few"),
        ("O3a", SIGNIFICANT, 0.9, ("O3a", 78), "incomplete"),
        ("O3a", SIGNIFICANT[:30], CUT, ("O3a", 78), "incomplete"),
        ("O4a", SIGNIFICANT[::2], CUT, ("O4a", 130), "incomplete"),
    ],
    ids=["one", "few signals", "a tight cut", "cut short", "hand-picked"],
)
def test_a_list_that_cannot_give_a_rate_gets_a_shipped_one(run, fars, cut, shipped, reason):
    [rate] = signal_rates(*half_a_year(run, fars), 4, cut)
    assert (rate.shipped_for, rate.per_year) == shipped
    assert reason in str(rate)


def test_a_whole_list_of_a_weaker_search_keeps_its_own_low_rate():
    [rate] = signal_rates(*half_a_year("O4a", [*SIGNIFICANT[::2], *[50] * 100]), 1, CUT)
    assert (rate.per_year, rate.shipped_for) == (41, None)


def test_a_list_of_significant_events_gets_the_p_astro_of_the_whole(models):
    frames = Frames.simulated(O3_SIZED, 78)
    whole = frames.scored(models["whole"])
    short = frames.where(frames.loudest["candidate_id"].isin(whole.index[whole["best_far_per_year"] < 2])).scored(
        models["whole"]
    )
    assert short["combined_p_astro"].min() < 0.9
    assert (short["combined_p_astro"] - whole["combined_p_astro"]).abs().max() < 0.03
