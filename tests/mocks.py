"""Simulated mocks as arrays, and models fitted to them. Each is made once."""

from dataclasses import replace
from functools import cache

from benchmarks.mock_arrays import O3B, simulated
from gwcatdb.models import recipes
from gwcatdb.models.recipes import model_settings
from gwcatdb.simulation import PRESETS

#: Enough noise within one a day for `combined` to model each search, and little beyond that cut.
TRAINING = replace(PRESETS["mdc"], days=25, noise_scale=20, far_cut_hz=3 * O3B.far_cut_hz)


@cache
def mock(preset=TRAINING, seed=0):
    return simulated(preset, seed, O3B)[0]


@cache
def fitted(classifier, preset=TRAINING):
    return recipes.fit(model_settings(classifier), mock(preset))
