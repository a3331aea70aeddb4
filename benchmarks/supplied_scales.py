"""How often `train --scores` and `score --scores` refuse honest log-odds, and the same on other scales.

Run as `python -m benchmarks.supplied_scales`.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, log_expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.mock_arrays import O3A, O3B, Setting, print_table, real, simulated
from gwcatdb.domain.errors import InputError
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models.conformal import Calibration
from gwcatdb.models.cut_and_caps import has_trigger, within_cut
from gwcatdb.models.supplied.scales import require_log_odds, require_same_scale
from gwcatdb.simulation import PRESETS

SEEDS = range(9300, 9324)
CLASSIFIERS = (
    HistGradientBoostingClassifier(max_depth=3, max_iter=50, random_state=0),
    HistGradientBoostingClassifier(max_depth=2, max_iter=4, random_state=0),
    LogisticRegression(),
    LogisticRegression(C=1e-3),
    LogisticRegression(class_weight="balanced"),
    RandomForestClassifier(30, min_samples_leaf=3, random_state=0),
    GaussianNB(),
    KNeighborsClassifier(15),
)
SCALES = {
    "Log-odds": lambda x: x,
    "Probabilities": expit,
    "Percentages": lambda x: 100 * expit(x),
    "Odds": lambda x: np.exp(np.minimum(x, 13)),
    "Log-probabilities": log_expit,
}


def log_odds(model, matrix: np.ndarray) -> np.ndarray:
    if hasattr(model, "decision_function"):
        return model.decision_function(matrix)
    return logit(np.clip(model.predict_proba(matrix)[:, 1], 1e-3, 1 - 1e-3))


def ranked_rows(setting: Setting, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cut = within_cut(setting.inputs, matrix, setting.far_cut_hz)
    return cut[has_trigger(cut)], has_trigger(cut)


def trials(seed: int) -> Iterator[tuple[str, np.ndarray, partial]]:
    """What is given, its log-odds, and the check that they meet."""
    rng, setting = np.random.default_rng(seed), (O3A, O3B)[seed % 2]
    preset = replace(PRESETS["mdc"], days=(3, 10, 20)[seed % 3], noise_scale=(1, 5, 10, 30)[seed // 2 % 4])
    [mock], [run] = simulated(preset, seed, setting), simulated(PRESETS["catalogue"], seed + 500, setting)
    matrix, is_ranked = ranked_rows(setting, mock.matrix)
    is_signal, is_held_out = mock.is_signal[is_ranked], rng.random(len(matrix)) < 0.5
    if (is_held_out & ~is_signal).sum() < 5:
        return
    releases = [ranked_rows(setting, each)[0] for each in (run.matrix, real(setting)[0].matrix)]
    for classifier in CLASSIFIERS:
        model = make_pipeline(StandardScaler(), classifier).fit(matrix[~is_held_out], is_signal[~is_held_out])
        held_out = log_odds(model, matrix[is_held_out])
        yield "`train`", held_out, partial(require_log_odds, is_signal=is_signal[is_held_out])
        check = partial(require_same_scale, version="", calibration=Calibration.fit(held_out, is_signal[is_held_out]))
        for release in releases:
            values, is_significant = log_odds(model, release), release[:, ::2].max(axis=1) > np.log10(SECONDS_PER_YEAR)
            for name, part in {
                "`score`, a whole run": np.arange(len(values)),
                "Only its candidates below 1 a year": is_significant,
                "Only the others": ~is_significant,
                "5 at random": rng.choice(len(values), 5, replace=False),
                "Only those with positive log-odds": values > 0,
                "Only those with negative log-odds": values < 0,
            }.items():
                if len(values[part]):
                    yield name, values[part], partial(check, is_significant=is_significant[part])


def is_refused(check: partial, values: np.ndarray) -> bool:
    try:
        check("", values)
    except InputError:
        return True
    return False


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    refused = defaultdict(list)
    for seed in SEEDS:
        for given, values, check in trials(seed):
            refused[given].append([is_refused(check, scale(values)) for scale in SCALES.values()])
    print_table(
        "Tables refused",
        (
            {"Given": given, "Tables": len(rows)} | dict(zip(SCALES, np.sum(rows, axis=0), strict=True))
            for given, rows in refused.items()
        ),
    )
