"""The files of `drift --out`: its page, and plots for a paper."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gwcatdb.analysis.drift.charts import are_far_apart, by_kind, drift_body, p_value_text, value_axis
from gwcatdb.analysis.drift.checks import Check, CountCheck, PatternCheck, ValueCheck, kind_of
from gwcatdb.analysis.drift.verdict import Drift, in_shown_units, pattern_names, subject
from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.output.palette import COLOURS
from gwcatdb.output.plotting import figure_files, house_style, plain
from gwcatdb.output.templating import render_page

PAGE = "drift.html"
_RELEASE, _MOCK, _ALLOWED, _ALARM = COLOURS[0], COLOURS[1], COLOURS[6], COLOURS[5]
_MOST_PANELS = 24


def render_drift(result: Drift) -> dict[str, str | bytes]:
    """The page and its figures, by file name."""
    files: dict[str, str | bytes] = {}
    for name, figure in drift_figures(result).items():
        files |= figure_files(name, figure)
    return files | {PAGE: render_page(PAGE, **drift_body(result))}


def drift_figures(result: Drift) -> dict[str, Figure]:
    """A figure for each kind of check that could be made."""
    mock = result.run.version.training
    labels = plain(result.run.revision), plain(f"{mock} ({mock.kind})")
    with house_style():
        return {f"drift-{kind}": _figure(result, checks, labels) for kind, checks in by_kind(result).items()}


def _figure(result: Drift, checks: Sequence[Check], labels: tuple[str, str]) -> Figure:
    alarms, level = set(map(id, result.alarms)), result.levels[kind_of(checks[0])]
    if counts := [check for check in checks if isinstance(check, CountCheck)]:
        figure = Figure(figsize=(8, 1.4 + 0.6 * len(counts)))
        _plot_counts(figure.subplots(), counts, alarms, level, labels[0])
    else:
        # The `full` features give over a hundred checks. The page lists them all, and the worst are drawn.
        worst = set(map(id, sorted(checks, key=lambda check: check.p_value)[:_MOST_PANELS]))
        checks = [check for check in checks if id(check) in worst]
        columns = min(len(checks), 3)
        rows = -(-len(checks) // columns)
        figure = Figure(figsize=(10, 2.6 * rows + 0.4) if columns > 2 else (4 + 3 * columns, 3.6))
        for number, check in enumerate(checks, start=1):
            axes = figure.add_subplot(rows, columns, number)
            if isinstance(check, PatternCheck):
                _plot_patterns(axes, check, labels)
            elif isinstance(check, ValueCheck):
                _plot_values(axes, check, labels)
            title = f"{plain(subject(check))}\n{_outcome(check, id(check) in alarms, level)}"
            axes.set_title(title, fontsize=9, color=_ALARM if id(check) in alarms else "black")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def _outcome(check: Check, differs: bool, level: float) -> str:
    return f"{'differs' if differs else 'no alarm'}: {p_value_text(check.p_value)}, alarm below {level:.2g}"


def _plot_counts(axes: Axes, checks: Sequence[CountCheck], alarms: set[int], level: float, release: str) -> None:
    for row, check in enumerate(checks):
        # A legend leaves out a label that starts with an underscore.
        once, by_far = "_" * bool(row), check.by_far
        bands = [(low, high - low) for low, high in check.allowed(level)]
        axes.broken_barh(bands, (row - 0.3, 0.6), color=_ALLOWED, alpha=0.25, lw=0, label=f"{once}allowed by the test")
        expected = by_far.least_noise + by_far.signals, by_far.most_noise - by_far.least_noise
        axes.broken_barh([expected], (row - 0.12, 0.24), color=_MOCK, label=f"{once}FAR x time + signals")
        if by_mock := check.by_mock:
            count = by_mock.most_noise + by_mock.signals
            axes.plot(count, row, "k|", markersize=18, label=f"{once}mock's rate + signals")
        axes.plot(check.observed, row, "o", color=_RELEASE, markeredgecolor="white", markersize=8, label=once + release)
    axes.set_yticks(range(len(checks)), [plain(printed_pipeline(check.pipeline)) for check in checks])
    outcomes = [_outcome(check, id(check) in alarms, level).replace(", ", ",\n") for check in checks]
    axes.secondary_yaxis("right").set_yticks(range(len(checks)), outcomes, fontsize=8)
    if are_far_apart(checks, level):
        axes.set_xscale("log")
    axes.set(ylim=(len(checks) - 0.5, -0.5), xlabel="Weak triggers")


def _plot_patterns(axes: Axes, check: PatternCheck, labels: tuple[str, str]) -> None:
    names = pattern_names(check)
    positions = np.arange(len(names))
    axes.barh(positions - 0.2, check.shares.catalogue, 0.4, color=_RELEASE, label=labels[0])
    axes.barh(positions + 0.2, check.shares.mock, 0.4, color=_MOCK, hatch="//", label=labels[1])
    axes.set_yticks(positions, [plain(name) for name in names], fontsize=8)
    axes.invert_yaxis()
    axes.set_xlabel("Share of candidates")


def _plot_values(axes: Axes, check: ValueCheck, labels: tuple[str, str]) -> None:
    (ours, theirs), (label, is_log) = in_shown_units(check), value_axis(check)
    axes.ecdf(ours, color=_RELEASE, label=labels[0])
    axes.ecdf(theirs, check.mock_weights, color=_MOCK, linestyle="--", label=labels[1])
    if is_log:
        axes.set_xscale("log")
    axes.set_xlabel(label)
    axes.set_ylabel("Cumulative share")
