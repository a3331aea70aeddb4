"""Measure the purity and the gain of `select`, on simulated catalogues and on O3.

python benchmarks/selection.py [--only CASE...] [--mocks N] [--o3 FOLDER]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from mock_arrays import BASIC, O3_FOLDER, O3A, O3B, Setting, default_model, print_table, real, simulated

from gwcatdb.domain.coverage import pipelines_of
from gwcatdb.domain.methods import DEFAULT_CLASSIFIERS
from gwcatdb.simulation import PRESETS, Preset
from gwcatdb.stats.preparation import has_trigger, lowest_far_hz, within_cut
from gwcatdb.stats.purity import MockNoise, baseline_noise, q_values

FDR = 0.1
FIRST_SEED = 1000
CATALOGUE = PRESETS["catalogue"]


def with_searches(**changes: object) -> Preset:
    return replace(CATALOGUE, searches=tuple(replace(search, **changes) for search in CATALOGUE.searches))


#: Each with its number of mocks. The simulator draws a noise trigger's FAR first, so FARs stay honest but in
#: the last two.
SCENARIOS = {
    "training": (CATALOGUE, 200),
    "glitchy": (with_searches(glitch_share=0.3, glitch_index=2.0), 200),
    "shared": (replace(CATALOGUE, shared_noise_scale=2.5), 200),
    "scattered": (with_searches(ranking_scatter=0.8), 40),
    "mdc-sources": (replace(CATALOGUE, source_mix=PRESETS["mdc"].source_mix), 40),
    "optimistic": (replace(CATALOGUE, overrated_noise_per_day=0.1), 40),
    "llpic": (PRESETS["llpic"], 40),
}


def selections(
    setting: Setting, matrix: np.ndarray, livetime_s: float, noise: dict[str, MockNoise]
) -> dict[str, np.ndarray]:
    """Which rows the baseline and each model select."""
    far_hz = lowest_far_hz(setting.inputs, matrix)
    ranked = {"baseline": far_hz}
    for classifier, each in noise.items():
        log_odds = default_model(classifier, setting).log_odds(matrix)
        ranked[classifier] = far_hz if each.obstacle(far_hz) else each.effective_far_hz(far_hz, log_odds)
    n_pipelines = len(pipelines_of(setting.inputs))
    return {name: q_values(baseline_noise(each, n_pipelines, livetime_s)) <= FDR for name, each in ranked.items()}


def mock_noise(setting: Setting) -> dict[str, MockNoise]:
    return {name: MockNoise.of(default_model(name, setting), setting.far_cut_hz) for name in DEFAULT_CLASSIFIERS}


def on_mocks(scenarios: list[str], most: int) -> Iterator[dict[str, object]]:
    noise = {setting: mock_noise(setting) for setting in (O3B, BASIC)}
    for scenario in scenarios:
        preset, n_mocks = SCENARIOS[scenario][0], min(SCENARIOS[scenario][1], most)
        mocks = [simulated(preset, FIRST_SEED + number, *noise) for number in range(n_mocks)]
        for position, setting in enumerate(noise):
            counts: dict[str, list[tuple[int, int]]] = {}
            for mock in (each[position] for each in mocks):
                matrix = within_cut(setting.inputs, mock.matrix, setting.far_cut_hz)
                is_signal, matrix = mock.is_signal[has_trigger(matrix)], matrix[has_trigger(matrix)]
                for name, is_selected in selections(setting, matrix, preset.seconds, noise[setting]).items():
                    counts.setdefault(name, []).append(((is_selected & is_signal).sum(), is_selected.sum()))
            row: dict[str, object] = {"Case": scenario, "Mocks": n_mocks, "Inputs": setting.name}
            baseline_signals = np.mean(counts["baseline"], axis=0)[0]
            for name, pairs in counts.items():
                signals, selected = np.array(pairs).T
                false_share = (selected - signals) / np.maximum(selected, 1)
                error = false_share.std(ddof=1) / np.sqrt(n_mocks)
                gain = (
                    f"{signals.mean():.1f}" if name == "baseline" else f"{signals.mean() / baseline_signals - 1:+.1%}"
                )
                row[name] = f"{false_share.mean():.3f} ± {error:.3f}, {gain}"
            yield row


def on_o3(folder: Path) -> list[dict[str, object]]:
    rows = []
    for setting in (O3A, O3B):
        features, times, max_p_astro = real(setting, folder)
        selected = selections(setting, features.matrix, np.ptp(times), mock_noise(setting))
        figures = {name: (each.sum(), 1 - max_p_astro[each].mean()) for name, each in selected.items()}
        rows.append({"Run": setting.name} | {name: f"{count}, {doubt:.2f}" for name, (count, doubt) in figures.items()})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), help="the cases to run")
    parser.add_argument("--mocks", type=int, default=200, help="the most mocks for one case")
    parser.add_argument("--o3", type=Path, default=O3_FOLDER, help="the folder of the two O3 trigger files")
    arguments = parser.parse_args()
    print_table("Candidates selected, and their mean of 1 - p_astro", on_o3(arguments.o3))
    mocks = on_mocks(arguments.only, arguments.mocks)
    print_table("Mean false share, and true signals or their gain on the baseline", mocks)


if __name__ == "__main__":
    main()
