"""Measure how often `drift` raises an alarm on simulated mocks.

python benchmarks/drift_alarms.py [--mocks N] [--classifier NAME]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from mock_arrays import O3B, UNCUT, default_model, print_table, simulated

from gwcatdb.analysis.drift.checks import DriftTests, failed, kind_of
from gwcatdb.analysis.drift.verdict import KINDS
from gwcatdb.domain.units import SECONDS_PER_DAY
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
                    mock_span_s=PRESETS["mdc-long"].seconds,
                )
                kinds = set(map(kind_of, failed(comparison.checks())))
                alarms[setting].update([*kinds, *["Any alarm"] * bool(kinds)])
        for setting, counts in alarms.items():
            rates = {kind: f"{counts[kind] / n_mocks:.1%}" for kind in ("Any alarm", *KINDS)}
            yield {"Mocks": scenario, "Inputs": setting.name, **rates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mocks", type=int, default=100, help="how many mocks of each kind")
    parser.add_argument("--classifier", default="lr", help="whose noise p-values are compared")
    arguments = parser.parse_args()
    print_table("Alarms against the default mock", alarm_rates(arguments.mocks, arguments.classifier))


if __name__ == "__main__":
    main()
