"""Small operations on dense symmetric matrices."""

import numpy as np

from manifold_fast._linalg.cholesky import RANK_TOLERANCE
from manifold_fast._types import FloatArray


def plus_identity(matrix: FloatArray, multiple: float) -> FloatArray:
    result = matrix.copy()
    result.flat[:: len(matrix) + 1] += multiple
    return result


def in_basis(matrix: FloatArray, basis: FloatArray) -> FloatArray:
    """basis' matrix basis, for orthonormal columns. They are most often the identity."""
    is_identity = basis.shape == matrix.shape and (basis.diagonal() == 1).all()
    return matrix if is_identity else basis.T @ matrix @ basis


def quadratic_forms(matrix: FloatArray, directions: FloatArray) -> FloatArray:
    return np.einsum("ij,ij->j", directions, matrix @ directions)


def is_semidefinite(matrix: FloatArray) -> bool:
    """Whether no eigenvalue is clearly negative, once the larger features are scaled down."""
    sizes = np.abs(matrix.diagonal())
    if sizes.any():
        scales = np.sqrt(np.maximum(sizes, np.quantile(sizes[sizes > 0], 0.5, method="lower")))
        matrix = matrix / scales / scales[:, None]
    try:
        np.linalg.cholesky(plus_identity(matrix, RANK_TOLERANCE * np.linalg.norm(matrix) or 1))
    except np.linalg.LinAlgError:
        return False
    return True
