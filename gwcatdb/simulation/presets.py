"""What a mock is made from, and those that are built in."""

import math
from dataclasses import dataclass, replace

from gwcatdb.domain.errors import InputError
from gwcatdb.domain.runs import OBSERVING_RUNS
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_HOUR
from gwcatdb.simulation.searches import CWB, GSTLAL, MBTA, OFFLINE_SEARCHES, PYCBC, PYCBC_BBH, Search

#: Pipelines that respond to the same noise, with the share of each one's noise that this makes up.
#: The first of a group sets the masses.
SharedNoise = tuple[tuple[tuple[str, ...], float], ...]
_CHALLENGES_SHARED_NOISE: SharedNoise = (
    (("mbta", "pycbc"), 0.2),
    (("pycbc", "gstlal"), 0.055),
    (("mbta", "gstlal"), 0.015),
    (("pycbc", "mbta", "gstlal"), 0.01),
    (("cwb", "gstlal"), 0.02),
)
#: Beside the Gaussian part: what searches share because their banks or their statistics are alike.
_OFFLINE_SHARED_NOISE: SharedNoise = (
    (("mbta", "pycbc"), 0.18),
    (("pycbc", "gstlal"), 0.06),
    (("pycbc", "mbta", "gstlal"), 0.02),
    (("cwb", "gstlal"), 0.02),
    (("pycbc_bbh", "pycbc"), 0.07),
)


