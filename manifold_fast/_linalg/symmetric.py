"""Products with a symmetric matrix of which only the upper triangle is read."""

import numpy as np
from scipy.linalg import get_blas_funcs

from manifold_fast._types import FloatArray


def upper_product(matrix: FloatArray, vectors: FloatArray) -> FloatArray:
    multiply = get_blas_funcs("symm", [matrix])
    return multiply(1, matrix.T, vectors.astype(matrix.dtype), lower=True).astype(np.float64)
