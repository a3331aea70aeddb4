"""From what the searches saw to the settings and the prior of an analysis. Masses are in the detector frame."""

import math
from dataclasses import dataclass

from gwcatdb.domain.quantities import chirp_mass_of

WAVEFORM = "IMRPhenomXPHM"
COSMOLOGY = "Planck15"
REFERENCE_FREQUENCY_HZ = 20.0

SOLAR_MASS_S = 4.925490947641267e-6
#: GWOSC's 4 kHz strain is low-pass filtered above this.
_HIGHEST_FREQUENCY_HZ = 1700.0


@dataclass(frozen=True)
class Template:
    """A binary whose inspiral can be drawn."""

    mass_1: float
    mass_2: float
    spin_1z: float = 0.0
    spin_2z: float = 0.0

    @classmethod
    def of_equal_masses(cls, chirp_mass: float) -> "Template":
        return cls(chirp_mass * 2**0.2, chirp_mass * 2**0.2)

    @property
    def chirp_mass(self) -> float:
        return chirp_mass_of(self.mass_1, self.mass_2)


@dataclass(frozen=True)
class Target:
    """What is known of an event before it is followed up.

    The merger lies within `time_window_s` of `gps_time`. `templates` come from the most significant down.
    """

    name: str
    gps_time: float
    time_window_s: float
    detectors: tuple[str, ...]
    templates: tuple[Template, ...]


@dataclass(frozen=True)
class Effort:
    """How much an analysis may cost. The sampler stops once the evidence could grow by less than `dlogz`."""

    is_preview: bool
    waveform: str
    marginalises_phase: bool
    minimum_frequency_hz: float
    lowest_sampling_frequency_hz: int
    taper_s: float
    live_points: int
    accepted_steps: int
    most_steps: int
    dlogz: float


FULL = Effort(
    is_preview=False,
    waveform=WAVEFORM,
    marginalises_phase=False,
    minimum_frequency_hz=20.0,
    lowest_sampling_frequency_hz=2048,
    taper_s=1.0,
    live_points=1000,
    accepted_steps=60,
    most_steps=5000,
    dlogz=0.1,
)
# Without higher modes the phase can be marginalised, and a waveform is several times cheaper.
QUICK = Effort(
    is_preview=True,
    waveform="IMRPhenomPv2",
    marginalises_phase=True,
    minimum_frequency_hz=24.0,
    lowest_sampling_frequency_hz=1024,
    taper_s=0.5,
    live_points=200,
    accepted_steps=8,
    most_steps=80,
    dlogz=0.3,
)


@dataclass(frozen=True)
class Plan:
    """One analysis of a target that has at least one template."""

    target: Target
    effort: Effort

    @property
    def chirp_mass_range(self) -> tuple[float, float]:
        """The prior's lowest and highest chirp mass, which hold every template with a margin."""
        masses = [template.chirp_mass for template in self.target.templates]
        return round(min(masses) / _margin(min(masses)), 4), round(max(masses) * _margin(max(masses)), 4)

    @property
    def distance_range_mpc(self) -> tuple[float, float]:
        """The prior's range of distance.

        It reaches well past the horizon, which grows as the 5/6th power of the chirp mass: weak candidates are far
        away.
        """
        return 10.0, min(round(1000 * self.chirp_mass_range[1] ** (5 / 6), -2), 30000.0)

    @property
    def post_trigger_s(self) -> float:
        return float(math.ceil(self.target.time_window_s + self.effort.taper_s + 0.2))

    @property
    def duration_s(self) -> int:
        """The segment's length: a power of two that holds the longest signal of the prior clear of both tapers."""
        # Spin and unequal masses lengthen a signal, and bilby_pipe refuses one that lacks a tenth to spare.
        signal_s = 1.2 * inspiral_time_s(self.chirp_mass_range[0], self.effort.minimum_frequency_hz)
        needed_s = self.effort.taper_s + signal_s + self.target.time_window_s + self.post_trigger_s
        return max(4, 2 ** math.ceil(math.log2(needed_s)))

    @property
    def start_gps(self) -> float:
        return self.target.gps_time + self.post_trigger_s - self.duration_s

    @property
    def sampling_frequency_hz(self) -> int:
        """The rate at which the strain is analysed. Lighter binaries merge at higher frequencies."""
        return self.effort.lowest_sampling_frequency_hz * (2 if self.chirp_mass_range[0] < 10 else 1)

    @property
    def maximum_frequency_hz(self) -> float:
        return min(0.875 * self.sampling_frequency_hz / 2, _HIGHEST_FREQUENCY_HZ)

    @property
    def reference_frame(self) -> str:
        """The frame in which Bilby samples the sky.

        Measured from the line between two detectors, a ring on the sky is one narrow angle.
        """
        return "".join(self.target.detectors[:2]) if len(self.target.detectors) > 1 else "sky"

    @property
    def sampler_settings(self) -> dict[str, str | float]:
        return {
            "nlive": self.effort.live_points,
            "sample": "acceptance-walk",
            "naccept": self.effort.accepted_steps,
            "maxmcmc": self.effort.most_steps,
            "dlogz": self.effort.dlogz,
        }

    def priors(self) -> dict[str, str]:
        """The prior of each parameter but the time, as Bilby's prior files write it."""
        (lightest, heaviest), (nearest, farthest) = self.chirp_mass_range, self.distance_range_mpc
        circle = f"minimum=0, maximum={2 * math.pi}, boundary='periodic'"
        sky = {"dec": ("Cosine", ""), "ra": ("Uniform", circle)}
        if self.reference_frame != "sky":
            sky = {"zenith": ("Sine", ""), "azimuth": ("Uniform", circle)}
        priors = {
            "chirp_mass": ("bilby.gw.prior.UniformInComponentsChirpMass", f"minimum={lightest}, maximum={heaviest}"),
            "mass_ratio": ("bilby.gw.prior.UniformInComponentsMassRatio", "minimum=0.05, maximum=1"),
            "a_1": ("Uniform", "minimum=0, maximum=0.99"),
            "a_2": ("Uniform", "minimum=0, maximum=0.99"),
            "tilt_1": ("Sine", ""),
            "tilt_2": ("Sine", ""),
            "phi_12": ("Uniform", circle),
            "phi_jl": ("Uniform", circle),
            "luminosity_distance": (
                "bilby.gw.prior.UniformSourceFrame",
                f"minimum={nearest}, maximum={farthest}, cosmology='{COSMOLOGY}', unit='Mpc'",
            ),
            **sky,
            "theta_jn": ("Sine", ""),
            "psi": ("Uniform", f"minimum=0, maximum={math.pi}, boundary='periodic'"),
            "phase": ("Uniform", circle),
        }
        return {
            name: f"{kind}(name='{name}'{', ' if arguments else ''}{arguments})"
            for name, (kind, arguments) in priors.items()
        }


def inspiral_time_s(chirp_mass: float, frequency_hz: float) -> float:
    """The time from a gravitational-wave frequency to the merger, at leading order."""
    return 5 / 256 * (chirp_mass * SOLAR_MASS_S) ** (-5 / 3) * (math.pi * frequency_hz) ** (-8 / 3)


def _margin(chirp_mass: float) -> float:
    """The factor by which a template may be off: 1% for neutron stars, up to 2 where few cycles are in band."""
    return min(math.exp(0.01 * min(max(chirp_mass / 1.2, 1), 100) ** (5 / 3)), 2.0)
