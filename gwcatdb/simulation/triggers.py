"""A pipeline's triggers as table rows. Signals and noise share this path, so no format tells them apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gwcatdb.domain.pipelines import UNMODELLED_PIPELINES
from gwcatdb.domain.quantities import DETECTOR_QUANTITIES, DETECTORS, TEMPLATE_PARAMETERS, needs_template
from gwcatdb.simulation.arrays import Floats, Indices
from gwcatdb.simulation.network import network_snr
from gwcatdb.simulation.searches import Search
from gwcatdb.simulation.templates import Binaries

MEASURED_COLUMNS = ("snr", "chirp_mass", "total_mass", *DETECTOR_QUANTITIES)
_DECIMALS = 4
_CHISQ_SCATTER = 0.15


@dataclass(frozen=True)
class Triggers:
    """What one search saw. Triggers with the same `origin` come from one injection or one burst of noise."""

    search: Search
    origin: Indices
    log_ifar: Floats
    #: Zero for a detector that took no part.
    detector_snr: Floats
    #: The factor by which the search discounted the SNR for a high chi-squared.
    chisq_misfit: Floats
    templates: Binaries


def measured_columns(triggers: Triggers, rng: np.random.Generator) -> pd.DataFrame:
    """The `MEASURED_COLUMNS`, rounded, with NaN for what the search does not report."""
    templates, detector_snr = triggers.templates, triggers.detector_snr
    columns = {
        "snr": network_snr(detector_snr),
        "chirp_mass": templates.chirp_mass,
        "total_mass": templates.total_mass,
    }
    # The reduced chi-squared for which the usual reweighted SNR is SNR / misfit.
    misfit_chisq = np.cbrt(2 * triggers.chisq_misfit**6 - 1)
    loudest = detector_snr.argmax(axis=1)
    for index, detector in enumerate(DETECTORS):
        scatter = rng.lognormal(0, _CHISQ_SCATTER, len(loudest))
        # A coincidence needs the same template in every detector.
        measured = {name: getattr(templates, name) for name in TEMPLATE_PARAMETERS} | {
            "snr": detector_snr[:, index],
            "chisq": np.where(loudest == index, misfit_chisq, 1) * scatter,
        }
        for name, values in measured.items():
            columns[f"{name}_{detector}"] = np.where(detector_snr[:, index] > 0, values, np.nan)
    if triggers.search.pipeline in UNMODELLED_PIPELINES:
        columns = {name: values for name, values in columns.items() if not needs_template(name)}
    # Adding zero turns -0.0, which a database may not keep, into 0.0.
    rounded = {name: values.round(_DECIMALS) + 0.0 for name, values in columns.items()}
    return pd.DataFrame(rounded).reindex(columns=MEASURED_COLUMNS)
