"""The linear form of graph embedding (Yan et al., 2007): minimise a'X'LXa against a'X'BXa."""

from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.centring import means_and_unit
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import map_blocks
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.checked_moments import checked_moments
from manifold_fast._linalg.moments import (
    Moments,
    product_type,
    require_scatter_memory,
    scatter_block_rows,
)
from manifold_fast._linalg.pencils import (
    RANK_TOLERANCE,
    in_basis,
    least_ratio_directions,
    quadratic_forms,
    range_basis,
)
from manifold_fast._linalg.principal_axes import leading_pairs
from manifold_fast._types import Count, FloatArray, Rows, Share

#: The principal components that are kept first: a count, a share of the variance, or None for all.
PrincipalStep: TypeAlias = Count | Share | None

# The sum is symmetric, so panels of this width cover only its lower triangle.
_PANEL_COLUMNS = 160


def laplacian(weights: Rows) -> Rows:
    """diag(W1) - W. Weights may be negative, and the diagonal has no effect."""
    degrees = weights.sum(axis=1, dtype=np.float64)
    if isinstance(weights, np.ndarray):
        return np.diag(degrees) - weights
    return sp.csr_array(sp.diags_array(degrees) - weights)


def is_semidefinite(matrix: FloatArray) -> bool:
    rounding = RANK_TOLERANCE * np.linalg.norm(matrix) or 1
    try:
        np.linalg.cholesky(matrix + rounding * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True


def extreme_directions(
    cost: FloatArray, constraint: FloatArray, count: int, maximize: bool
) -> FloatArray:
    """bottom(cost, constraint), or top, for a cost that may be indefinite."""
    cost = -cost if maximize else cost
    return least_ratio_directions(cost, constraint, count, definite=is_semidefinite(cost))


def principal_subspace(total: FloatArray, kept: float) -> FloatArray:
    """The leading eigenvectors of a scatter matrix: a count, or a share of the trace."""
    return leading_pairs(total, kept)[1]


@dataclass(frozen=True, eq=False)
class Span:
    """Centred rows X in an orthonormal basis of their span, in units of ``unit``."""

    mean: FloatArray
    unit: float
    basis: FloatArray
    #: X'X.
    total: FloatArray
    data: CentredRows

    @classmethod
    def of(
        cls, features: Rows, kept: PrincipalStep = None, weights: FloatArray | None = None
    ) -> "Span":
        """With ``weights``, the rows count that much in the mean and in `total`."""
        (mean,), unit = means_and_unit(features)
        # Long float32 rows are stored and mixed as such. Their products are still float64.
        data = CentredRows.of(features, mean, unit, product_type(features))
        if weights is not None and weights.any():
            shift = data.transposed_times(weights[:, None] / weights.sum())[:, 0]
            mean, data = mean + shift * unit, CentredRows(data.stored, data.remainder + shift)
        if weights is not None and weights.all():
            require_scatter_memory(len(mean))
            roots = sp.diags_array(np.sqrt(weights / weights.mean()), format="csr")
            total = _sum_of_products(data, roots, squared=True)
        else:
            total = checked_moments(features, np.zeros(features.shape[0], np.int32), 1).scatter
        basis = range_basis(total)
        if kept is not None:
            plain = total if weights is None else Moments.of(features).scatter
            basis = basis @ principal_subspace(in_basis(plain, basis), kept)
        return cls(mean, unit, basis, in_basis(total, basis), data)

    def scatter(self, matrix: Rows) -> FloatArray:
        """X' matrix X, for a symmetric matrix."""
        return in_basis(_sum_of_products(self.data, matrix, squared=False), self.basis)

    def squared_scatter(self, matrix: Rows) -> FloatArray:
        """X' matrix' matrix X."""
        return in_basis(_sum_of_products(self.data, matrix, squared=True), self.basis)

    def axes(self, directions: FloatArray, constraint: FloatArray, total: float) -> FloatArray:
        """Axes for the features, scaled so that a'(constraint)a is ``total`` in their units."""
        least = RANK_TOLERANCE * quadratic_forms(self.total, directions)
        sizes = np.maximum(quadratic_forms(constraint, directions), least)
        return self.basis @ directions * np.sqrt(total / sizes) / self.unit


def _sum_of_products(data: CentredRows, matrix: Rows, *, squared: bool) -> FloatArray:
    """X' matrix X, or X' matrix' matrix X, from blocks of the rows that have entries."""
    n_rows, size = data.stored.shape
    used = np.arange(n_rows)
    if not isinstance(matrix, np.ndarray):
        used = used[np.diff(matrix.indptr) > 0]

    def product(block: slice) -> FloatArray:
        weights = matrix[used[block]]
        mixed = dense(weights.astype(data.stored.dtype) @ data.stored).astype(float, copy=False)
        if data.remainder.any():
            mixed -= np.outer(weights.sum(axis=1), data.remainder)
        if squared:
            return mixed.T @ mixed
        own, lower = dense(data.stored[used[block]]), np.zeros((size, size))
        own = own - data.remainder
        for start in range(0, size, _PANEL_COLUMNS):
            panel = slice(start, start + _PANEL_COLUMNS)
            lower[start:, panel] = own[:, start:].T @ mixed[:, panel]
        return lower

    products = map_blocks(product, len(used), scatter_block_rows(size))
    whole = reduce(np.ndarray.__iadd__, products, np.zeros((size, size)))
    return np.tril(whole) + np.tril(whole, -1).T
