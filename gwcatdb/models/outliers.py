"""Where a model's training triggers lie, and which candidates lie far outside that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwcatdb.arrays import Booleans, Floats, pack
from gwcatdb.domain.coverage import Pair, pipelines_of
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.cut_and_caps import has_trigger

#: A value is far outside when it is this many times above, or below, what is usual.
_MARGIN = 2.0
_USUAL_SNR_QUANTILES = (0.05, 0.95)
#: Bands of log10 IFAR in seconds. They widen upwards, where triggers are few.
_BAND_EDGES = np.array([4.5, 5.5, 6.5, 7.5, 9.0, 11.0])
#: A band with fewer training triggers borrows those nearest to it.
_FEWEST_IN_BAND = 50


@dataclass(frozen=True)
class Envelope:
    """Where a model's training triggers lie.

    For each pipeline it has the SNRs that are usual in each band of FAR, and the range of its other inputs.
    `snr_limits` has shape (pipelines, bands, 2) and `limits` (inputs, 2), each as (low, high), margin included. A
    pipeline whose SNR is no input has infinite `snr_limits`.
    """

    snr_limits: Floats
    limits: Floats

    @classmethod
    def fit(cls, inputs: Sequence[Pair], matrix: Floats) -> "Envelope":
        limits = np.tile([-np.inf, np.inf], (len(inputs), 1))
        pipelines = pipelines_of(inputs)
        snr_limits = np.tile([-np.inf, np.inf], (len(pipelines), len(_BAND_EDGES) + 1, 1))
        for number, pipeline in enumerate(pipelines):
            far = inputs.index(Pair(pipeline, "far_hz"))
            triggers = matrix[_is_present(inputs, matrix, pipeline)]
            if (pair := Pair(pipeline, "snr")) in inputs:
                snr_limits[number] = _snr_limits(triggers[:, far], triggers[:, inputs.index(pair)])
            elif not len(triggers):
                # Any trigger is outside, and there is no SNR to flag it by.
                limits[far, 0] = np.inf
            if len(triggers):
                limits[far, 0] = triggers[:, far].min() - np.log10(_MARGIN)
                if (pair := Pair(pipeline, "chirp_mass")) in inputs:
                    masses = triggers[:, inputs.index(pair)]
                    limits[inputs.index(pair)] = masses.min() / _MARGIN, masses.max() * _MARGIN
        return cls(snr_limits, limits)

    def reasons(self, inputs: Sequence[Pair], matrix: Floats) -> NDArray[Any]:
        """For each row, why it lies outside, such as "GstLAL SNR 73 at this FAR", or None."""
        reasons = np.full(len(matrix), None)
        pipelines = pipelines_of(inputs)
        for column, (pipeline, quantity) in enumerate(inputs):
            if quantity not in _WORDING:
                continue
            low, high = self.limits[column]
            if quantity == "snr":
                bands = np.searchsorted(_BAND_EDGES, matrix[:, inputs.index(Pair(pipeline, "far_hz"))])
                low, high = self.snr_limits[pipelines.index(pipeline)][bands].T
            values, is_present = matrix[:, column], _is_present(inputs, matrix, pipeline)
            for row in np.flatnonzero(is_present & ((values < low) | (values > high))):
                reason = f"{printed_pipeline(pipeline)} {_WORDING[quantity](values[row])}"
                reasons[row] = reason if reasons[row] is None else f"{reasons[row]}; {reason}"
        return reasons


_WORDING: dict[str, Callable[[float], str]] = {
    "far_hz": lambda log_ifar: f"FAR {SECONDS_PER_YEAR / 10**log_ifar:,.0f} a year, weaker than any in training",
    "snr": lambda snr: f"SNR {snr:.{0 if snr >= 10 else 1}f} at this FAR",
    "chirp_mass": lambda mass: f"chirp mass {mass:.3g}, beyond those in training",
}


def _is_present(inputs: Sequence[Pair], matrix: Floats, pipeline: str) -> Booleans:
    """Whether each row has a trigger from this pipeline.

    No trigger gives zeros. So does a FAR of 1 Hz, which only an SNR tells apart from none.
    """
    telling = [column for column, pair in enumerate(inputs) if pair in ((pipeline, "far_hz"), (pipeline, "snr"))]
    return has_trigger(matrix[:, telling])


def _snr_limits(log_ifar: Floats, snr: Floats) -> Floats:
    # Where a pipeline had no training trigger at all, any trigger is outside.
    limits = np.zeros((len(_BAND_EDGES) + 1, 2))
    edges = [-np.inf, *_BAND_EDGES, np.inf]
    for band in range(len(limits) if len(snr) else 0):
        distance = np.maximum(0, np.maximum(edges[band] - log_ifar, log_ifar - edges[band + 1]))
        kth = min(_FEWEST_IN_BAND, len(snr)) - 1
        nearest = snr[distance <= np.partition(distance, kth)[kth]]
        usual = np.quantile(nearest, _USUAL_SNR_QUANTILES)
        if band == len(_BAND_EDGES) and log_ifar.max() > edges[band]:
            # FARs bottom out while SNRs go on rising, so here the loudest signals are no oddity.
            usual[1] = snr[log_ifar > edges[band]].max()
        limits[band] = usual * [1 / _MARGIN, _MARGIN]
    return limits


def with_open_envelope(parts: Mapping[str, bytes], inputs: Sequence[Pair]) -> dict[str, bytes]:
    """A model's public parts, with an envelope that marks no outlier.

    The real one is private, since it gives the mock's loudest and heaviest triggers.
    """
    blank = Envelope.fit(inputs, np.empty((0, len(inputs))))
    limits = {name: np.broadcast_to([-np.inf, np.inf], array.shape) for name, array in vars(blank).items()}
    return {**parts, "envelope.npz": pack(**limits)}
