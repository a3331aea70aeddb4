"""Measure what loudness costs a clear candidate under `stable`, with its ceilings and without, and what they cost.

python benchmarks/loudness.py [--o3 FOLDER]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from mock_arrays import BASIC, O3_FOLDER, O3A, O3B, UNCUT, default_mock, print_table, real, simulated

from gwcatdb.domain.coverage import wanted_inputs
from gwcatdb.domain.methods import DEFAULT_CLASSIFIERS
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models import recipes
from gwcatdb.models.classifiers.loudness_ceiling import CLEAR_FAR
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.cut_and_caps import has_trigger, lowest_far_hz
from gwcatdb.models.recipes import model_settings
from gwcatdb.models.recipes.common import auc
from gwcatdb.simulation import PRESETS

TEST_SEED = 100
TRIALS = 50_000
FULL = replace(BASIC, name="full", inputs=wanted_inputs(DEFAULT_PIPELINES, "full"))
#: Its triggers reach one an hour, so that weak ones can come within a model's FAR cut.
CATALOGUE = replace(PRESETS["catalogue"], far_cut_hz=UNCUT.far_cut_hz, injections_per_day=20)
LONG_LLPIC = replace(PRESETS["llpic"], days=60)


def worst_fall(model: Predictor, matrix: np.ndarray) -> float:
    """Over random ways to lower some of a clear candidate's FARs and raise some of its SNRs."""
    rng = np.random.default_rng(0)
    before = rng.choice(matrix[lowest_far_hz(model.inputs, matrix) < 0.01 / SECONDS_PER_YEAR], TRIALS)
    is_loudness = [quantity == "far_hz" or quantity.startswith("snr") for _, quantity in model.inputs]
    is_raised = is_loudness & (before > 0) & (rng.random(before.shape) < rng.random((TRIALS, 1)))
    after = before + is_raised * 10 ** rng.uniform(-2, 2, before.shape)
    return float((model.scores(before)["confidence"] - model.scores(after)["confidence"]).max())


def figures(model: Predictor, listed: np.ndarray, test: recipes.Mock) -> dict[str, str]:
    left = test.take(has_trigger(model.preparation.cut(test.matrix)))
    confidence = model.scores(left.matrix)["confidence"].to_numpy()
    is_snr = [quantity == "snr" for _, quantity in test.inputs]
    is_glitch = ~left.is_signal & (left.matrix[:, is_snr].max(axis=1) > 15)
    return {
        "Worst fall": f"{worst_fall(model, listed):.3f}",
        "AUC": f"{auc(model.log_odds(left.matrix), left.is_signal):.4f}",
        "Loud glitches": f"{confidence[is_glitch].mean():.3f}",
    }


def rows(o3_folder: Path) -> Iterator[dict[str, object]]:
    for preset, setting in (*(("mdc-long", each) for each in (O3A, O3B, BASIC, FULL)), ("llpic", UNCUT)):
        is_default = preset == "mdc-long"
        training = default_mock(setting) if is_default else simulated(LONG_LLPIC, 0, setting)[0]
        test = simulated(PRESETS[preset] if is_default else LONG_LLPIC, TEST_SEED, setting)[0]
        listed = real(setting, o3_folder)[0] if setting in (O3A, O3B) else simulated(CATALOGUE, TEST_SEED, setting)[0]
        for classifier in DEFAULT_CLASSIFIERS:
            settings = model_settings(classifier)
            bare = {name: value for name, value in settings.hyperparameters.items() if name != CLEAR_FAR}
            without, found = (
                figures(recipes.fit(each, training).predictor, listed.matrix, test)
                for each in (replace(settings, hyperparameters=bare), settings)
            )
            cells = {name: f"{value} ({without[name]})" for name, value in found.items()}
            yield {"Mock": f"`{preset}`", "Inputs": setting.name, "Model": classifier, **cells}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--o3", type=Path, default=O3_FOLDER, help="the folder of the two O3 trigger files")
    print_table("With ceilings, and in brackets without", rows(parser.parse_args().o3))


if __name__ == "__main__":
    main()
