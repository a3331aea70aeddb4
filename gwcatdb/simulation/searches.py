"""How each pipeline responds, and the law from SNR to FAR that its signals and its noise both obey.

The law takes a ranking SNR: the network SNR, divided by a misfit of 1 or more, discounted if only one
detector triggered, and scattered. A signal goes through it forwards, and noise backwards from its FAR.
"""

from dataclasses import dataclass, replace

import numpy as np

from gwcatdb.simulation.arrays import Flags, Floats

#: Points (x, y) of a piecewise linear curve, in order of x.
Curve = tuple[tuple[float, float], ...]

#: One detector cannot rule out a glitch, so there the ranking SNR grows only as a power of the SNR.
_SINGLE_PIVOT_SNR = 5.5
_SINGLE_POWER = 0.71
_REFERENCE_TOTAL_MASS = 30.0


def along(curve: Curve, x: Floats) -> Floats:
    """The curve's y at each x. It is level beyond its ends."""
    xs, ys = zip(*curve, strict=True)
    return np.asarray(np.interp(x, xs, ys))


def inverse(curve: Curve) -> Curve:
    """The inverse of a rising curve."""
    return tuple((y, x) for x, y in curve)


@dataclass(frozen=True, kw_only=True)
class Search:
    """One simulated pipeline. An IFAR is in seconds, and a mass is in the detector frame."""

    pipeline: str
    #: The chance that it analyses a signal's data and does not veto it.
    efficiency: float
    #: Chirp mass -> the share of a signal's SNR that it recovers.
    recovered_snr: Curve
    #: Ranking SNR -> log10 IFAR.
    law: Curve
    #: The log10 IFAR at which its background estimate runs out.
    log_ifar_ceiling: float
    #: The standard deviation of the ranking SNR, for all that a real statistic weighs and ours does not.
    ranking_scatter: float
    #: The ranking SNR gained by ten times the total mass, where templates are fewer.
    gain_per_mass_decade: float
    #: The share of signals that it discounts: for poor data, a nearby glitch or an unlikely sky position.
    misfit_share: float
    #: Quantile -> total mass of its noise triggers.
    noise_total_mass: Curve
    #: The share of its noise that comes from one detector. At zero it needs a coincidence, for signals too.
    single_detector_share: float
    #: The share of its noise that is glitches, and the Pareto index of their misfit: the lower, the louder.
    glitch_share: float
    glitch_index: float
    #: The share of its noise that is Gaussian and like a pair of black holes, so that other searches respond to it too.
    #: Such a burst is ranked as a weak signal is, so the share is larger in a search that gives those lower FARs.
    gaussian_noise_share: float = 0.0

    def log_ifar(self, snr: Floats, total_mass: Floats, is_single: Flags, rng: np.random.Generator) -> Floats:
        """Draw the log10 IFAR of triggers whose SNR is already divided by their misfit."""
        discounted = np.where(is_single, _SINGLE_PIVOT_SNR * (snr / _SINGLE_PIVOT_SNR) ** _SINGLE_POWER, snr)
        ceiling = self.log_ifar_ceiling * (1 - np.abs(rng.normal(0, 0.07, len(snr))))
        return np.asarray(np.minimum(along(self.law, discounted + self._offset(total_mass, rng)), ceiling))

    def snr(self, log_ifar: Floats, total_mass: Floats, is_single: Flags, rng: np.random.Generator) -> Floats:
        """Draw the SNR that gives this log10 IFAR at a misfit of 1."""
        ranked = along(inverse(self.law), log_ifar) - self._offset(total_mass, rng)
        return np.where(is_single, _SINGLE_PIVOT_SNR * (ranked / _SINGLE_PIVOT_SNR) ** (1 / _SINGLE_POWER), ranked)

    def _offset(self, total_mass: Floats, rng: np.random.Generator) -> Floats:
        gain: Floats = self.gain_per_mass_decade * np.log10(total_mass / _REFERENCE_TOTAL_MASS)
        return gain + rng.normal(0, self.ranking_scatter, len(gain))


