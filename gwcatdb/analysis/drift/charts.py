"""A chart for each check of drift: alone as an image for a page, or with the others of its kind as a paper's figure.

A site is published and its mock may be private, so a chart holds the mock's quantiles and shares, and none of its rows.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator, NullLocator

from gwcatdb.analysis.drift.checks import Check, CombinedCheck, CountCheck, PatternCheck, ValueCheck, kind_of
from gwcatdb.analysis.drift.verdict import KINDS, Drift, pattern_names, spreads, subject
from gwcatdb.domain.quantities import printed_quantity
from gwcatdb.output.palette import COLOURS
from gwcatdb.output.plotting import figure_files, house_style, plain

#: Of one kind. The `full` features give over a hundred checks, and each chart takes time.
MOST_CHARTS = 24

_RELEASE: dict[str, Any] = {"facecolor": COLOURS[0], "linewidth": 0}
_MOCK: dict[str, Any] = {"facecolor": COLOURS[1], "edgecolor": "white", "hatch": "////", "linewidth": 0}
_ALLOWED: dict[str, Any] = {"facecolor": COLOURS[6], "alpha": 0.3, "linewidth": 0}
_ALARM = COLOURS[5]
_STYLE: dict[str, float] = {
    "font.size": 8.5,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "ytick.left": False,
}
#: In inches. At this width a chart fits a phone with its text at full size.
_WIDTH, _ROW_HEIGHT, _AXIS_HEIGHT, _TITLE_HEIGHT = 3.2, 0.22, 0.42, 0.55
#: As shares of the width, for the rows' names and half of the last tick's label.
_LEFT_MARGINS = {CountCheck: 0.27, CombinedCheck: 0.27, PatternCheck: 0.03, ValueCheck: 0.18}
_RIGHT_MARGIN = 0.08
_LETTERS_PER_LINE, _LETTERS_PER_TITLE_LINE = 42, 48
#: The ends of a box's whiskers, its sides and its median.
_BOX = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_LOWEST_P_VALUE = 1e-9


def checks_by_kind(drift: Drift) -> dict[str, list[Check]]:
    by_kind = {kind: [check for check in drift.checks if kind_of(check) == kind] for kind in KINDS}
    return {kind: checks for kind, checks in by_kind.items() if checks}


def charted(checks: Sequence[Check]) -> dict[str, Check]:
    """Those of one kind's checks that get a chart, by its file's name: all, or those with the lowest p-values."""
    worst = sorted(range(len(checks)), key=lambda position: checks[position].p_value)[:MOST_CHARTS]
    return {f"{kind_of(checks[position])}-{position + 1}.svg": checks[position] for position in sorted(worst)}


def outcome(check: Check, level: float) -> str:
    """The p-value, beside the level below which it raises an alarm."""
    p_value = f"p < {_LOWEST_P_VALUE:g}" if check.p_value < _LOWEST_P_VALUE else f"p = {check.p_value:#.2g}"
    return f"{p_value}, alarm below {level:.2g}"


def chart_files(drift: Drift) -> dict[str, bytes]:
    """Each chart as an SVG file with no title and no ground, by the name that `charted` gives it."""
    figures = {}
    with house_style(**_STYLE):
        for kind, checks in checks_by_kind(drift).items():
            for name, check in charted(checks).items():
                figures[name] = _chart_alone(check, drift.levels[kind])
    return {name: figure_files(name, figure, ["svg"])[f"{name}.svg"] for name, figure in figures.items()}


def drift_figures(drift: Drift) -> dict[str, Figure]:
    """A figure for each kind of check that could be made."""
    with house_style(**_STYLE):
        return {
            f"drift-{kind}": _figure_of_kind(drift, list(charted(checks).values()), drift.levels[kind])
            for kind, checks in checks_by_kind(drift).items()
        }


def _chart_alone(check: Check, level: float) -> Figure:
    """With fixed margins, since fitting them would draw it twice."""
    height = _height(check)
    figure = Figure(figsize=(_WIDTH, height), layout="none", frameon=False)  # type: ignore[arg-type]
    left, bottom = _LEFT_MARGINS[type(check)], _AXIS_HEIGHT / height
    axes = figure.add_axes((left, bottom, 1 - left - _RIGHT_MARGIN, 1 - bottom), facecolor="none")
    _plot(axes, check, level)
    return figure


def _figure_of_kind(drift: Drift, checks: Sequence[Check], level: float) -> Figure:
    columns = min(len(checks), 3)
    rows = math.ceil(len(checks) / columns)
    row_height = max(map(_height, checks)) + _TITLE_HEIGHT
    # The legend needs the width of two charts.
    figure = Figure(figsize=(_WIDTH * max(columns, 2), rows * row_height + 0.5))
    alarms = set(map(id, drift.alarms))
    for number, check in enumerate(checks, start=1):
        axes = figure.add_subplot(rows, columns, number)
        _plot(axes, check, level)
        verdict, colour = ("differs", _ALARM) if id(check) in alarms else ("no alarm", "black")
        title = plain(textwrap.fill(subject(check), _LETTERS_PER_TITLE_LINE))
        axes.set_title(f"{title}\n{verdict}: {outcome(check, level)}", fontsize=8, color=colour)
    mock = drift.run.version.training
    key = [Patch(**_RELEASE), Patch(**_MOCK)]
    labels = [plain(drift.run.revision), plain(drift.run.version.trained_on)]
    if isinstance(checks[0], CountCheck):
        key.append(Patch(**_ALLOWED))
        labels[1:] = "expected, with the signals added", "allowed by the test"
        signals = "their combined p_astro" if isinstance(checks[0], CombinedCheck) else f"the {mock.kind} {mock}"
        figure.supxlabel(plain(f"The signals are estimated from {signals}."), fontsize=8)
    elif isinstance(checks[0], ValueCheck):
        figure.supxlabel("Boxes span the quartiles, and whiskers reach from 10% to 90%.", fontsize=8)
    figure.legend(key, labels, loc="outside upper center", ncols=len(key), frameon=False)
    return figure


def _height(check: Check) -> float:
    if isinstance(check, PatternCheck):
        return _AXIS_HEIGHT + _ROW_HEIGHT * sum(len(lines) + 1 for lines in _pattern_lines(check))
    return _AXIS_HEIGHT + 3 * _ROW_HEIGHT


def _plot(axes: Axes, check: Check, level: float) -> None:
    if isinstance(check, CountCheck):
        _plot_count(axes, check, level)
    elif isinstance(check, PatternCheck):
        _plot_patterns(axes, check)
    else:
        _plot_values(axes, check)


def _plot_count(axes: Axes, check: CountCheck, level: float) -> None:
    """The count, above what each account expects with the signals added, and across them the bands that pass."""
    bands = check.allowed(level)
    for low, high in bands:
        axes.axvspan(low, high, **_ALLOWED)
    axes.plot(check.observed, 0, "o", color=_RELEASE["facecolor"], clip_on=False)
    accounts = {"FAR x time": check.by_far}
    if check.by_mock:
        accounts["mock's rate"] = check.by_mock
    for row, account in enumerate(accounts.values(), start=1):
        ends = account.least_noise + account.signals, account.most_noise + account.signals
        axes.plot(ends, (row, row), "|-", color=_MOCK["facecolor"], markersize=9, markeredgewidth=1.5)
    _name_rows(axes, ["release", *accounts])
    counts = [check.observed, *bands[0], *bands[-1]]
    label = "Candidates" if isinstance(check, CombinedCheck) else "Weak triggers"
    if 0 < 10 * min(counts) < max(counts):
        _set_log_axis(axes, label, counts)
    else:
        _set_linear_axis(axes, label, [0, *counts])


def _plot_patterns(axes: Axes, check: PatternCheck) -> None:
    """Each name stands above its bars, where a long one has room."""
    release, mock = 100 * check.shares.catalogue, 100 * check.shares.mock
    row = 0
    for lines, in_release, in_mock in zip(_pattern_lines(check), release, mock, strict=True):
        row += len(lines)
        axes.text(0, row - 0.08, plain("\n".join(lines)), verticalalignment="bottom")
        axes.add_artist(Rectangle((0, row), in_release, 0.4, **_RELEASE))
        axes.add_artist(Rectangle((0, row + 0.4), in_mock, 0.4, **_MOCK))
        row += 1
    axes.set(yticks=[], ylim=(row, 0))
    _set_linear_axis(axes, "Share of candidates (%)", [0, *release, *mock])


def _pattern_lines(check: PatternCheck) -> list[list[str]]:
    return [textwrap.wrap(name, _LETTERS_PER_LINE) for name in pattern_names(check)]


def _plot_values(axes: Axes, check: ValueCheck) -> None:
    quantiles = spreads(check, _BOX)
    for row, (look, (low, first, median, third, high)) in enumerate(zip((_RELEASE, _MOCK), quantiles, strict=True)):
        axes.plot((low, high), (row, row), color=look["facecolor"], zorder=0)
        axes.add_artist(Rectangle((first, row - 0.25), third - first, 0.5, **look))
        axes.plot((median, median), (row - 0.33, row + 0.33), color="black", clip_on=False)
    _name_rows(axes, ["release", "mock"])
    values = np.concatenate(quantiles).tolist()
    if check.pair is None:
        _set_linear_axis(axes, "Noise p-value", [0, 1])
        return
    quantity = check.pair.quantity
    label = "FAR (per year)" if quantity == "far_hz" else printed_quantity(quantity)
    if quantity in ("far_hz", "chirp_mass") and 0 < 30 * min(values) < max(values):
        _set_log_axis(axes, label, values)
    else:
        _set_linear_axis(axes, label, values)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _set_linear_axis(axes: Axes, label: str, values: Sequence[float]) -> None:
    _set_ticks(axes, label, MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*_ends(values)))


def _set_log_axis(axes: Axes, label: str, values: Sequence[float]) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_minor_locator(NullLocator())
    exponents = MaxNLocator(4, integer=True, min_n_ticks=1).tick_values(*np.log10(_ends(values)))
    _set_ticks(axes, label, [10.0**exponent for exponent in exponents])


def _ends(values: Sequence[float]) -> tuple[float, float]:
    """The lowest and the highest, or some room round them where all tie, as they do on a cap."""
    low, high = min(values), max(values)
    if math.isclose(low, high, rel_tol=1e-4):
        room = abs(high) / 2 or 1
        return low - room, high + room
    return low, high


def _set_ticks(axes: Axes, label: str, ticks: Sequence[float]) -> None:
    """The axis runs from the first to the last. Their labels are plain text, since mathematics is slow to set."""
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlim=(ticks[0], ticks[-1]), xlabel=label)
