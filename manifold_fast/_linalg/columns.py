"""Conventions for vectors that are held as columns: their signs, lengths and number."""

import numpy as np

from manifold_fast._types import FloatArray

# Entries this close in size could swap places by rounding.
_TIE = 1e-6
# NumPy is slow to reduce a narrow array down its columns.
_FEW_COLUMNS = 16


def leading_signs(vectors: FloatArray) -> FloatArray:
    """For each column, the sign of its largest entry; of the first, where rounding could tie."""
    columns = np.ascontiguousarray(vectors.T) if vectors.shape[1] < _FEW_COLUMNS else vectors.T
    highs, lows = columns.max(axis=1), columns.min(axis=1)
    leads = np.maximum(highs, -lows) * (1 - _TIE)
    is_negative = highs < leads
    for tied in np.flatnonzero(np.minimum(highs, -lows) >= leads):
        is_negative[tied] = columns[tied, np.argmax(np.abs(columns[tied]) >= leads[tied])] < 0
    return np.where(is_negative, -1, 1).astype(vectors.dtype)


def fix_signs(vectors: FloatArray) -> FloatArray:
    """The columns with their largest entries positive, which is scikit-learn's convention too."""
    return vectors * leading_signs(vectors)


def unit_columns(directions: FloatArray) -> FloatArray:
    lengths = np.linalg.norm(directions, axis=0)
    return directions / np.where(lengths > 0, lengths, 1)


def padded(directions: FloatArray, count: int) -> FloatArray:
    """``count`` columns, of which those that the data lacks are zero."""
    result = np.zeros((len(directions), count))
    result[:, : directions.shape[1]] = directions[:, :count]
    return result
