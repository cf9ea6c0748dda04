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
# Columns with this many times the variance of all others affect them as if it were infinite.
_WIDEST_GAP = 1e12
# The share of its scale that rounding can leave in a null eigenvalue.
_NULL = 1e-13


def is_graded(variances: FloatArray) -> bool:
    """Whether some features are so much larger than others as to hide them in rounding."""
    sizes = np.abs(variances[variances.nonzero()])
    sizes.sort()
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


def gap_closing_scales(variances: FloatArray) -> FloatArray:
    """Column scales that narrow a vast gap in the variances, for a solver other than Jacobi's."""
    sizes = variances[variances > 0]
    if sizes.max(initial=0) <= _WIDEST_GAP * sizes.min(initial=np.inf):
        return np.ones(len(variances))
    sizes.sort()
    gaps = np.flatnonzero(sizes[1:] > _WIDEST_GAP * sizes.cumsum()[:-1])
    if not len(gaps):
        return np.ones(len(variances))
    below, above = sizes[: gaps[-1] + 1].sum(), sizes[gaps[-1] + 1]
    return np.where(variances >= above, np.sqrt(_WIDEST_GAP * below / above), 1.0)


def reopen_gap(
    lengths: FloatArray, axes: FloatArray, scales: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The singular values and axes of the data, from those under `gap_closing_scales`.

    The axes of the large columns grow back, and the coupling of the two sides shrinks as much.
    """
    is_scaled, scale = scales < 1, scales.min()
    if not is_scaled.any():
        return lengths, axes
    is_large = (axes[is_scaled] ** 2).sum(axis=0) > 0.5
    coupling = np.where(is_scaled[:, None] == is_large, 1, scale)
    return lengths / np.where(is_large, scale, 1), axes * coupling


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
