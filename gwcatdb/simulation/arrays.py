"""The array types of the simulator. Per-detector arrays have a column for each of `DETECTORS`."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]
