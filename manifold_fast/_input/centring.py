"""Removes offsets and units before any product or cast can lose digits to them."""

import numpy as np
from numpy.typing import DTypeLike

from manifold_fast._types import FloatArray

_SAMPLE_ROWS = 255


def _sample(X: FloatArray) -> FloatArray:
    return X[:: max(len(X) // _SAMPLE_ROWS, 1)]


def robust_centre(X: FloatArray) -> FloatArray:
    """A point amid the data that outliers do not move. A constant column gives its own value."""
    sample = _sample(X)
    middle = len(sample) // 2
    return np.partition(sample, middle, axis=0)[middle].astype(np.float64)


def power_of_two(size: float) -> float:
    """A unit near ``size``, by which numbers divide without rounding. It is 1 for a size of 0."""
    return float(np.ldexp(1.0, np.frexp(size)[1] - 1)) if size > 0 else 1.0


def centred(
    X: FloatArray, centre: FloatArray, unit: float = 1.0, dtype: DTypeLike = np.float64
) -> FloatArray:
    """``(X - centre) / unit`` as a new array, worked out in float64 and only then cast."""
    result = np.empty(X.shape, dtype)
    block = max(2**16 // X.shape[1], 1)  # Keeps the float64 temporary in cache.
    for start in range(0, len(X), block):
        shifted = np.subtract(X[start : start + block], centre, dtype=np.float64)
        np.multiply(shifted, 1 / unit, out=result[start : start + block], casting="same_kind")
    return result
