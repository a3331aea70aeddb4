import numpy as np
import pytest

from gwcatdb.domain.coverage import Pair
from gwcatdb.stats.recipes import Mock

INPUTS = tuple(Pair(pipeline, quantity) for pipeline in ("gstlal", "pycbc") for quantity in ("far_hz", "snr"))


@pytest.fixture
def toy_mock():
    """Makes a mock of two pipelines, in which the signals are a little louder."""

    def make(size=500, far_cut_hz=1 / 3600, seed=0):
        rng = np.random.default_rng(seed)
        is_signal = rng.random(size) < 0.5
        log_ifar = 3.6 + rng.exponential(0.8 + 2 * is_signal[:, np.newaxis], (size, 2))
        snr = 7 + is_signal[:, np.newaxis] + rng.exponential(1, (size, 2))
        matrix = np.stack([log_ifar, snr], axis=2).reshape(size, 4)
        matrix[rng.random(size) < 0.3, 2:] = 0
        return Mock("toy", INPUTS, matrix, is_signal, np.arange(size) + 10_000 * seed, far_cut_hz)

    return make
