"""The analysed segment in the frequency domain, and the noise spectrum around it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from gwcatdb.domain.errors import InputError
from gwcatdb.followup.plan import Plan
from gwcatdb.followup.strain import Need, Strain

_SHORTEST_FFT_S = 2
_ENOUGH_AVERAGES = 24
_FEWEST_AVERAGES = 10


@dataclass(frozen=True)
class Segment:
    """One detector's data, in strain per hertz, and its one-sided noise power, from 0 Hz in steps of 1 / duration."""

    detector: str
    start_gps: float
    data: NDArray[np.complex128]
    psd: NDArray[np.float64]


def strain_need(plan: Plan) -> Need:
    """The stretch of strain that an analysis needs."""
    start_gps = _start_gps(plan)
    margin_s = min(16 * plan.duration_s, 512)
    return Need(plan.target.name, plan.target.gps_time, start_gps, start_gps + plan.duration_s, margin_s)


def cut_segment(strain: Strain, plan: Plan) -> Segment:
    """Taper and transform the segment. Dropping the high frequencies resamples it with no filter."""
    if strain.rate_hz < plan.sampling_frequency_hz:
        raise InputError(
            f"{strain.source} is sampled at {strain.rate_hz:g} Hz, and {plan.target.name} needs "
            f"{plan.sampling_frequency_hz} Hz. Give strain at 4096 Hz or more."
        )
    start_gps, length = _start_gps(plan), round(plan.duration_s * strain.rate_hz)
    first = strain.index(start_gps)
    frequencies = np.fft.rfftfreq(plan.duration_s * plan.sampling_frequency_hz, 1 / plan.sampling_frequency_hz)
    tapered = strain.values[first : first + length] * signal.get_window(_taper(plan, plan.duration_s), length)
    data = np.fft.rfft(tapered)[: len(frequencies)] / strain.rate_hz
    # Detectors' samples need not fall on the same instants.
    lag_s = (strain.start_gps - start_gps) + first / strain.rate_hz
    noise = [strain.values[:first], strain.values[first + length :]]
    psd = np.interp(frequencies, *_noise_spectrum(noise, strain, plan))
    return Segment(strain.detector, start_gps, data * np.exp(-2j * np.pi * frequencies * lag_s), psd)


def _start_gps(plan: Plan) -> float:
    return round(plan.start_gps * 16) / 16


def _taper(plan: Plan, duration_s: int) -> tuple[str, float]:
    return "tukey", 2 * plan.effort.taper_s / duration_s


def _noise_spectrum(
    stretches: list[NDArray[np.float64]], strain: Strain, plan: Plan
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Welch's median over the strain outside the segment. With little of that, resolution gives way to averages."""

    def n_averages(fft_s: int) -> int:
        return sum(max(0, int(2 * len(each) / strain.rate_hz / fft_s) - 1) for each in stretches)

    fft_s = plan.duration_s
    while fft_s > _SHORTEST_FFT_S and n_averages(fft_s) < _ENOUGH_AVERAGES:
        fft_s //= 2
    if n_averages(fft_s) < _FEWEST_AVERAGES:
        raise InputError(
            f"The {strain.detector} strain from {strain.source} is unbroken for only "
            f"{strain.end_gps - strain.start_gps:.0f} s around {plan.target.name}, too little to measure the noise. "
            f"Give at least {plan.duration_s + _FEWEST_AVERAGES + 4} s."
        )
    length = round(fft_s * strain.rate_hz)
    powers = [
        signal.spectrogram(each, strain.rate_hz, _taper(plan, fft_s), length, length // 2)[2]
        for each in stretches
        if len(each) >= length
    ]
    # Noise power is exponentially distributed, so its median is ln 2 times its mean.
    psd = np.median(np.hstack(powers), axis=1) / math.log(2)
    return np.arange(len(psd), dtype=np.float64) / fft_s, psd
