"""The physics and the population figures. Tolerances allow for the sampling error of one mock."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.combined_arrays import training_frames
from benchmarks.simulator_fit import injection_figures, o4_figures, weak_candidate_figures
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.simulation import PRESETS, simulate
from gwcatdb.simulation.network import HORIZON_PER_RANGE, draw_response

ONE_A_YEAR_HZ = 1 / SECONDS_PER_YEAR


def matched_triggers(preset):
    simulation = simulate(preset, 3)
    rows = pd.merge_asof(simulation.triggers, simulation.injections, "gps_time", direction="nearest", tolerance=1)
    return rows.assign(is_signal=rows["redshift"].notna(), candidate=(rows["gps_time"].diff() > 1).cumsum())


@pytest.fixture(scope="module")
def mdc():
    return matched_triggers(PRESETS["mdc"])


@pytest.fixture(scope="module")
def llpic():
    """Five times as long as the preset."""
    return matched_triggers(replace(PRESETS["llpic"], days=35))


@pytest.fixture(scope="module")
def long_catalogue():
    return matched_triggers(replace(PRESETS["catalogue"], days=2000, far_cut_hz=1 / SECONDS_PER_DAY))


def lowest_fars_hz(triggers, *, signals):
    return triggers[triggers["is_signal"] == signals].groupby("candidate")["far_hz"].min()


@pytest.mark.parametrize("noise_scale", [1, 10])
def test_each_pipeline_yields_far_times_time_noise_triggers(noise_scale):
    preset = replace(PRESETS["mdc"], noise_scale=noise_scale, injections_per_day=0)
    expected = noise_scale * preset.far_cut_hz * preset.seconds
    triggers = simulate(preset, 3).triggers
    for search in preset.searches:
        far_hz = triggers["far_hz"][triggers["pipeline"] == search.pipeline]
        assert len(far_hz) == pytest.approx(expected, abs=4 * np.sqrt(expected))
        assert stats.kstest(far_hz / preset.far_cut_hz, "uniform").pvalue > 1e-3


def test_llpic_fars_are_optimistic_and_mdc_fars_are_not(mdc, llpic):
    # Honest FARs would put 0.01% of the noise there.
    assert (lowest_fars_hz(mdc, signals=False) < ONE_A_YEAR_HZ).mean() < 0.001
    assert (lowest_fars_hz(llpic, signals=False) < ONE_A_YEAR_HZ).mean() == pytest.approx(0.076, abs=0.02)


def test_the_antenna_pattern_gives_the_known_ratio_of_horizon_to_range():
    for response in draw_response(100_000, np.random.default_rng(0)).T:
        assert np.mean(response[response > 0] ** 3) ** (-1 / 3) == pytest.approx(HORIZON_PER_RANGE, rel=0.01)


def test_snr_falls_with_distance(mdc):
    bns = mdc[(mdc["mass1_source"] < 3) & (mdc["pipeline"] == "gstlal")]
    medians = bns.groupby(pd.cut(bns["distance_mpc"], [0, 60, 120, 180, 400]))["snr"].median()
    assert medians.is_monotonic_decreasing
    assert medians.iloc[0] > 2 * medians.iloc[-1]


def test_a_bns_template_has_the_detector_frame_chirp_mass(mdc):
    bns = mdc[(mdc["mass1_source"] < 3) & (mdc["pipeline"] != "cwb")]
    injected = (bns["mass1"] * bns["mass2"]) ** 0.6 / (bns["mass1"] + bns["mass2"]) ** 0.2
    np.testing.assert_allclose(bns["chirp_mass"], injected, rtol=0.01)
    np.testing.assert_allclose(bns["mass1"], bns["mass1_source"] * (1 + bns["redshift"]), rtol=2e-4)


def test_mdc_figures(mdc):
    """The figures that the simulator misses are not asserted; docs/simulator.md lists them."""
    signals, far_hz = mdc[mdc["is_signal"]], lowest_fars_hz(mdc, signals=True)
    assert mdc["candidate"].nunique() == pytest.approx(9948, rel=0.07)
    assert len(far_hz) == pytest.approx(5910, rel=0.07)
    assert (far_hz < ONE_A_YEAR_HZ).mean() == pytest.approx(0.51, abs=0.04)
    assert (signals["pipeline"] == "cwb").sum() / len(far_hz) == pytest.approx(0.26, abs=0.04)
    assert list(signals["snr"].quantile([0.01, 0.5, 0.9])) == pytest.approx([7, 11.5, 19], rel=0.07)


def test_llpic_figures(llpic):
    far_hz = lowest_fars_hz(llpic, signals=True)
    assert llpic["candidate"].nunique() / 5 == pytest.approx(1204, rel=0.07)
    assert len(far_hz) / 5 == pytest.approx(534, rel=0.07)
    assert (far_hz < ONE_A_YEAR_HZ).mean() == pytest.approx(0.57, abs=0.05)


def test_noise_resembles_that_of_o3(long_catalogue):
    noise = long_catalogue.query("not is_signal and pipeline != 'cwb'")
    medians = noise.groupby("pipeline")[["snr", "total_mass"]].median()
    assert dict(medians["snr"]) == pytest.approx({"gstlal": 8.5, "mbta": 9.0, "pycbc": 8.5}, abs=0.15)
    assert dict(medians["total_mass"]) == pytest.approx({"gstlal": 56, "mbta": 4.7, "pycbc": 7.2}, rel=0.25)
    assert (noise.groupby("candidate").size() > 1).mean() == pytest.approx(20 / 358, abs=0.02)
    assert noise["snr"][noise["pipeline"] == "gstlal"].max() > 40


def test_a_tenth_of_the_catalogue_is_signals_and_p_astro_counts_them(long_catalogue):
    candidates = matched_triggers(PRESETS["catalogue"]).groupby("candidate").first()
    assert candidates["is_signal"].mean() == pytest.approx(0.1, abs=0.03)
    assert (candidates["mass2_source"].dropna() > 3).mean() > 0.8
    doubtful = long_catalogue[long_catalogue["p_astro"] < 0.9]
    assert doubtful["p_astro"].sum() == pytest.approx(doubtful["is_signal"].sum(), rel=0.3)


def test_pycbc_bbh_finds_black_holes_alone_and_has_honest_noise_like_that_of_o3():
    changes = {"days": 4000, "far_cut_hz": 1 / SECONDS_PER_DAY, "source_mix": (1, 0, 1), "injections_per_day": 3}
    triggers = matched_triggers(replace(PRESETS["catalogue"], searches=PRESETS["sky"].searches, **changes))
    noise = triggers.query("not is_signal and pipeline == 'pycbc_bbh'")
    assert len(noise) == pytest.approx(4000, abs=4 * np.sqrt(4000))
    assert list(noise["snr"].quantile([0.05, 0.5, 0.95])) == pytest.approx([7.0, 7.7, 9.1], abs=0.3)
    assert noise["total_mass"].median() == pytest.approx(97, rel=0.25)
    is_shared = triggers.query("pipeline != 'cwb'").groupby("candidate").size()[noise["candidate"]] > 1
    assert is_shared.mean() == pytest.approx(14 / 239, abs=0.03)

    clear = triggers[triggers["is_signal"] & (triggers["far_hz"] < ONE_A_YEAR_HZ)]
    assert clear.query("pipeline == 'pycbc_bbh'")["mass2_source"].min() > 3
    counts = clear.query("mass2_source > 10")["pipeline"].value_counts()
    assert counts["pycbc_bbh"] / counts["gstlal"] == pytest.approx(1.05, abs=0.15)


@pytest.mark.parametrize(("figures", "slack"), [(injection_figures, 0.1), (o4_figures, 0), (weak_candidate_figures, 0)])
def test_the_offline_searches_find_and_agree_as_the_real_ones_do(figures, slack):
    for figure in figures(3):
        assert abs(figure.value - figure.target) <= figure.tolerance + slack * figure.target, figure.name


def test_every_search_shares_the_gaussian_noise_and_keeps_its_fars_honest():
    searches = tuple(
        replace(each, gaussian_noise_share=7 * each.gaussian_noise_share) for each in PRESETS["catalogue"].searches
    )
    changes = {"days": 200, "injections_per_day": 0, "shared_noise": (), "searches": searches}
    preset = replace(PRESETS["catalogue"], noise_scale=20, **changes)
    triggers, expected = matched_triggers(preset), 20 * 2 * 200
    for _, far_hz in triggers.groupby("pipeline")["far_hz"]:
        assert len(far_hz) == pytest.approx(expected, abs=4 * np.sqrt(expected))
        assert stats.kstest(far_hz / preset.far_cut_hz, "uniform").pvalue > 1e-3
    with_cwb = triggers.groupby("candidate").size()[triggers.query("pipeline == 'cwb'")["candidate"]]
    assert set(with_cwb) == {1, 2, 3, 4}


@pytest.mark.parametrize("other", ["cwb", "mbta", "pycbc", "pycbc_bbh"])
def test_the_searches_rank_gaussian_noise_about_as_they_rank_weak_signals(other):
    mock = training_frames()
    log_far = np.log10(mock.loudest.pivot(index="candidate_id", columns="pipeline", values="far_hz") * SECONDS_PER_YEAR)
    is_heavy = mock.loudest.groupby("candidate_id")["total_mass"].median().between(12, 200)
    weak = log_far[is_heavy & log_far["gstlal"].between(0, 1.5) & (log_far.count(axis=1) > 3)]
    by_kind = (weak[other] - weak["gstlal"]).groupby(mock.truth["is_signal"]).median()
    assert by_kind[False] == pytest.approx(by_kind[True], abs=0.4)


def test_decimated_noise_fills_each_decade_alike_and_is_honest_beyond_the_last():
    preset = replace(PRESETS["sky"], days=20, injections_per_day=0, decimated_decades=3)
    far_hz = lowest_fars_hz(matched_triggers(preset), signals=False)
    counts = np.histogram(np.log10(preset.far_cut_hz / far_hz), range(6))[0]
    assert counts[1:3] == pytest.approx([counts[0]] * 2, rel=0.08)
    assert counts[4] / counts[3] == pytest.approx(0.1, abs=0.03)

    # The first quarter of a decade has no extra time slides.
    honest_hz = lowest_fars_hz(matched_triggers(replace(preset, decimated_decades=0)), signals=False)
    edge_hz = preset.far_cut_hz / 10**0.25
    assert (far_hz > edge_hz).sum() == pytest.approx((honest_hz > edge_hz).sum(), rel=0.15)
