"""A sample of a mock's candidates, kept with a model so that a catalogue can be compared with it at once."""

from dataclasses import dataclass, replace

import numpy as np

from gwcatdb.arrays import Booleans, Floats, Integers
from gwcatdb.models.cut_and_caps import has_trigger

_MOST_SIGNALS = 6000
_MOST_NOISE = 20_000


@dataclass(frozen=True)
class MockSample:
    """Some of a mock's candidates, as rows of raw features.

    `noise_share` is the share of the mock's noise that was drawn.
    """

    matrix: Floats
    is_signal: Booleans
    keys: Integers
    noise_share: float

    @classmethod
    def draw(cls, matrix: Floats, is_signal: Booleans, keys: Integers) -> "MockSample":
        """Draw from the rows that have a trigger. The sample is the same whatever the model's seed."""
        order = np.random.default_rng(0).permutation(np.flatnonzero(has_trigger(matrix)))
        signals, noise = order[is_signal[order]], order[~is_signal[order]]
        rows = np.sort(np.concatenate([signals[:_MOST_SIGNALS], noise[:_MOST_NOISE]]))
        return cls(matrix[rows], is_signal[rows], keys[rows], _MOST_NOISE / max(len(noise), _MOST_NOISE))

    def take(self, rows: Booleans) -> "MockSample":
        return replace(self, matrix=self.matrix[rows], is_signal=self.is_signal[rows], keys=self.keys[rows])
