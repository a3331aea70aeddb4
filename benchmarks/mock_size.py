"""Measure what a default mock with less noise would cost, under XGBoost.

python benchmarks/mock_size.py [--mocks N]
"""

import argparse
from dataclasses import replace

import numpy as np
from mock_arrays import BASIC, O3B, UNCUT, print_table, real, simulated
from steadiness import TEST_SEED, spread_row

from gwcatdb.models import recipes
from gwcatdb.models.cut_and_caps import has_trigger, within_cut
from gwcatdb.models.recipes import model_settings
from gwcatdb.models.recipes.common import auc
from gwcatdb.simulation import PRESETS

KEPT_SHARE = 0.2
#: Which noise may go, given whether a candidate passes a cut of two a day.
THINNINGS = {
    "as it is": np.zeros_like,
    "a fifth of all the noise": np.ones_like,
    "a fifth of the noise beyond two a day": np.logical_not,
}


def thinned(mock: recipes.Mock, may_go, seed: int) -> recipes.Mock:
    passes = has_trigger(within_cut(mock.inputs, mock.matrix, BASIC.far_cut_hz))
    is_drawn = np.random.default_rng(seed).random(len(passes)) < KEPT_SHARE
    return mock.take(mock.is_signal | ~may_go(passes) | is_drawn)


def rows(n_mocks: int):
    mocks = [simulated(PRESETS["mdc-long"], seed, O3B, UNCUT) for seed in range(n_mocks)]
    tests = []
    for test in simulated(PRESETS["mdc-long"], TEST_SEED, O3B, UNCUT):
        cut = replace(test, matrix=within_cut(test.inputs, test.matrix, test.far_cut_hz))
        tests.append(cut.take(has_trigger(cut.matrix)))
    for name, may_go in THINNINGS.items():
        row = {"Mock": name, "Candidates": f"{len(thinned(mocks[0][1], may_go, 0).keys):,}"}
        for position, (setting, test) in enumerate(zip((O3B, UNCUT), tests, strict=True)):
            models = [
                recipes.fit(model_settings("xgboost", seed=seed), thinned(each[position], may_go, seed)).predictor
                for seed, each in enumerate(mocks)
            ]
            scores = [each.scores(test.matrix) for each in models]
            aucs = [auc(each["log_odds"].to_numpy(), test.is_signal) for each in scores]
            covered = [(each["noise_p_value"][~test.is_signal] > 0.1).mean() for each in scores]
            row |= {
                f"AUC, {setting.name}": f"{np.mean(aucs):.4f}",
                f"Noise covered, {setting.name}": f"{np.mean(covered):.3f}",
            }
            if setting is O3B:
                on_o3b = [each.scores(real(O3B)[0].matrix) for each in models]
                row["Spread on O3b"] = spread_row(name, "xgboost", on_o3b, is_resampled=False)["Mean spread"]
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mocks", type=int, default=6, help="how many fresh mocks")
    print_table("Means over fresh simulated mocks", rows(parser.parse_args().mocks))


if __name__ == "__main__":
    main()
