"""Figures of SHAP values: Figures 19 to 22 of arXiv:2607.07272."""

from collections.abc import Sequence
from urllib.parse import quote

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from gwcatdb.analysis.explain.tables import basis
from gwcatdb.arrays import Floats
from gwcatdb.domain.caveats import describe_versions
from gwcatdb.domain.rows import Rows
from gwcatdb.models.explanation import NO_TRIGGER, Breakdown
from gwcatdb.models.glossary import TERM_MEANINGS
from gwcatdb.output.page import stamp
from gwcatdb.output.palette import TOWARD_NOISE, TOWARD_SIGNAL
from gwcatdb.output.plotting import figure_files, house_style, plain
from gwcatdb.text import csv_text

#: `full` features are too many to draw, so the figures keep the most influential.
_MOST_INPUTS = 15
_ABSENT = "#aaaaaa"
_SWARM_BINS = 100


def explanation_files(
    explanations: Sequence[Breakdown], event: str | None, contributions: Rows, importance: Rows
) -> dict[str, str | bytes]:
    tables = {"contributions": contributions} | ({} if event else {"importance": importance})
    subject = event or explanations[0].revision
    files: dict[str, str | bytes] = {f"{_stem(name, subject)}.csv": csv_text(rows) for name, rows in tables.items()}
    for name, figure in explanation_figures(explanations, event).items():
        files |= figure_files(name, figure)
    return files


def explanation_figures(explanations: Sequence[Breakdown], event: str | None) -> dict[str, Figure]:
    """For an event, each version's waterfall. For a release, each classifier's summary plot, and one of all."""
    ranking = [explained for explained in explanations if not np.isnan(explained.log_odds).all()]
    revision = explanations[0].revision
    with house_style():
        if event:
            return {
                _stem("waterfall", event, explained.version): waterfall(explained, 0, event) for explained in ranking
            }
        by_input = [explained for explained in ranking if explained.inputs]
        figures = {
            _stem("summary", revision, *explained.fit_name.replace(",", "").split()): summary(explained)
            for explained in by_input
        }
        return figures | ({_stem("classifiers", revision): classifiers(by_input)} if by_input else {})


def waterfall(explained: Breakdown, row: int, event: str) -> Figure:
    """Draw how one candidate's contributions add up.

    It runs from the baseline at the bottom to the log-odds at the top, with the largest step last.
    """
    contributions, baseline, log_odds = explained.contributions[row], explained.baselines[row], explained.log_odds[row]
    order = np.argsort(np.abs(contributions), kind="stable")
    others, shown = order[:-_MOST_INPUTS], order[-_MOST_INPUTS:]
    labels = [f"{explained.names[column]}: {explained.printed_value(row, column)}" for column in shown]
    steps = contributions[shown]
    if len(others):
        labels, steps = [f"The other {len(others)}", *labels], np.append(contributions[others].sum(), steps)
    ends = baseline + np.cumsum(steps)
    meanings = [f"{name}: {TERM_MEANINGS[name]}" for name in explained.names if name in TERM_MEANINGS]
    figure = Figure(figsize=(8, 1.9 + 0.33 * len(steps) + 0.13 * len(meanings)))
    axes = figure.add_subplot()
    places = np.arange(len(steps))
    bars = axes.barh(places, steps, 0.65, ends - steps, color=np.where(steps > 0, TOWARD_SIGNAL, TOWARD_NOISE))
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    axes.bar_label(bars, [f"{step:+.2f}" for step in steps], padding=4, fontsize=9, bbox=backing)
    axes.vlines(ends[:-1], places[:-1], places[1:], color="#888888", linewidth=0.7, zorder=0)
    axes.axvline(baseline, color="#444444", linestyle=":", label=f"Baseline {baseline:.2f}", zorder=0)
    axes.axvline(log_odds, color="black", linewidth=1, label=f"Log-odds {log_odds:.2f}", zorder=0)
    axes.use_sticky_edges = False
    axes.margins(x=0.15)
    axes.set_yticks(places, map(plain, labels))
    axes.set_xlabel("Log-odds of a signal")
    axes.set_title(plain(f"{event}, {explained.version}"), loc="left", fontsize=10)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return stamp(figure, "\n".join([*meanings, f"{basis(explained)}."]))


