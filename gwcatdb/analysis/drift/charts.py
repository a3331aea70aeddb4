"""What both pages on drift show: a card for each check, with a chart that the browser draws from percentages.

A site is published and its mock is not, so a chart holds the mock's quantiles and shares, and none of its rows.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gwcatdb.analysis.drift.checks import (
    ALARM_RATE_PER_KIND,
    STRONG_FAR_HZ,
    WEAK_FACTOR,
    Check,
    CountCheck,
    PatternCheck,
    ValueCheck,
    kind_of,
)
from gwcatdb.analysis.drift.distributions import TOLERATED_ERROR
from gwcatdb.analysis.drift.verdict import KINDS, NOT_ASSURED, Drift, figures, pattern_names, spreads, subject
from gwcatdb.domain.quantities import printed_quantity
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR

#: The ends of a box's whiskers, its sides and its median.
_BOX = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_MOST_STEPS = 5
_LOWEST_P_VALUE = 1e-9


class Mark(NamedTuple):
    """A stretch of the axis, or a point on it. `look` is its classes in drift.css."""

    look: str
    start: float
    end: float


@dataclass(frozen=True)
class Chart:
    """One check's chart.

    `lanes` has the marks of each row, by its name. The `ticks` are evenly spaced, from one end to the other.
    """

    lanes: dict[str, list[Mark]]
    ticks: list[float]
    label: str
    is_log: bool = False

    def percent(self, value: float) -> float:
        low, high, at = map(math.log10 if self.is_log else float, (self.ticks[0], self.ticks[-1], value))
        return round(100 * (at - low) / (high - low), 1)


@dataclass(frozen=True)
class Card:
    title: str
    figures: str
    p_value: str
    differs: bool
    chart: Chart


def drift_body(drift: Drift) -> dict[str, Any]:
    """What drift_body.html reads."""
    alarms, levels = set(map(id, drift.alarms)), drift.levels

    def card(check: Check) -> Card:
        p_value = p_value_text(check.p_value)
        return Card(subject(check), figures(check, levels), p_value, id(check) in alarms, _chart(check, levels))

    return {
        "drift": drift,
        "cards": {kind: list(map(card, checks)) for kind, checks in by_kind(drift).items()},
        "least_days": drift.livetime and drift.livetime.least_s / SECONDS_PER_DAY,
        "KINDS": KINDS,
        "NOT_ASSURED": NOT_ASSURED,
        "ALARM_RATE": ALARM_RATE_PER_KIND,
        "STRONG_FAR_PER_YEAR": STRONG_FAR_HZ * SECONDS_PER_YEAR,
        "WEAK_FACTOR": WEAK_FACTOR,
        "TOLERATED_ERROR": TOLERATED_ERROR,
    }


def by_kind(drift: Drift) -> dict[str, list[Check]]:
    return {kind: checks for kind in KINDS if (checks := [each for each in drift.checks if kind_of(each) == kind])}


def p_value_text(p_value: float) -> str:
    return f"p < {_LOWEST_P_VALUE:g}" if p_value < _LOWEST_P_VALUE else f"p = {p_value:#.2g}"


def value_axis(check: ValueCheck) -> tuple[str, bool]:
    """The label of a check's axis, and whether it is logarithmic."""
    if check.pair is None:
        return "Noise p-value", False
    if check.pair.quantity == "far_hz":
        return "FAR (per year)", True
    is_positive = bool(min(check.values.min(), check.mock_values.min()) > 0)
    return printed_quantity(check.pair.quantity), check.pair.quantity == "chirp_mass" and is_positive


def are_far_apart(checks: Sequence[CountCheck], level: float) -> bool:
    """Whether these counts and their bands need a logarithmic axis, and can have one."""
    counts = [count for check in checks for band in check.allowed(level) for count in (*band, check.observed)]
    return 0 < 10 * min(counts) < max(counts)


def _chart(check: Check, levels: Mapping[str, float]) -> Chart:
    if isinstance(check, CountCheck):
        return _count_chart(check, levels[kind_of(check)])
    return _pattern_chart(check) if isinstance(check, PatternCheck) else _value_chart(check)


def _count_chart(check: CountCheck, level: float) -> Chart:
    by_far = check.by_far
    marks = [Mark("allowed", *each) for each in check.allowed(level)]
    marks.append(Mark("expected", by_far.least_noise + by_far.signals, by_far.most_noise + by_far.signals))
    if by_mock := check.by_mock:
        marks.append(Mark("mock-rate", *[by_mock.most_noise + by_mock.signals] * 2))
    marks.append(Mark("observed", check.observed, check.observed))
    if are_far_apart([check], level):
        return _log_chart({"": marks}, "Weak triggers")
    return Chart({"": marks}, _ticks([0, *(each.end for each in marks)]), "Weak triggers")


def _pattern_chart(check: PatternCheck) -> Chart:
    ours, theirs = 100 * check.shares.catalogue, 100 * check.shares.mock
    lanes = {
        name: [Mark("release share", 0, release), Mark("mock share", 0, mock)]
        for name, release, mock in zip(pattern_names(check), ours, theirs, strict=True)
    }
    return Chart(lanes, _ticks([0, *ours, *theirs]), "Share of candidates (%)")


def _value_chart(check: ValueCheck) -> Chart:
    (label, is_log), sides = value_axis(check), spreads(check, _BOX)
    lanes = {
        side: [Mark(f"{side} whisker", low, high), Mark(f"{side} box", first, third), Mark("median", median, median)]
        for side, (low, first, median, third, high) in zip(("release", "mock"), sides, strict=True)
    }
    values = np.concatenate(sides)
    if is_log and values.max() > 30 * values.min():
        return _log_chart(lanes, label)
    return Chart(lanes, _ticks(values), label)


def _log_chart(lanes: dict[str, list[Mark]], label: str) -> Chart:
    exponents = np.log10([end for marks in lanes.values() for mark in marks for end in (mark.start, mark.end)])
    return Chart(lanes, [10**each for each in _ticks(exponents, least_step=1)], label, is_log=True)


def _ticks(values: Iterable[float], least_step: float = 0) -> list[float]:
    """Round numbers that enclose these."""
    low, *_, high = sorted(values)
    rough = max((high - low) / _MOST_STEPS, least_step) or abs(high) or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    first = math.floor(low / step)
    return [step * each for each in range(first, max(math.ceil(high / step), first + 1) + 1)]
