"""Generalised eigenproblems between scatter matrices, which may be singular."""

import numpy as np

from manifold_fast._linalg.blocks import blas_for_eigenpairs
from manifold_fast._linalg.cholesky import Cholesky
from manifold_fast._linalg.lanczos import dense_eigenpairs
from manifold_fast._types import FloatArray


def plus_identity(matrix: FloatArray, multiple: float) -> FloatArray:
    result = matrix.copy()
    result.flat[:: len(matrix) + 1] += multiple
    return result


def in_basis(matrix: FloatArray, basis: FloatArray) -> FloatArray:
    """basis' matrix basis, for orthonormal columns. They are most often the identity."""
    is_identity = basis.shape == matrix.shape and (basis.diagonal() == 1).all()
    return matrix if is_identity else basis.T @ matrix @ basis


def least_ratio_directions(
    cost: FloatArray, constraint: FloatArray, count: int, *, definite: bool = True
) -> FloatArray:
    """The directions a of least a'(cost)a / a'(constraint)a, in order and of no set length.

    Where the cost is positive semi-definite, the problem is solved against the sum of the two
    matrices. That has the same directions, and lets either matrix be singular.
    """
    weight = constraint.trace() / cost.trace() if definite and cost.trace() > 0 else 0
    factor = Cholesky.of(constraint + weight * cost)
    return factor.unwhiten(top_directions(-factor.whiten_form(cost), count))


def top_directions(matrix: FloatArray, count: int) -> FloatArray:
    """The top eigenvectors: ``count`` of them, or as many as there are."""
    count = min(count, len(matrix))
    with blas_for_eigenpairs(len(matrix), count):
        return dense_eigenpairs(matrix, count)[1] if count else np.empty((len(matrix), 0))


def quadratic_forms(matrix: FloatArray, directions: FloatArray) -> FloatArray:
    return np.einsum("ij,ij->j", directions, matrix @ directions)


def unit_columns(directions: FloatArray) -> FloatArray:
    lengths = np.linalg.norm(directions, axis=0)
    return directions / np.where(lengths > 0, lengths, 1)


def padded(directions: FloatArray, count: int) -> FloatArray:
    """``count`` columns, of which those that the data lacks are zero."""
    result = np.zeros((len(directions), count))
    result[:, : directions.shape[1]] = directions[:, :count]
    return result
