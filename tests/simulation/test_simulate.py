"""What every mock obeys, whatever its preset."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.frames import injection_frame, trigger_frame
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, DETECTORS, INJECTION_QUANTITIES, needs_template
from gwcatdb.simulation import PRESETS, reanalyse, simulate
from gwcatdb.simulation.searches import CWB

SHORT = replace(PRESETS["mdc"], days=3)


@pytest.fixture(
    scope="module", params=[SHORT, PRESETS["llpic"], PRESETS["catalogue"]], ids=["mdc", "llpic", "catalogue"]
)
def preset(request):
    return request.param


@pytest.fixture(scope="module")
def simulation(preset):
    return simulate(preset, 1)


def test_the_seed_decides_the_mock(preset, simulation):
    again = simulate(preset, 1)
    assert again.triggers.equals(simulation.triggers)
    assert again.injections.equals(simulation.injections)
    assert not simulate(preset, 2).triggers["gps_time"].isin(simulation.triggers["gps_time"]).any()


def test_frames_are_complete_valid_and_in_order_of_time(preset, simulation):
    network = ["gps_time", "pipeline", "far_hz", "snr", "p_astro", "chirp_mass", "total_mass"]
    assert list(simulation.triggers) == [*network, *DETECTOR_QUANTITIES]
    assert list(simulation.injections) == ["gps_time", *INJECTION_QUANTITIES]
    for frame, check in ((simulation.triggers, trigger_frame), (simulation.injections, injection_frame)):
        assert check(frame, "simulated")[list(frame)].equals(frame)
        assert isinstance(frame.index, pd.RangeIndex)
        assert frame["gps_time"].is_monotonic_increasing
        assert frame["gps_time"].between(preset.gps_start, preset.gps_start + preset.seconds).all()
    assert set(simulation.triggers["pipeline"]) == {"cwb", "gstlal", "mbta", "pycbc"}
    assert simulation.triggers["p_astro"].notna().all()


def test_a_csv_round_trip_is_exact(simulation):
    for frame in (simulation.triggers, simulation.injections):
        assert pd.read_csv(io.StringIO(frame.to_csv(index=False))).equals(frame)


def test_triggers_reach_the_cut_and_do_not_pass_it(preset, simulation):
    assert 0.95 * preset.far_cut_hz < simulation.triggers["far_hz"].max() <= preset.far_cut_hz


def test_detector_snrs_add_in_quadrature(simulation):
    shares = simulation.triggers[[f"snr_{detector}" for detector in DETECTORS]]
    np.testing.assert_allclose(np.sqrt((shares**2).sum(axis=1)), simulation.triggers["snr"], atol=2e-4)
    assert shares.min().min() >= 4
    assert set(simulation.triggers["pipeline"][shares.count(axis=1) == 1]) == {"gstlal"}


def test_a_detector_has_all_of_its_quantities_or_none_and_cwb_has_no_template(simulation):
    triggers = simulation.triggers
    has_template = triggers["pipeline"] != "cwb"
    assert triggers["chirp_mass"].notna().equals(has_template)
    for column in filter(needs_template, DETECTOR_QUANTITIES):
        assert triggers[column].notna().equals(has_template & triggers[f"snr_{column[-2:]}"].notna())


def test_template_masses_agree_with_each_other(simulation):
    rows = simulation.triggers.dropna(subset="mass1_l1")
    mass1, mass2 = rows["mass1_l1"], rows["mass2_l1"]
    assert (mass1 >= mass2).all()
    np.testing.assert_allclose(rows["total_mass"], mass1 + mass2, atol=2e-4)
    np.testing.assert_allclose(rows["chirp_mass"], (mass1 * mass2) ** 0.6 / (mass1 + mass2) ** 0.2, rtol=2e-4)


def test_candidates_are_far_apart_and_hold_one_trigger_of_a_pipeline(simulation):
    triggers = simulation.triggers
    gaps = pd.concat([triggers["gps_time"], simulation.injections["gps_time"]]).sort_values().diff()
    assert not gaps.between(0.1, 2.9).any()
    assert not triggers.assign(at=(triggers["gps_time"].diff() > 1).cumsum()).duplicated(["at", "pipeline"]).any()


def test_a_reanalysis_moves_two_pipelines_and_drops_a_few_triggers(preset, simulation):
    before = simulation.triggers.copy()
    after = reanalyse(simulation, preset, 1)
    assert simulation.triggers.equals(before)
    assert after.injections.equals(simulation.injections)
    assert after.triggers.equals(reanalyse(simulation, preset, 1).triggers)
    assert not after.triggers.equals(reanalyse(simulation, preset, 2).triggers)
    assert isinstance(after.triggers.index, pd.RangeIndex)
    assert 0.95 * len(before) < len(after.triggers) < len(before)
    assert after.triggers["far_hz"].max() <= preset.far_cut_hz

    unmoved = [column for column in before if column not in ("far_hz", "p_astro")]
    both = after.triggers.merge(before, on=unmoved, suffixes=("", "_before"))
    assert len(both) == len(after.triggers)
    far_rise, p_astro_rise = (both[name] - both[f"{name}_before"] for name in ("far_hz", "p_astro"))
    assert set(both["pipeline"][far_rise != 0]) == set(both["pipeline"][p_astro_rise != 0]) == {"gstlal", "pycbc"}
    assert (far_rise * p_astro_rise <= 0).all()


@pytest.mark.parametrize("changes", [{"days": 1e-4}, {"injections_per_day": 0}, {"searches": SHORT.searches[1:3]}])
def test_sparse_mocks_are_valid(changes):
    preset = replace(SHORT, **changes)
    simulation = simulate(preset, 0)
    assert len(trigger_frame(simulation.triggers, "simulated")) == len(simulation.triggers)
    assert set(simulation.triggers["pipeline"]) <= {search.pipeline for search in preset.searches}


@pytest.mark.parametrize(
    ("changes", "seed", "cause"),
    [
        ({"days": 0}, 0, "days is 0"),
        ({"far_cut_hz": np.inf}, 0, "far_cut_hz is inf"),
        ({"injections_per_day": -1}, 0, "injections_per_day is -1"),
        ({"days": 0.1, "injections_per_day": 50_000}, 0, "do not fit into 0.1 days"),
        ({"common_misfit_share": 1.5}, 0, "common_misfit_share is 1.5"),
        ({"searches": (replace(CWB, gaussian_noise_share=-0.1),)}, 0, "gaussian_noise_share is -0.1"),
        ({"shared_noise_scale": 4}, 0, "shared_noise_scale is 4, at which pycbc would share more noise than it has"),
        ({"decimated_decades": -1}, 0, "decimated_decades is -1"),
        ({}, -1, "seed is -1"),
    ],
)
def test_impossible_settings_are_refused(changes, seed, cause):
    with pytest.raises(InputError, match=cause):
        simulate(replace(SHORT, **changes), seed)
