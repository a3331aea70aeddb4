"""The triggers that the injections give."""

import numpy as np

from gwcatdb.simulation.network import above_threshold, network_snr, with_noise
from gwcatdb.simulation.population import Population
from gwcatdb.simulation.presets import Preset
from gwcatdb.simulation.searches import along
from gwcatdb.simulation.templates import best_template
from gwcatdb.simulation.triggers import Triggers

#: Pipelines differ in their banks and noise spectra, so also in one detector's SNR.
_PIPELINE_SNR_SCATTER = 0.3
_MEAN_EXCESS_MISFIT = 0.2


def signal_triggers(population: Population, preset: Preset, rng: np.random.Generator) -> list[Triggers]:
    """Each search's triggers, before the FAR cut. An origin is the index of an injection."""
    observed_snr = with_noise(population.expected_snr, rng)
    chirp_mass = population.binaries.chirp_mass
    triggers = []
    for search in preset.searches:
        recovered = observed_snr * along(search.recovered_snr, chirp_mass)[:, np.newaxis]
        detector_snr = above_threshold(rng.normal(recovered, _PIPELINE_SNR_SCATTER))
        n_detectors = np.count_nonzero(detector_snr, axis=1)
        seen = n_detectors >= (1 if search.single_detector_share else 2)
        seen &= rng.random(len(seen)) < search.efficiency
        snr = network_snr(detector_snr[seen])
        fits_badly = rng.random(len(snr)) < search.misfit_share
        misfit = 1 + fits_badly * rng.exponential(_MEAN_EXCESS_MISFIT, len(snr))
        templates = best_template(population.binaries[seen], snr, rng)
        log_ifar = search.log_ifar(snr / misfit, templates.total_mass, n_detectors[seen] == 1, rng)
        triggers.append(
            Triggers(search, np.flatnonzero(seen), log_ifar, detector_snr[seen], misfit, templates)
        )
    return triggers
