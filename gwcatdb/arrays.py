"""Array types, and arrays as bytes. Nothing is ever pickled."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]


def pack(**arrays: Any) -> bytes:
    """The arrays in NumPy's .npz format."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return dict(archive)


def require(holds: bool, otherwise: str) -> None:
    """Raise ValueError unless this holds. It refuses the bytes of a model from outside."""
    if not holds:
        raise ValueError(f"{otherwise}.")
