"""Q-transforms of the strain, and the inspiral's track through them."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gwcatdb.followup import extra
from gwcatdb.followup.plan import Template, inspiral_time_s
from gwcatdb.followup.strain import Need, Strain

_LOWEST_FREQUENCY_HZ = 20.0
#: The view of a typical black-hole merger, for an event with no template.
_TYPICAL_CHIRP_MASS = 25.0
#: Whitening spoils a second at each end, and needs a few seconds in which to measure the noise.
_PADDING_S = 3.0
_MARGIN_S = 14.0


@dataclass(frozen=True)
class Merger:
    """A binary and the GPS time at which it merges: at the Earth's centre if `sky` gives its (ra, dec)."""

    template: Template
    gps_time: float
    sky: tuple[float, float] | None = None


@dataclass(frozen=True)
class View:
    """The part of the time-frequency plane that suits a binary. Times are seconds from `gps_time`."""

    gps_time: float
    before_s: float
    after_s: float
    highest_frequency_hz: float
    q_range: tuple[float, float]

    def need(self, event: str) -> Need:
        start_gps, end_gps = self.gps_time - self.before_s - _PADDING_S, self.gps_time + self.after_s + _PADDING_S
        return Need(event, self.gps_time, start_gps, end_gps, _MARGIN_S)


@dataclass(frozen=True)
class QTransform:
    """Energy by time and frequency, normalised to the noise. Times are seconds from `gps_time`."""

    detector: str
    gps_time: float
    times_s: NDArray[np.float64]
    frequencies_hz: NDArray[np.float64]
    energy: NDArray[np.float64]
    track_times_s: NDArray[np.float64]
    track_frequencies_hz: NDArray[np.float64]


def choose_view(gps_time: float, time_window_s: float, merger: Merger | None) -> View:
    """The part of the time-frequency plane to draw.

    A lighter binary lasts longer, ends higher and sweeps more slowly, which calls for a higher Q.
    """
    chirp_mass = merger.template.chirp_mass if merger else _TYPICAL_CHIRP_MASS
    inspiral_s = float(np.clip(inspiral_time_s(chirp_mass, 25.0), 0.3, 8.0))
    q = float(np.clip(8 * (30 / chirp_mass) ** (5 / 6), 6, 80))
    after_s = max(time_window_s, inspiral_s / 8)
    return View(gps_time, inspiral_s + time_window_s, after_s, 512.0 if chirp_mass > 10 else 1024.0, (q / 1.5, q * 1.5))


def q_transform(strain: Strain, view: View, merger: Merger | None) -> QTransform:
    """gwpy's whitened transform, at the Q in the view's range that holds the loudest tile near the event."""
    series_type = extra.load("gwpy.timeseries").TimeSeries
    # gwpy's tiling assumes whole seconds. Counting from the event also keeps the times' precision.
    spare = len(strain.values) % round(strain.rate_hz)
    strain = strain.part(spare // 2, len(strain.values) - (spare - spare // 2))
    series = series_type(strain.values, t0=0, sample_rate=strain.rate_hz)
    event_s = view.gps_time - strain.start_gps
    # It warns when it lowers the top of the band to suit a low sample rate.
    with warnings.catch_warnings(action="ignore"):
        transform = series.q_transform(
            qrange=view.q_range,
            frange=(_LOWEST_FREQUENCY_HZ, view.highest_frequency_hz),
            gps=event_s,
            search=2 * view.after_s,
            outseg=(event_s - view.before_s, event_s + view.after_s),
            tres=(view.before_s + view.after_s) / 600,
            fres=300,
            logf=True,
        )
    frequencies = np.asarray(transform.frequencies.value, dtype=float)
    track = inspiral_track(merger, strain.detector, view.gps_time) if merger else (np.empty(0), np.empty(0))
    return QTransform(
        strain.detector, view.gps_time, transform.times.value - event_s, frequencies, transform.value, *track
    )


def inspiral_track(merger: Merger, detector: str, epoch_gps: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """When the dominant mode passes each frequency in a detector, by IMRPhenomXAS, up to the merger."""
    lal, waveforms = extra.load("lal"), extra.load("lalsimulation")
    template, arrival_s = merger.template, merger.gps_time - epoch_gps
    if merger.sky:
        location = lal.cached_detector_by_prefix[detector].location
        arrival_s += lal.TimeDelayFromEarthCenter(location, *merger.sky, merger.gps_time)
    spins = np.clip([template.spin_1z, template.spin_2z], -0.99, 0.99)
    binary = template.mass_1 * lal.MSUN_SI, template.mass_2 * lal.MSUN_SI, *map(float, spins)
    # The amplitude peaks near this frequency, and beyond it a frequency has no one time.
    peak_hz = waveforms.IMRPhenomDGetPeakFreq(template.mass_1, template.mass_2, *binary[2:])
    frequencies = np.geomspace(min(_LOWEST_FREQUENCY_HZ, peak_hz / 2), 0.8 * peak_hz, 200)
    remaining_s = np.array([waveforms.SimIMRPhenomXASDuration(*binary, frequency) for frequency in frequencies])
    return arrival_s - np.minimum.accumulate(remaining_s), frequencies
