"""The triggers that the injections give."""

import numpy as np

from gwcatdb.simulation.arrays import Floats
from gwcatdb.simulation.network import above_threshold, network_snr, with_noise
from gwcatdb.simulation.population import Population
from gwcatdb.simulation.presets import Preset
from gwcatdb.simulation.searches import Search, along
from gwcatdb.simulation.templates import best_template
from gwcatdb.simulation.triggers import Triggers

#: Pipelines differ in their banks and noise spectra, so also in one detector's SNR.
_PIPELINE_SNR_SCATTER = 0.3
_MEAN_EXCESS_MISFIT = 0.28
#: Most causes of a signal's misfit leave its chi-squared alone.
_SHARE_SHOWN_IN_CHISQ = 0.05


def signal_triggers(population: Population, preset: Preset, rng: np.random.Generator) -> list[Triggers]:
    """Each search's triggers, before the FAR cut. An origin is the index of an injection."""
    observed_snr = with_noise(population.expected_snr, rng)
    chirp_mass = population.binaries.chirp_mass
    common_quantile = rng.random(len(chirp_mass))
    triggers = []
    for search in preset.searches:
        recovered = observed_snr * along(search.recovered_snr, chirp_mass)[:, np.newaxis]
        detector_snr = above_threshold(rng.normal(recovered, _PIPELINE_SNR_SCATTER))
        n_detectors = np.count_nonzero(detector_snr, axis=1)
        seen = n_detectors >= (1 if search.single_detector_share else 2)
        seen &= rng.random(len(seen)) < search.efficiency
        snr = network_snr(detector_snr[seen])
        misfit = _draw_misfit(common_quantile[seen], preset.common_misfit_share, search, rng)
        shown = np.where(rng.random(len(snr)) < _SHARE_SHOWN_IN_CHISQ, misfit, 1)
        templates = best_template(population.binaries[seen], snr, rng)
        log_ifar = search.log_ifar(snr / misfit, templates.total_mass, n_detectors[seen] == 1, rng)
        triggers.append(Triggers(search, np.flatnonzero(seen), log_ifar, detector_snr[seen], shown, templates))
    return triggers


def _draw_misfit(common_quantile: Floats, common_share: float, search: Search, rng: np.random.Generator) -> Floats:
    """A misfit of 1, but for the search's `misfit_share` of signals, which fall on an exponential tail."""
    agrees, own_quantile = rng.random((2, len(common_quantile)))
    quantile = np.where(agrees < common_share, common_quantile, own_quantile)
    return np.asarray(1 + _MEAN_EXCESS_MISFIT * np.log(np.maximum(search.misfit_share / (1 - quantile), 1)))
