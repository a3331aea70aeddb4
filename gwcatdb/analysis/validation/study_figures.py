"""A validation study's figures. Each has a row of panels for each feature set."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gwcatdb.analysis.validation.measures import FPR_GRID, LOG_IFAR_GRID, ONE_A_YEAR, UNIT_GRID
from gwcatdb.analysis.validation.study import Study
from gwcatdb.arrays import Floats, Integers
from gwcatdb.domain.methods import CLASSIFIERS
from gwcatdb.domain.prose import counted, listed
from gwcatdb.domain.studies import BASELINES, printed_method
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.models.recipes import procedure
from gwcatdb.output.page import stamp
from gwcatdb.output.palette import COLOURS, TOWARD_NOISE, TOWARD_SIGNAL

_DASHES = ("-", "--", "-.", "-", ":", "--")
_IFAR_LABEL = "Maximum log$_{10}$ IFAR (s)"
#: Louder candidates are drawn here, so that the threshold's neighbourhood can be seen.
HIGHEST_LOG_IFAR = 16
_GUIDE: dict[str, Any] = {"color": "#444444", "linewidth": 0.8, "linestyle": "--", "zorder": 1}


def roc(study: Study) -> Figure:
    figure, rows = _panels(study, ["Whole curve", "Low false-positive rates"])
    for features, (whole, low) in rows:
        _curves(whole, study, features, "roc", FPR_GRID, area="auc")
        _curves(low, study, features, "roc", FPR_GRID)
        whole.set(xlabel="False-positive rate", ylabel="Sensitivity", xlim=(-0.01, 1), ylim=(0, 1.01))
        whole.legend(loc="lower right", title="AUC", fontsize=9)
        lowest = np.clip(1 / study.summary.tested.n_noise, FPR_GRID[1], 0.1)
        low.set(xscale="log", xlabel="False-positive rate", xlim=(lowest, 1), ylim=(0, 1.01))
    return figure


def precision_sensitivity(study: Study) -> Figure:
    figure, rows = _panels(study, [""])
    for features, (axes,) in rows:
        _curves(axes, study, features, "precision_sensitivity", UNIT_GRID, area="precision_auc")
        axes.set(xlabel="Sensitivity", ylabel="Precision", xlim=(0, 1))
        axes.legend(loc="lower left", title="AUC", fontsize=9)
    return figure


def against_threshold(study: Study, measure: str) -> Figure:
    """Draw a measure, "sensitivity" or "precision", against the threshold."""
    figure, rows = _panels(study, ["Without conformal prediction", "Max IFAR, without", "With conformal prediction"])
    for features, (raw, ifar, conformal) in rows:
        _curves(raw, study, features, f"raw_{measure}", UNIT_GRID, wanted=lambda method: method != "max_ifar")
        _curves(ifar, study, features, f"raw_{measure}", LOG_IFAR_GRID, wanted=lambda method: method == "max_ifar")
        _curves(conformal, study, features, f"conformal_{measure}", UNIT_GRID)
        raw.set(xlabel="Threshold on probability or p_astro", ylabel=measure.capitalize())
        ifar.set(xlabel="Threshold on log$_{10}$ IFAR (s)")
        conformal.set(xlabel="Threshold on confidence")
        ifar.axvline(ONE_A_YEAR, **_GUIDE)
        conformal.axvline(CONFIDENCE_THRESHOLD, **_GUIDE)
    _shared_legend(figure)
    return figure


def coverage(study: Study) -> Figure:
    figure, rows = _panels(study, ["Signals", "Noise"])
    for features, panels in rows:
        for axes, label in zip(panels, ("signals", "noise"), strict=True):
            _curves(axes, study, features, f"coverage_{label}", UNIT_GRID)
            axes.plot([0, 1], [1, 0], color="black", linewidth=0.8, label="1 - alpha")
            if procedure(study.settings.recipe).has_folds:
                axes.plot([0, 0.5], [1, 0], label="1 - 2 alpha", **_GUIDE)
            axes.set(xlabel="Alpha", xlim=(0, 1), ylim=(0, 1.01))
        panels[0].set_ylabel("Coverage")
    _shared_legend(figure)
    return figure


def confidence_against_ifar(study: Study, *, only_bns: bool = False) -> Figure:
    """Draw confidence against IFAR, for the first split's test candidates."""
    sample, test_rows = study.design.tested, study.first_split.test_rows
    drawn = (sample.survives & sample.is_bns if only_bns else sample.survives)[test_rows]
    is_signal, n_pipelines = sample.is_signal[test_rows][drawn], sample.n_pipelines[test_rows][drawn]
    log_ifar = np.minimum(sample.baselines["max_ifar"][test_rows][drawn], HIGHEST_LOG_IFAR)
    labels = (("Signal", is_signal, TOWARD_SIGNAL, "o"), ("Noise", ~is_signal, TOWARD_NOISE, "X"))
    calibrated = [settings.classifier for settings in study.design.classifiers if settings.gives("confidence")]
    suffix = ", BNS" if only_bns else ""
    figure, rows = _panels(study, [printed_method(method) + suffix for method in calibrated])
    for features, panels in rows:
        for axes, method in zip(panels, calibrated, strict=True):
            confidence = study.first_split.confidences[features, method][drawn]
            for _, chosen, colour, marker in labels:
                axes.scatter(
                    log_ifar[chosen], confidence[chosen], _area(n_pipelines[chosen]), colour,
                    marker=marker, alpha=0.6, linewidths=0, rasterized=len(log_ifar) > 5000,
                )  # fmt: skip
            axes.axvline(ONE_A_YEAR, **_GUIDE)
            axes.axhline(CONFIDENCE_THRESHOLD, **_GUIDE)
            axes.set(xlabel=_IFAR_LABEL, ylim=(-0.03, 1.03))
        panels[0].set_ylabel("Confidence")
    handles = [
        Line2D([], [], color=colour, marker=marker, linestyle="", label=name)
        for name, chosen, colour, marker in labels
        if chosen.any()
    ]
    for count in np.unique(n_pipelines):
        name = counted(count, "pipeline")
        handles.append(Line2D([], [], color="grey", marker="o", ms=_area(count) ** 0.5, linestyle="", label=name))
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False)
    return figure


