"""The rate of signals, which turns the likelihood ratio of `combined` into a p_astro."""

from collections.abc import Iterable
from dataclasses import dataclass

from gwcatdb.domain.prose import listed

#: Each run's signals with a best FAR below one a year. docs/combined.md gives the sources.
SHIPPED_SIGNAL_COUNTS = {"O1": 3, "O2": 8, "O3a": 39, "O3b": 24, "O4a": 86}


@dataclass(frozen=True)
class SignalRate:
    """How many signals a year have a best FAR below one a year, in one span of an observing run of a revision.

    `low` and `high` are a 90% interval for `per_year`. The rate holds for the candidates from `gps_start` to `gps_end`,
    and for others that lie nearest to them. `shipped_for` is the run whose shipped rate it is, with the `reason`; both
    are None where it was fitted.
    """

    observing_run: str
    gps_start: float
    gps_end: float
    per_year: float
    low: float
    high: float
    shipped_for: str | None = None
    reason: str | None = None

    def __str__(self) -> str:
        figures = f"{self.per_year:,g} a year in {self.observing_run} (90%: {self.low:,g} to {self.high:,g}"
        if self.shipped_for is None:
            return f"{figures})"
        return f"{figures}; the rate shipped for {self.shipped_for}, since {self.reason})"


def listed_rates(rates: Iterable[SignalRate]) -> str:
    """Each observing run's rate, and what its spans with fewer searches make of that."""
    by_run: dict[str, list[SignalRate]] = {}
    for rate in rates:
        by_run.setdefault(rate.observing_run, []).append(rate)
    phrases = []
    for own in by_run.values():
        highest, lowest = max(own, key=lambda rate: rate.per_year), min(rate.per_year for rate in own)
        fewer = f", down to {lowest:,g} while fewer searches ran" if lowest < highest.per_year else ""
        phrases.append(f"{highest}{fewer}")
    return listed(phrases)


def rates_sentence(rates: Iterable[SignalRate]) -> str:
    return f"The combined p_astro takes the signals below a FAR of 1 a year to come at {listed_rates(rates)}."
