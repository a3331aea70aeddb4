"""A list's selection function, as it is stored: its rule, and the sensitive volume-times that follow."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gwcatdb.domain.caveats import caveat_on, joined_caveats, simulated_campaigns_caveat
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.records import Revision, ScoreRun

#: The selections beside the searches' own: their union, and the list.
UNION, COMBINED = "any", "combined"
DEFAULT_FAR_PER_YEAR = 1.0
#: With fewer effective injections, a volume is uncertain by over a tenth, and so is its error.
FEWEST_EFFECTIVE = 100
#: In Gpc^3 yr. Only a search that is blind to the masses has a smaller one.
_SMALLEST_ERROR = 2e-7


class Rule(NamedTuple):
    """What puts a candidate into a list. `kind` is "far", with a threshold per year, "p-astro" or "fdr"."""

    kind: str
    threshold: float

    @classmethod
    def of(cls, far: float | None, p_astro: float | None, fdr: float | None) -> "Rule":
        options = {"far": far, "p-astro": p_astro, "fdr": fdr}
        given = [cls(kind, float(threshold)) for kind, threshold in options.items() if threshold is not None]
        if len(given) > 1:
            raise InputError("A list has one rule. Give only one of --far, --p-astro and --fdr.")
        rule = given[0] if given else cls("far", DEFAULT_FAR_PER_YEAR)
        if not 0 < rule.threshold < (math.inf if rule.kind == "far" else 1):
            bounds = "be a finite rate per year, above 0" if rule.kind == "far" else "lie between 0 and 1"
            raise InputError(f"--{rule.kind} is {rule.threshold:g}, but must {bounds}.")
        return rule

    def __str__(self) -> str:
        if self.kind == "fdr":
            return f"a false discovery rate of {100 * self.threshold:g}%"
        return (
            f"a FAR below {self.threshold:g} a year"
            if self.kind == "far"
            else f"a p_astro of {self.threshold:g} or more"
        )


class Volume(NamedTuple):
    """One selection's sensitive volume-time, in Gpc^3 yr, for the population round two masses in the source frame."""

    selection: str
    mass1_source: float
    mass2_source: float
    vt_gpc3_yr: float
    vt_error: float
    n_effective: float
    is_lower_bound: bool

    @property
    def masses(self) -> str:
        return f"{self.mass1_source:g} + {self.mass2_source:g}"

    @property
    def is_uncertain(self) -> bool:
        return self.n_effective < FEWEST_EFFECTIVE

    @property
    def printed(self) -> str:
        """With the error of its last digits in brackets: 5.30(9)."""
        if self.vt_error < _SMALLEST_ERROR:
            digits = f"{self.vt_gpc3_yr:.1g}"
        else:
            decimals = max(0, -math.floor(math.log10(self.vt_error / 2)))
            digits = f"{self.vt_gpc3_yr:.{decimals}f}({self.vt_error * 10**decimals:.0f})"
        return f">{digits}" if self.is_lower_bound else digits


def _two_figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def printed_selection(selection: str) -> str:
    return {UNION: "any search", COMBINED: COMBINED}.get(selection) or printed_pipeline(selection)


@dataclass(frozen=True)
class SelectionFunction:
    """What a rule finds of a campaign's injections, under the `runs` of `combined` that scored some releases.

    With no runs it is of the searches alone. `candidate_ids` are the releases' candidates that pass the rule, and
    `expected_noise` is how many of those that GraceDB has not retracted are noise, until `as_decided` takes the
    rejected out too. `remarks` say what else it found, and its limits.
    """

    campaign: Revision
    runs: tuple[ScoreRun, ...]
    rule: Rule
    volumes: tuple[Volume, ...]
    false_alarms_per_year: Mapping[str, float]
    candidate_ids: tuple[int, ...]
    expected_noise: float
    remarks: tuple[str, ...]

    @property
    def title(self) -> str:
        subject = listed(run.revision for run in self.runs) or "the searches"
        return f"Sensitive volume-time of {subject} at {self.rule}, from {self.campaign}"

    @property
    def selections(self) -> list[str]:
        return list(dict.fromkeys(volume.selection for volume in self.volumes))

    @property
    def by_masses(self) -> dict[str, dict[str, Volume]]:
        """The volumes by their masses in print, and then by selection."""
        rows: dict[str, dict[str, Volume]] = {}
        for volume in self.volumes:
            rows.setdefault(volume.masses, {})[volume.selection] = volume
        return rows

    @property
    def caveat(self) -> str:
        of_scores = caveat_on((run.revision for run in self.runs), (run.version for run in self.runs))
        return joined_caveats(simulated_campaigns_caveat([self.campaign]), of_scores)

    @property
    def false_alarms_sentence(self) -> str:
        by_rate: dict[str, list[str]] = {}
        for selection, per_year in self.false_alarms_per_year.items():
            # Searches share some of their noise.
            bound = "up to " if selection == UNION and self.rule.kind != "p-astro" else ""
            by_rate.setdefault(bound + _two_figures(per_year), []).append(printed_selection(selection))
        if unknown := [name for name in self.selections if name not in self.false_alarms_per_year]:
            by_rate["not known"] = list(map(printed_selection, unknown))
        rates = "; ".join(f"{rate} for {listed(names)}" for rate, names in by_rate.items())
        return f"False alarms a year{', to judge by p_astro' if self.rule.kind == 'p-astro' else ''}: {rates}."

    def list_sentence(self, n_events: int) -> str:
        versions = listed(dict.fromkeys(str(run.version) for run in self.runs))
        return (
            f"The list, under {versions}, has {counted(n_events, 'event')}. The expected noise among them is "
            f"{_two_figures(self.expected_noise)}, which population codes take to be none."
        )

    def doubts(self) -> Iterator[str]:
        """Sentences on the volumes that are too uncertain, or are only lower bounds."""
        if few := [volume for volume in self.volumes if volume.is_uncertain]:
            own = listed(volume.masses for volume in few if volume.selection == self.selections[-1])
            yield (
                f"The effective count is below {FEWEST_EFFECTIVE}, too low to rely on, for {len(few)} of the "
                f"{len(self.volumes)} volumes{own and f', such as those at {own}'}."
            )
        by_masses: dict[str, list[str]] = {}
        for selection in self.selections:
            own = listed(each.masses for each in self.volumes if each.selection == selection and each.is_lower_bound)
            by_masses.setdefault(own, []).append(printed_selection(selection))
        if bounds := [f"{listed(names)} at {masses}" for masses, names in by_masses.items() if masses]:
            yield f"These volumes are lower bounds, for want of injections or results: {'; '.join(bounds)}."
