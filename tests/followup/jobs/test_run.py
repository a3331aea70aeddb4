import dataclasses
import warnings

import numpy as np
import pytest
from scipy import integrate, special

from gwcatdb.followup import plan, sampling
from gwcatdb.followup.noise import cut_segment, strain_need
from gwcatdb.followup.posteriors import read_posterior
from gwcatdb.followup.strain import read_strain
from tests.followup.support import GW150914_GPS
from tests.support import T0

NOISE = "GW200101_000000"


def test_a_tiny_quick_run_is_stored_as_a_preview(load, local, cli, strain, monkeypatch, tmp_path):
    tiny = dataclasses.replace(plan.QUICK, live_points=30, accepted_steps=2, most_steps=5, dlogz=1.0)
    monkeypatch.setattr(plan, "QUICK", tiny)
    result = cli("followup", "run", NOISE, "--strain", *strain, "--quick", "--chirp-mass", 60)
    assert result.status == 0, result.err
    assert result.out.startswith("Stored the preview posterior")
    assert "not fit to quote" in result.err
    [row] = local.followup_list().to_dict("records")
    assert (row["kind"], row["waveform"], row["cosmology"]) == ("preview", "IMRPhenomPv2", "Planck15")
    samples = local.followup_samples(NOISE)
    assert samples["chirp_mass"].between(30, 120).all()
    assert samples["geocent_time"].between(T0 - 0.21, T0 + 0.21).all()
    assert samples["luminosity_distance"].nunique() == len(samples) > 5

    # The file is Bilby's own: it loads there, and saved as HDF5 it is still the same preview.
    [path] = (tmp_path / "followup").iterdir()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        load("bilby").read_in_result(str(path)).save_to_file(filename=str(tmp_path / "a.hdf5"), extension="hdf5")
    as_json, as_hdf5 = (read_posterior(each).estimate for each in (path, tmp_path / "a.hdf5"))
    assert dataclasses.replace(as_hdf5, file_name=path.name, sha256=row["sha256"]) == as_json


def test_the_full_likelihood_sees_gw150914(load, real_strain, tmp_path):
    target = plan.Target("GW150914", GW150914_GPS, 0.2, ("H1", "L1"), (plan.Template(48, 37),))
    full = plan.Plan(target, plan.FULL)
    segments = [cut_segment(strain, full) for strain in read_strain(real_strain, strain_need(full))]
    bilby = load("bilby")
    priors = sampling.build_priors(bilby, full)
    likelihood = sampling.build_likelihood(bilby, full, segments, priors, tmp_path)
    point = dict.fromkeys(priors, 0.0) | {name: priors[name] for name in ("geocent_time", "luminosity_distance")}
    point |= {"mass_ratio": 0.9, "theta_jn": 3.0, "azimuth": 2.0}

    def best(chirp_mass):
        return max(
            likelihood.log_likelihood_ratio(
                point | {"chirp_mass": chirp_mass, "zenith": zenith, "azimuth": azimuth, "phase": phase}
            )
            for zenith in (2.3, np.pi - 2.3)
            for azimuth in (0, 1.5, 3, 4.5)
            for phase in np.linspace(0, np.pi, 6, endpoint=False)
        )

    # The published network SNR is 24, for a log-likelihood of 290 before the priors take their share.
    assert 200 < best(30.9) < 300
    assert best(20.0) < best(30.9) - 50


@pytest.mark.parametrize("marginalises_phase", [True, False])
def test_the_distance_table_matches_quadrature_on_bilbys_grid(load, marginalises_phase):
    bilby = load("bilby")
    prior = bilby.core.prior.PowerLaw(2, 10, 30000)
    table = sampling.distance_table(bilby, prior, marginalises_phase)
    grid = bilby.gw.GravitationalWaveTransient.__new__(bilby.gw.GravitationalWaveTransient)
    grid.phase_marginalization, grid._dist_margd_loglikelihood_array = marginalises_phase, table["lookup_table"]
    distances = np.linspace(10, 30000, 300_000)
    scale = table["reference_distance"] / distances
    for snr, distance in ((3, 20000), (8, 5000), (24, 400)):
        ratio = distance / table["reference_distance"]
        row = np.searchsorted(grid._optimal_snr_squared_ref_array, (snr * ratio) ** 2)
        position = np.searchsorted(grid._d_inner_h_ref_array, snr**2 * ratio)
        overlap = grid._d_inner_h_ref_array[position] * scale
        overlap = overlap + np.log(special.i0e(overlap)) * marginalises_phase
        likelihood = np.exp(overlap - grid._optimal_snr_squared_ref_array[row] * scale**2 / 2)
        expected = np.log(integrate.trapezoid(likelihood * prior.prob(distances), distances))
        assert table["lookup_table"][row, position] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("event", "message"), [("GW150914", "misses GW150914"), ("GW200101_000100", "--chirp-mass")])
def test_a_mistake_is_found_before_any_sampling(load, local, cli, strain, event, message):
    result = cli("followup", "run", event, "--strain", *strain)
    assert (result.status, message in result.err) == (1, True)