def _area(n_pipelines: Integers) -> Floats:
    return 3.0 + 3.0 * n_pipelines**2


def _panels(study: Study, titles: Sequence[str]) -> tuple[Figure, Iterator[tuple[str, Sequence[Axes]]]]:
    feature_sets = study.settings.feature_sets
    figure = Figure(figsize=(10 if len(titles) > 1 else 6.5, 0.6 + 3.6 * len(feature_sets)))
    grid = figure.subplots(len(feature_sets), len(titles), squeeze=False, sharey=True)
    for features, panels in zip(feature_sets, grid, strict=True):
        for axes, title in zip(panels, titles, strict=True):
            named = f"{features} features" if len(feature_sets) > 1 else ""
            axes.set_title(", ".join(filter(None, [title, named])), fontsize=10)
    return stamp(figure, f"For {study}; {listed(feature_sets)} features."), zip(feature_sets, grid, strict=True)


def _curves(
    axes: Axes,
    study: Study,
    features: str,
    curve: str,
    grid: Floats,
    *,
    area: str | None = None,
    wanted: Callable[[str], bool] = bool,
) -> None:
    """Each method's mean and band. `area` names the metric to print beside it."""
    metrics = study.summary.metrics.set_index(["features", "method", "metric"])
    for method, colour, dashes in zip([*CLASSIFIERS, *BASELINES], cycle(COLOURS), cycle(_DASHES)):
        band = study.summary.bands.get((features, method), {}).get(curve)
        if band is None or not wanted(method):
            continue
        label = printed_method(method)
        if area:
            mean, sd = (metrics[column][features, method, area] for column in ("mean", "sd"))
            label += f": {mean:.3f}" + ("" if np.isnan(sd) else f" ± {sd:.3f}")
        axes.fill_between(grid, band.low, band.high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(grid, band.mean, color=colour, linestyle=dashes, linewidth=1.5, label=label)


def _shared_legend(figure: Figure) -> None:
    lines = {label: line for axes in figure.axes for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=len(lines), frameon=False)
