"""Measure how accurate and how steady the stable recipe is, beside the paper's.

python benchmarks/steadiness.py [--repeats N] [--o3 FOLDER]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from mock_arrays import BASIC, O3_FOLDER, O3A, O3B, default_mock, default_model, print_table, real, simulated

from gwcatdb.domain.methods import DEFAULT_CLASSIFIERS
from gwcatdb.domain.names import name_from_time
from gwcatdb.domain.thresholds import CONFIDENCE_THRESHOLD
from gwcatdb.domain.units import SECONDS_PER_YEAR
from gwcatdb.models import recipes
from gwcatdb.models.cut_and_caps import has_trigger, within_cut
from gwcatdb.models.recipes import model_settings
from gwcatdb.models.recipes.common import auc
from gwcatdb.simulation import PRESETS

RECIPES = ("stable", "paper")
TEST_SEED = 100
NAMED_EVENTS = ("GW200229_130505", "GW200112_155838", "GW200105_162426", "GW190425_081805")


def spread_row(label: str, classifier: str, scores: list[pd.DataFrame], *, is_resampled: bool) -> dict[str, object]:
    """How the confidences of the same candidates differ among models, and whether the intervals foresee that."""
    confidence = np.array([each["confidence"] for each in scores])
    mean = confidence.mean(axis=0)
    is_middling = (mean > 0.3) & (mean < 0.8)
    spread = confidence.std(axis=0, ddof=1)[is_middling]
    is_confident = confidence >= CONFIDENCE_THRESHOLD
    flips = is_confident.any(axis=0) & ~is_confident.all(axis=0)
    row: dict[str, object] = {
        "What changes": label,
        "Model": classifier,
        "Mean spread": f"{spread.mean():.4f}",
        "Worst": f"{spread.max():.4f}",
        "Cross 0.5": int(flips.sum()),
    }
    if not is_resampled:
        return row | dict.fromkeys(["Half-width", "Interval holds", "Changes marked"], "")
    low, high = (np.array([each[name] for each in scores]) for name in ("confidence_low", "confidence_high"))
    # A model's own part in the mean would flatter it, so its distance is scaled up to that from an endless mean.
    truth = confidence + (mean - confidence) * np.sqrt(len(scores) / (len(scores) - 1))
    is_odd_one = is_confident != (mean >= CONFIDENCE_THRESHOLD)
    is_marked = (low < CONFIDENCE_THRESHOLD) & (high >= CONFIDENCE_THRESHOLD)
    return row | {
        "Half-width": f"{((high - low) / 2)[:, is_middling].mean():.3f}",
        "Interval holds": f"{((low <= truth) & (truth <= high))[:, is_middling].mean():.0%}",
        "Changes marked": f"{(is_odd_one & is_marked).sum()} of {is_odd_one.sum()}",
    }


def spreads(o3_folder: Path, repeats: int) -> list[dict[str, object]]:
    matrix = real(O3B, o3_folder)[0].matrix
    fresh = {
        preset: [(simulated(PRESETS[preset], seed, O3B)[0], seed) for seed in range(repeats)]
        for preset in ("mdc-long", "mdc")
    }
    trials = [
        *((f"seed, `{name}`", name, [(default_mock(O3B, name), seed) for seed in range(repeats)]) for name in RECIPES),
        *((f"mock, `{preset}`", "stable", mocks) for preset, mocks in fresh.items()),
    ]
    rows = []
    for label, recipe, mocks in trials:
        for classifier in DEFAULT_CLASSIFIERS:
            fits = (recipes.fit(model_settings(classifier, recipe=recipe, seed=seed), mock) for mock, seed in mocks)
            scores = [fit.predictor.scores(matrix) for fit in fits]
            rows.append(spread_row(label, classifier, scores, is_resampled=label.startswith("mock")))
    return rows


def on_a_fresh_mock() -> list[dict[str, object]]:
    rows = []
    for setting, test in zip((O3B, BASIC), simulated(PRESETS["mdc-long"], TEST_SEED, O3B, BASIC), strict=True):
        cut = replace(test, matrix=within_cut(test.inputs, test.matrix, setting.far_cut_hz))
        left = cut.take(has_trigger(cut.matrix))
        is_far = [quantity == "far_hz" for _, quantity in test.inputs]
        is_loud = left.is_signal & ((left.matrix[:, is_far] > np.log10(SECONDS_PER_YEAR / 1e-10)).sum(axis=1) >= 2)
        figures = [{"far_hz": 12.5, "snr": 77, "chirp_mass": mass} for mass in (1.2, 3, 10, 30, 60)]
        snr_77 = np.array([[each[quantity] for _, quantity in test.inputs] for each in figures])
        for classifier in DEFAULT_CLASSIFIERS:
            for recipe in RECIPES:
                model = default_model(classifier, setting, recipe)
                scores = model.scores(left.matrix)
                confidence = scores["confidence"].to_numpy()
                rows.append(
                    {
                        "Inputs": setting.name,
                        "Model": f"{classifier}, `{recipe}`",
                        "AUC": f"{auc(model.log_odds(left.matrix), left.is_signal):.4f}",
                        "Signals covered": f"{(confidence[left.is_signal] > 0.5).sum() / test.is_signal.sum():.3f}",
                        "Noise covered": f"{(scores['noise_p_value'][~left.is_signal] > 0.1).mean():.3f}",
                        "SNR 77": f"{model.scores(snr_77)['confidence'].min():.2f}",
                        "Loud below 0.5": f"{(confidence[is_loud] < 0.5).sum()} of {is_loud.sum():,}",
                        "Flagged": f"{scores['outlier_reason'].notna().mean():.2%}",
                    }
                )
    return rows


def flags(o3_folder: Path) -> list[dict[str, object]]:
    reasons: dict[str, object] = {}
    for setting in (O3A, O3B):
        features, times, _ = real(setting, o3_folder)
        found = default_model("lr", setting).scores(features.matrix)["outlier_reason"]
        reasons[f"All of {setting.name}"] = f"{found.notna().sum()} of {len(found)}"
        reasons |= dict(zip((name_from_time(time, None) for time in times), found.fillna("none"), strict=True))
    return [{"Candidate": name, "Flag": reasons[name]} for name in (*NAMED_EVENTS, "All of O3a", "All of O3b")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10, help="how many seeds, and how many fresh mocks")
    parser.add_argument("--o3", type=Path, default=O3_FOLDER, help="the folder of the two O3 trigger files")
    arguments = parser.parse_args()
    print_table("On a fresh simulated mock, with the FAR cut applied", on_a_fresh_mock())
    print_table("Flags on real candidates", flags(arguments.o3))
    print_table("Real O3b candidates with confidence 0.3 to 0.8", spreads(arguments.o3, arguments.repeats))


if __name__ == "__main__":
    main()
