"""What one method's scores of one test set say. A score of -inf is a miss at every threshold."""

from dataclasses import dataclass

import numpy as np

from gwcatdb.arrays import Booleans, Floats
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD, P_ASTRO_THRESHOLD
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.recipes.common import auc

#: Probabilities, confidences, alphas and sensitivities.
UNIT_GRID = np.arange(101) / 100
FPR_GRID = np.concatenate([[0], np.geomspace(1e-4, 0.1, 91)[:-1], UNIT_GRID[10:]])
#: Log10 of the inverse FAR in seconds.
LOG_IFAR_GRID = np.linspace(3, 13, 101)
ONE_A_YEAR = float(np.log10(SECONDS_PER_YEAR))
#: The alpha at which coverage is a metric.
COVERAGE_ALPHA = 0.1
#: Where each baseline calls a candidate a signal, on its own scale.
BASELINE_THRESHOLDS = {"max_ifar": ONE_A_YEAR, "max_p_astro": P_ASTRO_THRESHOLD}


@dataclass(frozen=True)
class Scores:
    """One method's scores of one test set.

    `ranking` orders the candidates. `raw` is a probability, a p_astro or a log10 IFAR. KNN has no p-values.
    """

    ranking: Floats
    raw: Floats
    confidence: Floats | None
    noise_p_value: Floats | None


def is_selected(method: str, scores: Scores) -> Booleans | None:
    """Which candidates a method calls signals: by confidence, or for a baseline by its usual threshold."""
    if method in BASELINE_THRESHOLDS:
        return scores.raw >= BASELINE_THRESHOLDS[method]
    return None if scores.confidence is None else scores.confidence >= CONFIDENCE_THRESHOLD


def precision_at(signal_fraction: float, sensitivity: Floats, false_positive_rate: Floats) -> Floats:
    """The precision in a list with this share of signals. It is NaN where nothing is selected."""
    true, false = signal_fraction * sensitivity, (1 - signal_fraction) * false_positive_rate
    return _ratio(true, true + false)


def ranking_measures(
    ranking: Floats, is_signal: Booleans, is_lost: Booleans
) -> tuple[dict[str, float], dict[str, Floats]]:
    """The ROC and precision-sensitivity curves, and their areas. Lost signals are never reached."""
    kept, labels = ranking[~is_lost], is_signal[~is_lost]
    levels = np.unique(kept)[::-1]
    true, false = _at_least(kept[labels], levels), _at_least(kept[~labels], levels)
    sensitivity, precision = true / is_signal.sum(), true / (true + false)
    within_cut = auc(kept, labels)
    metrics = {
        "auc": float(within_cut * sensitivity[-1]),
        "precision_auc": float(np.diff(sensitivity, prepend=0) @ precision),
    }
    if is_lost.any():
        metrics["auc_within_cut"] = within_cut
    curves = {
        "roc": np.interp(FPR_GRID, np.append(0, false / false[-1]), np.append(0, sensitivity)),
        "precision_sensitivity": np.append(precision, np.nan)[np.searchsorted(sensitivity, UNIT_GRID)],
    }
    return metrics, curves


def threshold_curves(name: str, values: Floats, is_signal: Booleans, grid: Floats) -> dict[str, Floats]:
    """Sensitivity (equation 12) and precision (equation 13), selecting from each threshold up."""
    true, false = _at_least(values[is_signal], grid), _at_least(values[~is_signal], grid)
    return {f"{name}_sensitivity": true / is_signal.sum(), f"{name}_precision": _ratio(true, true + false)}


def coverage(p_values: Floats, alphas: Floats) -> Floats:
    """The share of one label's candidates whose prediction set holds that label."""
    return 1 - np.searchsorted(np.sort(p_values), alphas, side="right") / len(p_values)


def counts(selected: Booleans, is_signal: Booleans) -> dict[str, float]:
    """True and false positives and negatives, with the sensitivity, false-positive rate and precision."""
    true, false = float((selected & is_signal).sum()), float((selected & ~is_signal).sum())
    n_signals, n_noise = float(is_signal.sum()), float((~is_signal).sum())
    return {
        "tp": true,
        "fp": false,
        "fn": n_signals - true,
        "tn": n_noise - false,
        "sensitivity": true / n_signals,
        "false_positive_rate": false / n_noise,
        "precision": true / (true + false) if true + false else np.nan,
    }


def thresholds(confidence: Floats, is_signal: Booleans) -> dict[str, float]:
    """The two choices of B.3: the confidence above which precision is 1, and that nearest the ROC's corner."""
    levels = np.unique(confidence[np.isfinite(confidence)])
    missed = 1 - _at_least(confidence[is_signal], levels) / is_signal.sum()
    false = _at_least(confidence[~is_signal], levels) / (~is_signal).sum()
    return {
        "threshold_precision": float(confidence[~is_signal].max()),
        "threshold_roc": float(levels[np.argmin(np.hypot(missed, false))]),
    }


def quadrants(selected: dict[str, Booleans], passes_far: Booleans, is_signal: Booleans) -> dict[str, dict[str, float]]:
    """Table 2: by classifier, how its verdicts stand to a FAR of one a year, and which no other classifier shares."""
    votes = np.sum([verdicts != passes_far for verdicts in selected.values()], axis=0)
    found = {}
    for method, verdicts in selected.items():
        up, down = verdicts & ~passes_far, ~verdicts & passes_far
        regions = {
            "both": verdicts & passes_far,
            "neither": ~verdicts & ~passes_far,
            "up": up,
            "down": down,
            "up_unique": up & (votes == 1),
            "down_unique": down & (votes == 1),
        }
        found[method] = {
            f"{region}_{label}": float((rows & has_label).sum())
            for region, rows in regions.items()
            for label, has_label in (("signals", is_signal), ("noise", ~is_signal))
        }
    return found


def _at_least(values: Floats, levels: Floats) -> Floats:
    return (len(values) - np.searchsorted(np.sort(values), levels, side="left")).astype(np.float64)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(np.shape(whole), np.nan), where=whole > 0)
