"""How often a user's own classifier misses a fresh mock's signals, with and without the FAR cut that it must make.

Run as `python -m benchmarks.supplied`.
"""

from dataclasses import replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.mock_arrays import O3B, print_table, simulated
from gwcatdb.models.cut_and_caps import has_trigger, within_cut
from gwcatdb.models.settings import supplied_settings
from gwcatdb.models.supplied.calibrator import Calibrator
from gwcatdb.simulation import PRESETS

ALPHAS = (0.3, 0.4, 0.5, 0.7, 0.9)
SEEDS = range(7100, 7120)
PRESET = replace(PRESETS["mdc"], noise_scale=5)
SETTINGS = supplied_settings()


def missed_shares(seed: int) -> list[list[float]]:
    """For a classifier that makes the cut, and one that does not: the lost share, then the misses at each alpha."""
    [mock], [fresh] = simulated(PRESET, seed, O3B), simulated(PRESET, seed + 1000, O3B)
    signals = within_cut(O3B.inputs, fresh.matrix[fresh.is_signal], O3B.far_cut_hz)
    is_held_out, is_lost, shares = np.random.default_rng(seed).random(len(mock.keys)) < 0.5, ~has_trigger(signals), []
    for matrix in (within_cut(O3B.inputs, mock.matrix, O3B.far_cut_hz), mock.matrix):
        training = ~is_held_out & has_trigger(matrix)
        classifier = HistGradientBoostingClassifier(max_depth=3, max_iter=50, random_state=0)
        classifier.fit(matrix[training], mock.is_signal[training])
        held_out = np.where(is_held_out, classifier.decision_function(matrix), np.nan)
        scores = Calibrator.fit(SETTINGS, mock, held_out).scores(signals, None, classifier.decision_function(signals))
        shares.append([is_lost.mean(), *(np.mean(is_lost | (scores["confidence"] <= alpha)) for alpha in ALPHAS)])
    return shares


if __name__ == "__main__":
    found = np.array([missed_shares(seed) for seed in SEEDS])
    means, errors = found.mean(axis=0), found.std(axis=0, ddof=1) / np.sqrt(len(SEEDS))
    print_table(
        "Signals lost, or with a confidence of alpha or less",
        (
            {"Classifier": name}
            | {str(key): f"{m:.3f} ± {e:.3f}" for key, m, e in zip(("Lost", *ALPHAS), mean, error, strict=True)}
            for name, mean, error in zip(("Makes the cut", "Does not"), means, errors, strict=True)
        ),
    )
