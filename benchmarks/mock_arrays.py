"""What the benchmarks of the recipes, `select` and `drift` share: simulated mocks and real lists, as arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from gwcatdb.domain.coverage import Pair, pipelines_of, wanted_inputs
from gwcatdb.domain.methods import RECIPES
from gwcatdb.domain.pipelines import DEFAULT_PIPELINES, stored_pipeline
from gwcatdb.domain.units import SECONDS_PER_DAY
from gwcatdb.ingest.clustering import WINDOW_S, cluster, nearest
from gwcatdb.models import recipes
from gwcatdb.models.classifiers.predictor import Predictor
from gwcatdb.models.features import Features, build_features
from gwcatdb.models.recipes import model_settings
from gwcatdb.models.scoring import best_figures, giving_p_astro
from gwcatdb.simulation import PRESETS, Preset, simulate
from gwcatdb.simulation.presets import BUILT_IN_MOCKS

O3_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "o3"


@dataclass(frozen=True)
class Setting:
    """What a catalogue covers."""

    name: str
    inputs: tuple[Pair, ...]
    far_cut_hz: float


def _far_and_snr(*pipelines: str) -> tuple[Pair, ...]:
    return tuple(Pair(pipeline, quantity) for pipeline in pipelines for quantity in ("far_hz", "snr"))


O3A = Setting("O3a", _far_and_snr("gstlal", "pycbc"), 1 / SECONDS_PER_DAY)
O3B = Setting("O3b", _far_and_snr("gstlal", "mbta", "pycbc"), 1 / SECONDS_PER_DAY)
BASIC = Setting("basic", wanted_inputs(DEFAULT_PIPELINES, "basic"), 2 / SECONDS_PER_DAY)
UNCUT = replace(BASIC, name="uncut", far_cut_hz=PRESETS["mdc"].far_cut_hz)


def candidates(triggers: pd.DataFrame, inputs: tuple[Pair, ...]) -> tuple[Features, np.ndarray, np.ndarray]:
    """The features, times and highest p_astro of the candidates among triggers that are in order of time."""
    times = triggers["gps_time"].to_numpy()
    triggers = triggers.assign(candidate_id=cluster(times, times), far_bound=None, p_astro_bound=None)
    loudest = triggers.sort_values("snr").drop_duplicates(["candidate_id", "pipeline"], keep="last")
    features = build_features(loudest, inputs)
    best = best_figures(loudest, pipelines_of(inputs), giving_p_astro(loudest))
    times = triggers.groupby("candidate_id")["gps_time"].first().to_numpy()
    return features, times[features.candidate_ids], best["max_p_astro"].to_numpy()


def simulated(preset: Preset, seed: int, *settings: Setting) -> list[recipes.Mock]:
    """One simulated mock, as each setting covers it. Triggers beyond a setting's cut are still there."""
    simulation, mocks = simulate(preset, seed), []
    for setting in settings:
        features, times, _ = candidates(simulation.triggers, setting.inputs)
        is_signal = nearest(times, simulation.injections["gps_time"].to_numpy())[1] <= WINDOW_S
        keys = features.candidate_ids
        mocks.append(recipes.Mock("simulated", setting.inputs, features.matrix, is_signal, keys, setting.far_cut_hz))
    return mocks


def real(setting: Setting, folder: Path = O3_FOLDER) -> tuple[Features, np.ndarray, np.ndarray]:
    """The real candidates of O3a or O3b."""
    triggers = pd.read_csv(folder / {O3A: "gwtc-2.1-triggers.csv", O3B: "gwtc-3-triggers.csv"}[setting])
    triggers = triggers.assign(pipeline=triggers["pipeline"].map(stored_pipeline)).sort_values("gps_time")
    return candidates(triggers, setting.inputs)


@cache
def default_mock(setting: Setting, recipe: str = "stable") -> recipes.Mock:
    """What `curate` trains on."""
    return simulated(PRESETS[BUILT_IN_MOCKS[RECIPES[recipe].default_mock]], 0, setting)[0]


@cache
def default_model(classifier: str, setting: Setting, recipe: str = "stable") -> Predictor:
    return recipes.fit(model_settings(classifier, recipe=recipe), default_mock(setting, recipe)).predictor


def print_table(title: str, rows: Iterable[dict[str, object]]) -> None:
    """Print rows as a Markdown table, each as soon as it is measured."""
    print(f"\n{title}\n")
    for number, row in enumerate(rows):
        for cells in [row.values()] if number else [row, ["---"] * len(row), row.values()]:
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
