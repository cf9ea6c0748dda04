"""Conventions for vectors that are held as columns: their signs, lengths and number."""

import numpy as np
from scipy.linalg import blas

from manifold_fast._types import FloatArray

# Entries this close in size could swap places by rounding.
_TIE = 1e-6
_MANY_COLUMNS = 32


def leading_signs(vectors: FloatArray) -> FloatArray:
    """For each column, the sign of its largest entry; of the first, where rounding could tie."""
    # Transposing pays only for a few long columns, along which NumPy reduces slowly.
    sizes = np.abs(vectors.T, order="C" if vectors.shape[1] < _MANY_COLUMNS else "K")
    first = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - _TIE)).argmax(axis=1)
    return np.where(vectors[first, np.arange(len(first))] < 0, -1, 1).astype(vectors.dtype)


def fix_signs(vectors: FloatArray) -> FloatArray:
    """The columns with their largest entries positive, which is scikit-learn's convention too."""
    return vectors * leading_signs(vectors)


def safe_norm(vector: FloatArray) -> float:
    """The length of a vector whose squares may leave the range of float64."""
    return blas.dnrm2(vector) if len(vector) else 0.0


def unit_columns(directions: FloatArray) -> FloatArray:
    lengths = np.linalg.norm(directions, axis=0)
    return directions / np.where(lengths > 0, lengths, 1)


def padded(directions: FloatArray, count: int) -> FloatArray:
    """``count`` columns, of which those that the data lacks are zero."""
    result = np.zeros((len(directions), count))
    result[:, : directions.shape[1]] = directions[:, :count]
    return result
