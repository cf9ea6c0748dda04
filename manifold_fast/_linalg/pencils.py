"""Generalised eigenproblems between scatter matrices, which may be singular.

Ranks are judged on matrices scaled to a unit diagonal, so that a feature in small units is not
mistaken for a missing one.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, solve_triangular

from manifold_fast._linalg.blocks import blas_for_eigenpairs, blas_for_scipy
from manifold_fast._linalg.lanczos import dense_eigenpairs
from manifold_fast._types import FloatArray, IndexArray

#: The share of a variance below which what is left of it counts as rounding.
RANK_TOLERANCE = 1e-10


def _pivoted_cholesky(
    matrix: FloatArray, scales: FloatArray, tolerance: float
) -> tuple[FloatArray, IndexArray]:
    """``factor``, with a column for each unit of rank, and the ``order`` of its rows."""
    scaled = matrix / scales / scales[:, None]
    if scaled.diagonal().max(initial=0) <= tolerance:
        return np.empty((len(matrix), 0)), np.arange(len(matrix))
    with blas_for_scipy(len(matrix)):
        factor, order, rank, _ = lapack.dpstrf(
            scaled.T, tol=tolerance, lower=True, overwrite_a=True
        )
    return np.tril(factor[:, :rank]), order - 1


def _diagonal_scales(matrix: FloatArray) -> FloatArray:
    return np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))


def null_basis(
    matrix: FloatArray, tolerance: float = RANK_TOLERANCE, *, absolute: bool = False
) -> tuple[FloatArray, IndexArray]:
    """Columns that span the null space, and for each a coordinate that only it involves."""
    scales = np.ones(len(matrix)) if absolute else _diagonal_scales(matrix)
    factor, order = _pivoted_cholesky(matrix, scales, tolerance)
    rank = factor.shape[1]
    null = np.zeros((len(matrix), len(matrix) - rank))
    null[order[rank:], np.arange(null.shape[1])] = 1
    if 0 < rank < len(matrix):
        with blas_for_scipy(rank):
            null[order[:rank]] = -solve_triangular(factor[:rank].T, factor[rank:].T)
    return null / scales[:, None], order[rank:]


def range_basis(matrix: FloatArray) -> FloatArray:
    """An orthonormal basis of the range. It mixes only coordinates that depend on each other."""
    null, dependent = null_basis(matrix)
    if not null.size:
        return np.eye(len(matrix))
    order = np.r_[dependent, np.setdiff1d(np.arange(len(matrix)), dependent)]
    return np.linalg.qr(null[order], mode="complete")[0][np.argsort(order), len(dependent) :]


def in_basis(matrix: FloatArray, basis: FloatArray) -> FloatArray:
    """basis' matrix basis, for orthonormal columns. They are most often the identity."""
    is_identity = basis.shape == matrix.shape and (basis.diagonal() == 1).all()
    return matrix if is_identity else basis.T @ matrix @ basis


def gram_coordinates(gram: FloatArray) -> tuple[FloatArray, Callable[[FloatArray], FloatArray]]:
    """Coordinates with these inner products, and the mixes of rows that give any directions."""
    scale = np.sqrt(gram.diagonal().max(initial=0)) or 1
    factor, order = _pivoted_cholesky(gram, np.full(len(gram), scale), RANK_TOLERANCE)
    factor *= scale
    rank = factor.shape[1]

    def mixes_of(directions: FloatArray) -> FloatArray:
        mixes = np.zeros((len(gram), directions.shape[1]))
        if rank:
            with blas_for_scipy(rank):
                mixes[order[:rank]] = solve_triangular(factor[:rank].T, directions)
        return mixes

    return np.ascontiguousarray(factor[np.argsort(order)]), mixes_of


def whitener(
    matrix: FloatArray, tolerance: float = RANK_TOLERANCE / 1000, *, absolute: bool = False
) -> FloatArray:
    """Columns T, as many as the rank, for which T' matrix T is the identity."""
    scales = np.ones(len(matrix)) if absolute else _diagonal_scales(matrix)
    factor, order = _pivoted_cholesky(matrix, scales, tolerance)
    rank = factor.shape[1]
    columns = np.zeros((len(matrix), rank))
    if rank:
        with blas_for_scipy(rank):
            columns[order[:rank]] = lapack.dtrtri(factor[:rank], lower=True)[0].T
    return columns / scales[:, None]


def least_ratio_directions(
    cost: FloatArray, constraint: FloatArray, count: int, *, definite: bool = True
) -> FloatArray:
    """The directions a of least a'(cost)a / a'(constraint)a, in order and of no set length.

    Where the cost is positive semi-definite, the problem is solved against the sum of the two
    matrices. That has the same directions, and lets either matrix be singular.
    """
    weight = constraint.trace() / cost.trace() if definite and cost.trace() > 0 else 0
    basis = whitener(constraint + weight * cost)
    return basis @ top_directions(-basis.T @ cost @ basis, count)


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
