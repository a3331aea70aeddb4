"""Measure how often `drift` raises an alarm on simulated mocks and catalogues.

python benchmarks/drift_alarms.py [--mocks N] [--classifier NAME]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import combined_arrays
from mock_arrays import O3B, UNCUT, default_model, print_table, simulated

from gwcatdb.analysis.drift.checks import DriftTests, combined_checks, failed, kind_of
from gwcatdb.analysis.drift.verdict import KINDS
from gwcatdb.domain.units import SECONDS_PER_DAY, SECONDS_PER_YEAR
from gwcatdb.ingest.segments.livetime import LEAST_ANALYSED_SHARE
from gwcatdb.simulation import PRESETS

FIRST_SEED = 2000
MDC = PRESETS["mdc"]
SCENARIOS = {
    "`mdc`, 7 days": (replace(MDC, days=7), (O3B, UNCUT)),
    "`llpic`": (PRESETS["llpic"], (O3B, UNCUT)),
    "`mdc-long`, 3 days": (replace(PRESETS["mdc-long"], days=3), (O3B, UNCUT)),
    "`mdc`, 150 days, few signals": (
        replace(MDC, days=150, injections_per_day=3.8, far_cut_hz=1 / SECONDS_PER_DAY),
        (O3B,),
    ),
}

RUN = combined_arrays.O3_SIZED
COVERAGES = {"O3a": combined_arrays.O3A, "O3b": combined_arrays.O3B, "O4": combined_arrays.O4}
#: The combined FARs hold in the first five.
CATALOGUES = {
    "150 days": RUN,
    "20 days": replace(RUN, days=20),
    "730 days": replace(RUN, days=730),
    "30 times the signals": replace(RUN, injections_per_day=30 * RUN.injections_per_day),
    "Cut at one an hour": replace(RUN, far_cut_hz=24 * RUN.far_cut_hz),
    "1.8 times the noise": replace(RUN, noise_scale=1.8),
    "0.1 events a day of optimistic FARs": replace(RUN, overrated_noise_per_day=0.1),
}


def alarm_rates(n_mocks: int, classifier: str) -> Iterator[dict[str, object]]:
    for scenario, (preset, settings) in SCENARIOS.items():
        alarms = {setting: Counter[str]() for setting in settings}
        for seed in range(FIRST_SEED, FIRST_SEED + n_mocks):
            for setting, mock in zip(settings, simulated(preset, seed, *settings), strict=True):
                model = default_model(classifier, setting)
                comparison = DriftTests(
                    model,
                    mock.matrix,
                    model.log_odds(mock.matrix),
                    far_cut_hz=setting.far_cut_hz,
                    livetime_s=(LEAST_ANALYSED_SHARE * preset.seconds, preset.seconds),
                    # Time slides pass only as a labelled mock. The rest are tested as a real release is.
                    mock_span_s=PRESETS["mdc-long"].seconds if preset.noise_scale > 1 else 0,
                )
                kinds = set(map(kind_of, failed(comparison.checks())))
                alarms[setting].update([*kinds, *["Any alarm"] * bool(kinds)])
        for setting, counts in alarms.items():
            rates = {kind: f"{counts[kind] / n_mocks:.1%}" for kind in ("Any alarm", *KINDS) if kind != "combined"}
            yield {"Mocks": scenario, "Inputs": setting.name, **rates}


def combined_alarm_rates(n_catalogues: int) -> Iterator[dict[str, object]]:
    """The live time is known exactly, which leaves the test the least room."""
    for scenario, preset in CATALOGUES.items():
        alarms = Counter[str]()
        for seed in range(FIRST_SEED, FIRST_SEED + n_catalogues):
            frames = combined_arrays.Frames.simulated(preset, seed)
            for name, inputs in COVERAGES.items():
                scores = frames.scored(combined_arrays.trained(inputs, preset.far_cut_hz).model)
                scores["min_far_hz"] = scores["best_far_per_year"] / SECONDS_PER_YEAR
                alarms[name] += bool(
                    failed(combined_checks(scores, preset.far_cut_hz, (0.9 * preset.seconds, preset.seconds)))
                )
        yield {"Catalogues": scenario} | {name: f"{count / n_catalogues:.1%}" for name, count in alarms.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mocks", type=int, default=100, help="how many mocks of each kind")
    parser.add_argument("--classifier", default="lr", help="whose noise p-values are compared")
    arguments = parser.parse_args()
    print_table("Alarms against the default mock", alarm_rates(arguments.mocks, arguments.classifier))
    print_table("Alarms of the combined FAR", combined_alarm_rates(5 * arguments.mocks))


if __name__ == "__main__":
    main()
