"""The degrees and the Laplacian of a weighted graph, sparse or dense."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._types import FloatArray, Rows


def degrees_of(weights: Rows) -> FloatArray:
    """The sum of each row, in float64."""
    if isinstance(weights, np.ndarray):
        return weights.sum(axis=1, dtype=np.float64)
    return weights @ np.ones(weights.shape[1])


def laplacian(weights: Rows, degrees: FloatArray | None = None) -> Rows:
    """``diag(degrees) - W``, by default with W's own degrees. Weights may be negative."""
    degrees = degrees_of(weights) if degrees is None else degrees
    if not isinstance(weights, np.ndarray):
        return sp.csr_array(sp.diags_array(degrees) - weights)
    matrix = np.negative(weights, dtype=np.float64)
    matrix[np.diag_indices_from(matrix)] += degrees
    return matrix
