"""The linear form of graph embedding (Yan et al., 2007): minimise a'X'LXa against a'X'BXa."""

from dataclasses import dataclass
from functools import reduce
from typing import Annotated, TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import map_blocks
from manifold_fast._linalg.centred_rows import CentredRows
from manifold_fast._linalg.moments import Moments, scatter_block_rows
from manifold_fast._linalg.pencils import (
    RANK_TOLERANCE,
    least_ratio_directions,
    quadratic_forms,
    range_basis,
)
from manifold_fast._linalg.principal_axes import leading_pairs
from manifold_fast._types import Count, FloatArray, Range, Rows

Share: TypeAlias = Annotated[float, Range(0, 1, open_low=True, open_high=True)]
#: The principal components that are kept first: a count, a share of the variance, or None for all.
PrincipalStep: TypeAlias = Count | Share | None


def laplacian(weights: Rows) -> Rows:
    """diag(W1) - W. Weights may be negative, and the diagonal has no effect."""
    degrees = weights.sum(axis=1, dtype=np.float64)
    if isinstance(weights, np.ndarray):
        return np.diag(degrees) - weights
    return sp.csr_array(sp.diags_array(degrees) - weights)


def is_semidefinite(matrix: FloatArray) -> bool:
    values = np.linalg.eigvalsh(matrix)
    return bool(values.min(initial=0) >= -RANK_TOLERANCE * values.max(initial=0))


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
    #: X'X, about the plain mean.
    total: FloatArray
    data: CentredRows

    @classmethod
    def of(
        cls, features: Rows, kept: PrincipalStep = None, weights: FloatArray | None = None
    ) -> "Span":
        """With ``weights``, the rows are centred on their weighted mean."""
        moments = Moments.of(features)
        mean, unit = moments.means[0], moments.unit
        basis = range_basis(moments.scatter)
        if kept is not None:
            basis = basis @ principal_subspace(basis.T @ moments.scatter @ basis, kept)
        data = CentredRows.of(features, mean, unit)
        if weights is not None and weights.sum() > 0:
            shift = data.transposed_times(weights[:, None] / weights.sum())[:, 0]
            mean, data = mean + shift * unit, CentredRows(data.stored, data.remainder + shift)
        return cls(mean, unit, basis, basis.T @ moments.scatter @ basis, data)

    @property
    def n_rows(self) -> int:
        return self.data.stored.shape[0]

    def scatter(self, matrix: Rows) -> FloatArray:
        """X' matrix X, for a symmetric matrix."""
        identity = sp.eye_array(self.n_rows, format="csr")
        return self._product(identity, matrix)

    def squared_scatter(self, matrix: Rows) -> FloatArray:
        """X' matrix' matrix X."""
        return self._product(matrix, matrix)

    def axes(self, directions: FloatArray, constraint: FloatArray, total: float) -> FloatArray:
        """Axes for the features, scaled so that a'(constraint)a is ``total`` in their units."""
        least = RANK_TOLERANCE * quadratic_forms(self.total, directions)
        sizes = np.maximum(quadratic_forms(constraint, directions), least)
        return self.basis @ directions * np.sqrt(total / sizes) / self.unit

    def _product(self, left: Rows, right: Rows) -> FloatArray:
        size = len(self.mean)
        used = np.arange(self.n_rows)
        if not isinstance(right, np.ndarray):
            used = used[np.diff(right.indptr) > 0]

        def product(block: slice) -> FloatArray:
            mixed = self._mixed(right[used[block]])
            return (mixed if left is right else self._mixed(left[used[block]])).T @ mixed

        products = map_blocks(product, len(used), scatter_block_rows(size))
        whole = reduce(np.ndarray.__iadd__, products, np.zeros((size, size)))
        return self.basis.T @ (whole + whole.T) @ self.basis / 2

    def _mixed(self, weights: Rows) -> FloatArray:
        """weights X, as an array."""
        mixed = dense(weights @ self.data.stored)
        if self.data.remainder.any():
            mixed -= np.outer(weights.sum(axis=1), self.data.remainder)
        return mixed
