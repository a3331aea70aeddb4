"""What a follow-up leaves in the catalogue: posteriors and spectrograms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gwcatdb.domain.records import Change

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

#: The columns of the posterior table (arXiv:2607.07272, Appendix D).
REPORTED_PARAMETERS = (
    "chirp_mass_source", "mass_ratio", "mass_1_source", "mass_2_source", "chi_eff", "chi_p", "theta_jn",
    "luminosity_distance",
)  # fmt: skip

#: Every stored parameter, under Bilby's name, with its unit. A mass is in the detector frame unless named `_source`.
PARAMETER_UNITS = {
    "chirp_mass_source": "solMass",
    "mass_ratio": "",
    "mass_1_source": "solMass",
    "mass_2_source": "solMass",
    "chi_eff": "",
    "chi_p": "",
    "theta_jn": "rad",
    "luminosity_distance": "Mpc",
    "total_mass_source": "solMass",
    "redshift": "",
    "chirp_mass": "solMass",
    "mass_1": "solMass",
    "mass_2": "solMass",
    "total_mass": "solMass",
    "iota": "rad",
    "ra": "rad",
    "dec": "rad",
    "geocent_time": "s",
}

#: Where result files and pictures go, unless the user says.
DEFAULT_FOLDER = "followup"

PREVIEW_CAVEAT = "A preview comes from a quick run with cheap settings, and is not fit to quote."


@dataclass(frozen=True)
class ParameterSummary:
    """One parameter's median, its 5th and 95th percentiles, and its value in the sample of highest likelihood."""

    median: float
    lower: float
    upper: float
    max_likelihood: float | None

    @property
    def plus(self) -> float:
        return self.upper - self.median

    @property
    def minus(self) -> float:
        return self.median - self.lower


@dataclass(frozen=True)
class Estimate:
    """What is kept of a posterior file. A parameter that it neither has nor implies is left out.

    `summaries` rest on all `n_samples`, while `samples` are thinned. `cosmology` is the one that links its
    distances, redshifts and source-frame masses, and is None if it has no source frame.
    """

    file_name: str
    sha256: str
    format: str
    label: str | None
    waveform: str | None
    cosmology: str | None
    is_preview: bool
    n_samples: int
    summaries: Mapping[str, ParameterSummary] = field(repr=False)
    samples: "Mapping[str, NDArray[np.float64]]" = field(repr=False, compare=False)


@dataclass(frozen=True)
class Posterior(Estimate):
    """An estimate as it is stored for an event."""

    id: int
    event_id: int
    event: str
    change: Change

    def __str__(self) -> str:
        label = f", {self.label}" if self.label else ""
        return f"the {'preview ' if self.is_preview else ''}posterior of {self.event} ({self.file_name}{label})"


@dataclass(frozen=True)
class Spectrogram:
    """One detector's Q-transform around an event. Its track `may_show_template`, that of a search's trigger."""

    event_id: int
    event: str
    detector: str
    caption: str
    may_show_template: bool
    change: Change
    png: bytes = field(repr=False)


def shown_posterior(posteriors: Sequence[Posterior]) -> Posterior | None:
    """The posterior that reports show: the newest full result, or else the newest preview.

    `posteriors` are one event's, oldest first.
    """
    full = [posterior for posterior in posteriors if not posterior.is_preview]
    return next(reversed(full or posteriors), None)
