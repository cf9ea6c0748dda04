"""Eigenpairs of scatter matrices whose features are in very different units.

The usual solvers err by a rounding of the largest eigenvalue, so one column of timestamps hides all
the others. On such a graded matrix, Jacobi's method finds every eigenvalue to its own precision
(Demmel and Veselić, 1992).
"""

import numpy as np
from scipy.linalg import lapack, qr

from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import ConvergenceError, top_eigenpairs
from manifold_fast._types import FloatArray

# With variances this far apart, the usual solvers leave the smaller ones six digits.
_GRADED_RATIO = 1e10
# Jacobi's method takes ten times as long. Above this size it is used only if most features need it.
_QUICK_SIZE = 256
# The share of its scale that rounding can leave in a null eigenvalue.
_NULL = 1e-13


def is_graded(variances: FloatArray) -> bool:
    """Whether some features are so much larger than others as to hide them in rounding."""
    sizes = np.sort(np.abs(variances[variances != 0]))
    small = 0 if len(sizes) <= _QUICK_SIZE else len(sizes) // 2
    return len(sizes) > 1 and bool(sizes[-1] > _GRADED_RATIO * sizes[small])


def scatter_eigenpairs(matrix: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """As `top_eigenpairs`, for a matrix of features by features in any units."""
    if not is_graded(matrix.diagonal()):
        return top_eigenpairs(matrix, count)
    # The SVD that is accurate under any scaling of rows and columns, with both sets of vectors.
    lengths, left, right, scale, _, info = lapack.dgejsv(matrix, 2, 0, 0, jobr=0, jobp=0)
    if info:
        raise ConvergenceError("Jacobi's method did not converge. Standardise the features.")
    values = np.copysign(lengths * (scale[0] / scale[1]), np.einsum("ij,ij->j", left, right))
    order = np.argsort(-values, kind="stable")[:count]
    return values[order], fix_signs(right[:, order])


def positive_eigenvalues(scatter: FloatArray, variances: FloatArray) -> FloatArray:
    """The eigenvalues above rounding, ascending. ``variances`` are the scales of the features."""
    if not is_graded(variances):
        values = np.linalg.eigvalsh(scatter)
        return values[values > _NULL * values.max(initial=0)]
    values, vectors = scatter_eigenpairs(scatter, len(scatter))
    return values[values > _NULL * (variances @ vectors**2)][::-1]


def orthonormal_basis(columns: FloatArray) -> FloatArray:
    """A basis of the columns' span. Sorted rows and pivoting keep the digits of the small rows."""
    order = np.argsort(-np.abs(columns).max(axis=1, initial=0), kind="stable")
    return qr(columns[order], mode="economic", pivoting=True)[0][np.argsort(order)]


def completed_basis(columns: FloatArray) -> FloatArray:
    """An orthogonal matrix whose first columns span the given ones, which have unit length.

    Householder's QR mixes its pivot rows into all others. They are the rows in which the columns
    are largest, so a feature that the columns hardly involve keeps an axis to itself.
    """
    order = qr(columns.T, mode="r", pivoting=True)[1]
    return np.linalg.qr(columns[order], mode="complete")[0][np.argsort(order)]
