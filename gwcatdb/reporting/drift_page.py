"""The plots and the page of `drift`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gwcatdb.domain.pipelines import printed_pipeline
from gwcatdb.domain.quantities import printed_quantity
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.reporting.palette import COLOURS
from gwcatdb.reporting.plotting import figure_files, house_style, plain
from gwcatdb.reporting.templating import render_page
from gwcatdb.results.drift import KINDS, Drift, describe, pattern_names, subject
from gwcatdb.stats.drift import Check, CountCheck, PatternCheck, ValueCheck, kind_of

PAGE = "drift.html"
_RELEASE, _MOCK, _SIGNALS, _ALARM = COLOURS[0], COLOURS[1], COLOURS[2], COLOURS[5]
_MOST_PANELS = 24


def render_drift(result: Drift) -> dict[str, str | bytes]:
    """The page and its figures, by file name."""
    files: dict[str, str | bytes] = {}
    for name, figure in drift_figures(result).items():
        files |= figure_files(name, figure)
    alarms, sections = set(map(id, result.alarms)), []
    for kind, checks in _by_kind(result).items():
        rows = [(describe(check), f"{check.p_value:.2g}", id(check) in alarms) for check in checks]
        sections.append({"kind": kind, "title": KINDS[kind][0].upper() + KINDS[kind][1:], "rows": rows})
    return files | {PAGE: render_page(PAGE, run=result.run, drift=result, sections=sections, caveat=result.caveat)}


def drift_figures(result: Drift) -> dict[str, Figure]:
    """One for each kind of check that could be made."""
    mock, alarms = result.run.version.training, set(map(id, result.alarms))
    labels = plain(result.run.revision), plain(f"{mock} ({mock.kind})")
    with house_style():
        return {f"drift-{kind}": _figure(checks, alarms, labels) for kind, checks in _by_kind(result).items()}


def _by_kind(result: Drift) -> dict[str, list[Check]]:
    return {kind: checks for kind in KINDS if (checks := [each for each in result.checks if kind_of(each) == kind])}


def _figure(checks: Sequence[Check], alarms: set[int], labels: tuple[str, str]) -> Figure:
    if counts := [check for check in checks if isinstance(check, CountCheck)]:
        figure = Figure(figsize=(7, 3.4))
        _plot_counts(figure.subplots(), counts, alarms, labels)
    else:
        # The `full` features give over a hundred checks. The page lists them all, and the worst are drawn.
        worst = set(map(id, sorted(checks, key=lambda check: check.p_value)[:_MOST_PANELS]))
        checks = [check for check in checks if id(check) in worst]
        columns = min(len(checks), 3)
        rows = -(-len(checks) // columns)
        figure = Figure(figsize=(10, 2.5 * rows + 0.4) if columns > 2 else (4 + 3 * columns, 3.6))
        for number, check in enumerate(checks, start=1):
            axes = figure.add_subplot(rows, columns, number)
            if isinstance(check, PatternCheck):
                _plot_patterns(axes, check, labels)
            elif isinstance(check, ValueCheck):
                _plot_values(axes, check, labels)
            title = plain(subject(check)) + ": differs" * (id(check) in alarms)
            axes.set_title(title, fontsize=9, color=_ALARM if id(check) in alarms else "black")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def _plot_counts(axes: Axes, checks: Sequence[CountCheck], alarms: set[int], labels: tuple[str, str]) -> None:
    names = [plain(printed_pipeline(check.pipeline)) + "\ndiffers" * (id(check) in alarms) for check in checks]
    observed, noise, signals = np.array([(each.observed, each.noise, each.signals) for each in checks]).T
    axes.bar(names, noise, 0.5, color=_MOCK, label="FAR x time")
    axes.bar(names, signals, 0.5, noise, color=_SIGNALS, hatch="//", label="signals expected")
    axes.errorbar(names, observed, np.sqrt(observed), fmt="o", color=_RELEASE, capsize=4, label=labels[0])
    axes.set_ylabel("Weak triggers")


def _plot_patterns(axes: Axes, check: PatternCheck, labels: tuple[str, str]) -> None:
    names = pattern_names(check)
    positions = np.arange(len(names))
    axes.barh(positions - 0.2, check.shares.catalogue, 0.4, color=_RELEASE, label=labels[0])
    axes.barh(positions + 0.2, check.shares.mock, 0.4, color=_MOCK, hatch="//", label=labels[1])
    axes.set_yticks(positions, [plain(name) for name in names], fontsize=8)
    axes.invert_yaxis()
    axes.set_xlabel("Share of candidates")


def _plot_values(axes: Axes, check: ValueCheck, labels: tuple[str, str]) -> None:
    quantity = check.pair.quantity if check.pair else ""
    is_far = quantity == "far_hz"
    ours, theirs = (SECONDS_PER_YEAR / 10**each if is_far else each for each in (check.values, check.mock_values))
    axes.ecdf(ours, color=_RELEASE, label=labels[0])
    axes.ecdf(theirs, check.mock_weights, color=_MOCK, linestyle="--", label=labels[1])
    if is_far or quantity == "chirp_mass":
        axes.set_xscale("log")
    axes.set_xlabel("FAR (per year)" if is_far else printed_quantity(quantity) if quantity else "Noise p-value")
    axes.set_ylabel("Cumulative share")
