"""The linear form of graph embedding (Yan et al., 2007): minimise a'X'LXa against a'X'BXa."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.centring import means_and_unit
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import sum_square_products
from manifold_fast._linalg.centred_rows import CentredRows, suits_blas
from manifold_fast._linalg.checked_moments import checked_moments
from manifold_fast._linalg.cholesky import RANK_TOLERANCE, range_basis
from manifold_fast._linalg.moments import Moments, require_scatter_memory
from manifold_fast._linalg.principal_axes import leading_pairs
from manifold_fast._linalg.symmetric import (
    in_basis,
    quadratic_forms,
)
from manifold_fast._types import Count, FloatArray, Rows, Share

#: The principal components that are kept first: a count, a share of the variance, or None for all.
PrincipalStep: TypeAlias = Count | Share | None


@dataclass(frozen=True, eq=False)
class Span:
    """Centred rows X in an orthonormal basis of their span, in units of ``unit``."""

    mean: FloatArray
    unit: float
    basis: FloatArray
    #: X'X.
    total: FloatArray
    features: Rows

    @classmethod
    def of(
        cls, features: Rows, kept: PrincipalStep = None, weights: FloatArray | None = None
    ) -> "Span":
        """The span, or its ``kept`` principal axes. ``weights`` apply to the mean and `total`."""
        weights = weights / weights.mean() if weights is not None and weights.any() else None
        (mean,), unit = means_and_unit(features, weights=weights)
        if weights is not None and weights.all():
            require_scatter_memory(len(mean))
            total = graph_scatter(features, mean, unit, sp.diags_array(weights, format="csr"))
        else:
            total = checked_moments(features, np.zeros(features.shape[0], np.int32), 1).scatter
        basis = range_basis(total)
        if kept is not None:
            plain = total if weights is None else Moments.of(features).scatter
            basis = basis @ leading_pairs(in_basis(plain, basis), kept)[1]
        return cls(mean, unit, basis, in_basis(total, basis), features)

    def scatter(self, matrix: Rows, *, squared: bool = False) -> FloatArray:
        """X' matrix X for a symmetric matrix, or if ``squared`` X' matrix' matrix X for any."""
        scatter = graph_scatter(self.features, self.mean, self.unit, matrix, squared=squared)
        return in_basis(scatter, self.basis)

    def axes(self, directions: FloatArray, constraint: FloatArray, total: float) -> FloatArray:
        """Axes for the features, scaled so that a'(constraint)a is ``total`` in their units."""
        least = RANK_TOLERANCE * quadratic_forms(self.total, directions)
        sizes = np.maximum(quadratic_forms(constraint, directions), least)
        return self.basis @ directions * np.sqrt(total / sizes) / self.unit


def graph_scatter(
    rows: Rows, centre: FloatArray, unit: float, matrix: Rows, *, squared: bool = False
) -> FloatArray:
    """X' matrix X, or X' matrix' matrix X, for X = (rows - centre) / unit."""
    n_rows, size = rows.shape
    if isinstance(rows, np.ndarray) and not isinstance(matrix, np.ndarray):
        parts = _native.sparse_parts(matrix.astype(float, copy=False))
        scatter = np.empty((size, size))
        _native.kernels.graph_scatter(rows, centre, 1 / unit, *parts, squared, scatter)
        return scatter
    data = CentredRows.of(rows, centre, unit)

    def product(block: slice) -> FloatArray:
        weights, own = matrix[block], data.stored[block]
        weighted = dense(weights @ data.stored) - np.outer(weights.sum(axis=1), data.remainder)
        if squared:
            return weighted.T @ weighted
        own = own if isinstance(own, np.ndarray) or not suits_blas(own) else own.toarray()
        return CentredRows(own, data.remainder).transposed_times(weighted)

    whole = sum_square_products(product, n_rows, size)
    return (whole + whole.T) / 2