@dataclass(frozen=True, kw_only=True)
class Preset:
    """The settings of a mock. Vary one with `dataclasses.replace`."""

    days: float
    gps_start: float
    far_cut_hz: float
    #: Found and missed. A pipeline finds a fifth to a quarter of them at a cut of one an hour.
    injections_per_day: float
    #: The weights of BNS, NSBH and BBH among the injections.
    source_mix: tuple[float, float, float]
    #: The angle-averaged BNS range of H1, L1 and V1.
    bns_range_mpc: tuple[float, float, float] = (115, 135, 50)
    #: How far out sources lie, as a share of the best detector's horizon for their masses.
    depth: float = 0.77
    #: Poor data troubles every pipeline, so this often a search's misfit of a signal follows a draw common to all.
    common_misfit_share: float = 0.7
    #: Each pipeline yields this many times FAR x time noise triggers, as that many time slides would.
    noise_scale: float = 1.0
    #: Further noise triggers, of all pipelines together, with FARs far lower than their rate deserves.
    overrated_noise_per_day: float = 0.0
    shared_noise: SharedNoise = _CHALLENGES_SHARED_NOISE
    #: Scales `shared_noise`, and each search's `gaussian_noise_share`. Each pipeline's count stays as it is.
    shared_noise_scale: float = 1.0
    #: Below the cut, for this many decades, each decade of lowest FAR has as much noise as the one above it, as in
    #: a search's decimated time slides. That gives rare noise in a small mock, whose counts then exceed FAR x time.
    decimated_decades: int = 0
    searches: tuple[Search, ...] = (CWB, GSTLAL, MBTA, PYCBC)

    def __post_init__(self) -> None:
        for name in ("days", "far_cut_hz", "depth", "noise_scale"):
            if not 0 < (value := getattr(self, name)) < math.inf:
                raise InputError(f"A mock's {name} is {value}, but must be finite and above zero.")
        for name in ("injections_per_day", "overrated_noise_per_day", "decimated_decades", "shared_noise_scale"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise InputError(f"A mock's {name} is {value}, but must be finite and not negative.")
        shares = [("gaussian_noise_share", search.gaussian_noise_share) for search in self.searches]
        for name, value in (("common_misfit_share", self.common_misfit_share), *shares):
            if not 0 <= value <= 1:
                raise InputError(f"A mock's {name} is {value}, but must lie between 0 and 1.")
        for search in self.searches:
            if self.own_noise_share(search) < 0:
                raise InputError(
                    f"A mock's shared_noise_scale is {self.shared_noise_scale}, at which {search.pipeline} would share "
                    "more noise than it has. Lower it, or the shares that it scales."
                )

    @property
    def seconds(self) -> float:
        return self.days * SECONDS_PER_DAY

    @property
    def shared_noise_groups(self) -> dict[tuple[str, ...], float]:
        """The groups of `shared_noise` whose pipelines all run, with their shares as scaled."""
        pipelines = {search.pipeline for search in self.searches}
        return {group: self.shared_noise_scale * share for group, share in self.shared_noise if pipelines >= set(group)}

    def own_noise_share(self, search: Search) -> float:
        """The share of a pipeline's noise that no other responds to."""
        in_groups = sum(share for group, share in self.shared_noise_groups.items() if search.pipeline in group)
        return 1 - in_groups - self.shared_noise_scale * search.gaussian_noise_share

    @property
    def source_shares(self) -> tuple[float, ...]:
        """`source_mix`, scaled to sum to 1."""
        return tuple(weight / sum(self.source_mix) for weight in self.source_mix)

    @property
    def population_in_words(self) -> str:
        bns, nsbh, bbh = self.source_shares
        h1, l1, v1 = self.bns_range_mpc
        return (
            f"About {self.injections_per_day:,.0f} injections a day for {self.days:g} days: {bns:.0%} pairs of neutron "
            f"stars, {nsbh:.0%} neutron stars with black holes, and {bbh:.0%} pairs of black holes. They are uniform "
            f"in the cube of luminosity distance, out to {self.depth:.0%} of the best detector's horizon for their "
            f"masses. H1, L1 and V1 have BNS ranges of {h1:g}, {l1:g} and {v1:g} Mpc."
        )

    @property
    def noise_in_words(self) -> str:
        amount = "the" if self.noise_scale == 1 else f"{self.noise_scale:g} times the"
        words = f"Each search yields {amount} noise that its FARs imply."
        if self.decimated_decades:
            words += (
                f" Rare noise is added, so that each of the {self.decimated_decades} decades of FAR below the cut has "
                "about as much as the first."
            )
        if self.overrated_noise_per_day:
            words += f" A further {self.overrated_noise_per_day:g} noise triggers a day have FARs that are too low."
        return words


PRESETS = {
    "mdc": Preset(
        days=40,
        gps_start=1262304018,
        far_cut_hz=1 / SECONDS_PER_HOUR,
        injections_per_day=730,
        # Only the BNS share is given for the MDC. The rest is divided as in the LLPIC.
        source_mix=(41, 32.4, 26.6),
        depth=0.85,
        # The MDC ran in low latency. We take it that searches there discount more signals than offline, each for
        # reasons of its own. The sizes are fitted. Lower efficiencies would fit too, but then the pipelines would find
        # a strong signal together far less often than in O3.
        common_misfit_share=0.3,
        searches=(CWB, *(replace(search, misfit_share=0.85) for search in (GSTLAL, MBTA, PYCBC))),
    ),
    "llpic": Preset(
        days=7,
        gps_start=OBSERVING_RUNS["O4b"][0],
        far_cut_hz=1 / SECONDS_PER_HOUR,
        injections_per_day=2364 / 7,
        source_mix=(1068, 711, 585),
        bns_range_mpc=(150, 165, 55),
        depth=0.9,
        overrated_noise_per_day=9.5,
        searches=(
            CWB,
            replace(GSTLAL, misfit_share=0.2, efficiency=0.98),
            replace(MBTA, misfit_share=0.2, efficiency=0.98),
            replace(PYCBC, misfit_share=0.2, efficiency=0.82),
        ),
    ),
    "catalogue": Preset(
        days=150,
        gps_start=OBSERVING_RUNS["O3a"][0],
        far_cut_hz=2 / SECONDS_PER_DAY,
        injections_per_day=3.8,
        source_mix=(2, 5, 93),
        common_misfit_share=0.96,
        shared_noise=_OFFLINE_SHARED_NOISE,
        searches=OFFLINE_SEARCHES,
    ),
}
# The stable recipe's default. Its noise is as from 14 time slides, so that 3,000 noise events of two pipelines
# survive a cut of one a day.
PRESETS["mdc-long"] = replace(PRESETS["mdc"], days=120, noise_scale=14)
# What `combined` trains on: the catalogue's sources and searches, with PyCBC-BBH. O3 has only some forty weak
# candidates that searches share, so as a hedge it has more shared noise than was fitted, by that count's error.
PRESETS["sky"] = replace(
    PRESETS["catalogue"],
    days=15,
    far_cut_hz=1 / SECONDS_PER_HOUR,
    injections_per_day=1800,
    shared_noise_scale=1.15,
    decimated_decades=7,
    searches=(*OFFLINE_SEARCHES, PYCBC_BBH),
)
# The searches and the time of `simulate --preset campaign`: all of O3, as the LVK's has. It draws its own sources.
CAMPAIGN = replace(
    PRESETS["catalogue"],
    days=(OBSERVING_RUNS["O3b"][1] - OBSERVING_RUNS["O3a"][0]) / SECONDS_PER_DAY,
    searches=PRESETS["sky"].searches,
)

#: Release names that need no ingest, with their presets: each is simulated when it is first asked for.
BUILT_IN_MOCKS = {f"simulated-{preset}": preset for preset in ("mdc", "mdc-long", "llpic", "sky")}