def summary(explained: Breakdown) -> Figure:
    """A point for each candidate and input, coloured by the rank of its feature."""
    is_ranked = ~np.isnan(explained.log_odds)
    contributions, values = explained.contributions[is_ranked], explained.features[is_ranked]
    shown = np.argsort(np.abs(contributions).mean(axis=0), kind="stable")[-_MOST_INPUTS:]
    figure = Figure(figsize=(8, 1.9 + 0.42 * len(shown)))
    axes, scale = figure.add_subplot(), ScalarMappable(cmap="viridis")
    scale.set_clim(0, 1)
    for place, column in enumerate(shown):
        ranks = pd.Series(values[:, column]).rank(pct=True).to_numpy()
        colours = np.where(np.isnan(ranks)[:, np.newaxis], to_rgba(_ABSENT), scale.to_rgba(ranks))
        heights = place + _swarm(contributions[:, column], np.ptp(contributions))
        axes.scatter(contributions[:, column], heights, 9, colours, linewidths=0, rasterized=len(ranks) > 1000)
    axes.scatter([], [], 20, _ABSENT, label=NO_TRIGGER)
    axes.axvline(0, color="#444444", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(shown)), [plain(explained.names[column]) for column in shown])
    axes.set_xlabel("Contribution to the log-odds of a signal")
    axes.set_title(plain(f"{explained.revision}, {explained.fit_name}"), loc="left", fontsize=10)
    figure.legend(loc="outside upper right", frameon=False)
    bar = figure.colorbar(scale, ax=axes, label="Feature (for a FAR, its inverse)", aspect=35)
    bar.set_ticks([0, 1], labels=["Low", "High"])
    return stamp(figure, f"{basis(explained)}.")


def classifiers(explanations: Sequence[Breakdown]) -> Figure:
    """Mean contributions, signed and in size, each over the version's largest so that their scales compare."""
    frames = {
        explained.fit_name: pd.DataFrame(explained.contributions, columns=explained.names) for explained in explanations
    }
    signed = pd.DataFrame({name: frame.mean() for name, frame in frames.items()})
    sizes = pd.DataFrame({name: frame.abs().mean() for name, frame in frames.items()})
    signed, sizes = signed / signed.abs().max(), sizes / sizes.max()
    shown = sizes.mean(axis=1).sort_values(kind="stable").index[-_MOST_INPUTS:]
    figure = Figure(figsize=(9, 1.9 + (0.15 + 0.11 * len(frames)) * len(shown)))
    panels = figure.subplots(1, 2, sharey=True)
    height = 0.8 / len(frames)
    for axes, means, label in zip(panels, (signed, sizes), ("Mean contribution", "Mean size"), strict=True):
        for number, name in enumerate(frames):
            places = np.arange(len(shown)) + 0.4 - (number + 0.5) * height
            axes.barh(places, means.loc[shown, name].fillna(0), height, label=plain(name))
        axes.axvline(0, color="#444444", linewidth=0.8)
        axes.set_xlabel(f"{label}, over the model's largest")
    panels[0].set_yticks(range(len(shown)), map(plain, shown))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    backgrounds = " or ".join(dict.fromkeys(explained.baseline_name for explained in explanations))
    versions = describe_versions(list({explained.version.id: explained.version for explained in explanations}.values()))
    return stamp(figure, f"{explanations[0].revision}, against {backgrounds}. {versions}.")


def _swarm(positions: Floats, span: float) -> Floats:
    """Offsets that stack neighbouring points above and below their line, in turn."""
    bins = pd.Series(np.round(positions / (span or 1) * _SWARM_BINS))
    turns = bins.groupby(bins).cumcount().to_numpy()
    layers = (turns + 1) // 2 * np.where(turns % 2, 1, -1)
    return 0.4 * layers / max(np.abs(layers).max(), 5)


def _stem(*parts: object) -> str:
    """Users' names, as a file name that cannot leave its folder."""
    return "-".join(quote(str(part), safe="@") for part in parts)