# The searches of the mock data challenges. The matched-filter laws and noise masses follow the GWTC-2.1 and GWTC-3
# candidates. Those hold no cWB, whose only fitted figure is the share of signals that it finds.
CWB = Search(
    pipeline="cwb",
    efficiency=0.9,
    recovered_snr=((1.2, 0.35), (3, 0.58), (10, 0.85), (30, 1.0)),
    law=((4, -3), (7.1, 3.5), (8.2, 5), (10, 7.5), (14, 11)),
    log_ifar_ceiling=11,
    ranking_scatter=0.5,
    gain_per_mass_decade=0,
    misfit_share=0.6,
    noise_total_mass=((0, 20), (0.5, 120), (1, 400)),
    single_detector_share=0,
    glitch_share=0.15,
    glitch_index=4,
)
GSTLAL = Search(
    pipeline="gstlal",
    efficiency=0.95,
    recovered_snr=((1, 1.0),),
    law=((4, -3), (7.2, 3.5), (8.3, 5), (9, 6.6), (10, 8.8), (11, 12), (13, 20), (16, 33), (20, 43)),
    log_ifar_ceiling=42,
    ranking_scatter=0.45,
    gain_per_mass_decade=0.35,
    misfit_share=0.6,
    noise_total_mass=((0, 2), (0.03, 4), (0.1, 6.5), (0.25, 13), (0.5, 56), (0.75, 175), (0.95, 334), (1, 400)),
    single_detector_share=0.05,
    glitch_share=0.05,
    glitch_index=1.0,
)
MBTA = Search(
    pipeline="mbta",
    efficiency=0.95,
    recovered_snr=((1, 1.0), (30, 0.97)),
    law=((4, -6), (7.6, 3.5), (8.85, 5), (9.6, 6.6), (10.7, 8.4), (13, 10.5), (20, 19.5)),
    log_ifar_ceiling=19.5,
    ranking_scatter=0.3,
    gain_per_mass_decade=0,
    misfit_share=0.6,
    noise_total_mass=((0, 2), (0.25, 2.8), (0.5, 4.7), (0.75, 10.5), (0.9, 29), (0.96, 50), (1, 160)),
    single_detector_share=0,
    glitch_share=0.04,
    glitch_index=8,
)
PYCBC = Search(
    pipeline="pycbc",
    efficiency=0.92,
    recovered_snr=((1, 0.97), (30, 0.95)),
    law=((4, -6), (7.3, 3.5), (8.35, 5), (9, 6.5), (10, 8.8), (11, 11), (13, 12.5)),
    log_ifar_ceiling=12.4,
    ranking_scatter=0.27,
    gain_per_mass_decade=0,
    misfit_share=0.6,
    noise_total_mass=((0, 2), (0.1, 3.2), (0.25, 4.2), (0.5, 7.2), (0.75, 15), (0.9, 40), (0.96, 70), (1, 160)),
    single_detector_share=0,
    glitch_share=0.02,
    glitch_index=10,
)

# The offline searches. How they treat signals is fitted to the LVK's sensitivity injections in O3, and to how often
# they agree on O4's confident events.
OFFLINE_SEARCHES = (
    replace(
        CWB,
        efficiency=0.86,
        recovered_snr=((1.2, 0.35), (3, 0.58), (10, 0.78), (30, 1.0)),
        law=((4, -3), (7, 3.5), (8.1, 5), (9.85, 7.5), (10.7, 9.5), (12.7, 11)),
        gain_per_mass_decade=0.63,
        gaussian_noise_share=0.025,
    ),
    replace(
        GSTLAL,
        efficiency=0.98,
        law=((4, -3), (7.3, 3.5), (8.4, 5), (9.35, 7.5), (10, 9.5), (10.8, 12), (12.8, 20), (15.8, 33), (19.8, 43)),
        misfit_share=0.42,
        gaussian_noise_share=0.12,
    ),
    replace(
        MBTA,
        efficiency=0.98,
        law=((4, -6), (7.3, 3.5), (8.55, 5), (9.8, 7.5), (12.05, 9.5), (19.5, 19.5)),
        gain_per_mass_decade=0.37,
        misfit_share=0.42,
        gaussian_noise_share=0.02,
    ),
    replace(
        PYCBC,
        efficiency=0.98,
        law=((4, -6), (7.3, 3.5), (8.35, 5), (9.25, 7.5), (10, 9.5), (10.7, 11), (12.7, 12.5)),
        misfit_share=0.44,
        gaussian_noise_share=0.015,
    ),
)
# Its bank holds black holes alone, so it has fewer templates, and a signal needs less SNR for the same FAR.
PYCBC_BBH = Search(
    pipeline="pycbc_bbh",
    efficiency=0.99,
    recovered_snr=((3.5, 0), (5, 0.97), (30, 0.97)),
    law=((4, -6), (6.5, 3.5), (7.5, 5), (8.85, 7.5), (10.05, 9.5), (10.95, 11), (13.35, 12.5)),
    log_ifar_ceiling=12.4,
    ranking_scatter=0.45,
    gain_per_mass_decade=0,
    misfit_share=0.31,
    noise_total_mass=((0, 11), (0.05, 20), (0.25, 55), (0.5, 97), (0.75, 190), (0.95, 440), (1, 600)),
    single_detector_share=0,
    glitch_share=0.14,
    glitch_index=6,
    gaussian_noise_share=0.15,
)
