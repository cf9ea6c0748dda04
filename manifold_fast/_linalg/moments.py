"""Counts, means and scatter: all that PCA and the scatter-matrix discriminants read of the data."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from manifold_fast import _native
from manifold_fast._input.centring import centred, full_columns, means_and_unit, power_of_two
from manifold_fast._input.memory import require_memory
from manifold_fast._input.rows import dense
from manifold_fast._linalg.blocks import has_few_scatter_blocks, sum_square_products
from manifold_fast._linalg.pooled_blas import centred_scatter, suits_pool
from manifold_fast._types import FloatArray, IndexArray, Positive, Rows, Shape

# Fewer multiplications than this take no time worth saving by float32.
_SMALL_PRODUCT = 2**24
# The scatter, the products of blocks, and the copies that an eigensolver makes.
_MATRICES_AT_PEAK = 5
# BLAS multiplies this many pairs of entries, zeros included, in the time of one stored pair.
_BLAS_ADVANTAGE = 20


@dataclass(frozen=True, eq=False)
class Moments:
    """Statistics of rows in groups. The statistics of separate blocks merge without loss.

    ``scatter`` is the sum of the outer products of ``(row - its group's mean) / unit``.
    """

    counts: Annotated[IndexArray, Shape("groups")]
    means: Annotated[FloatArray, Shape("groups", "features")]
    scatter: Annotated[FloatArray, Shape("features", "features")]
    unit: Positive

    @classmethod
    def of(
        cls,
        rows: Rows,
        groups: IndexArray | None = None,
        n_groups: int = 1,
        dtype: DTypeLike = np.float64,
    ) -> "Moments":
        """Blocks are multiplied in ``dtype``, and their products are added in float64."""
        n_rows, n_columns = rows.shape
        require_scatter_memory(n_columns)
        counts = np.array([n_rows]) if groups is None else np.bincount(groups, minlength=n_groups)
        means, unit = means_and_unit(rows, groups, n_groups)
        if not isinstance(rows, np.ndarray) and scatter_cost(rows) == _stored_pairs(rows):
            return cls(counts, means, _sparse_scatter(rows, counts, means, unit), unit)
        is_short = isinstance(rows, np.ndarray) and has_few_scatter_blocks(n_rows, n_columns)
        if is_short and suits_pool(rows, n_columns):
            return cls(counts, means, centred_scatter(rows, means, unit, dtype, groups), unit)

        def product(block: slice) -> FloatArray:
            members = None if groups is None else groups[block]
            deviations = centred(dense(rows[block]), means, unit, dtype, members)
            return deviations.T @ deviations

        return cls(counts, means, sum_square_products(product, n_rows, n_columns), unit)

    @property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    @property
    def mean(self) -> FloatArray:
        origin = self.means[self.counts.argmax()]
        return origin + self.counts @ (self.means - origin) / self.n_rows

    @property
    def centred_means(self) -> FloatArray:
        """The group means less the mean, as rows M that are weighted so that Sb = M'M."""
        return np.sqrt(self.counts)[:, None] * (self.means - self.mean) / self.unit

    def pooled(self) -> "Moments":
        """The statistics of all rows as one group."""
        scatter = self.scatter + self.centred_means.T @ self.centred_means
        return Moments(np.array([self.n_rows]), self.mean[None], scatter, self.unit)

    def merge(self, other: "Moments") -> "Moments":
        """The statistics of both sets of rows, by the update of Chan, Golub and LeVeque."""
        counts = self.counts + other.counts
        means = np.where(self.counts[:, None] > 0, self.means, other.means)
        shifts = (other.means - means) * (other.counts[:, None] > 0)
        share = other.counts / np.maximum(counts, 1)
        means = means + share[:, None] * shifts

        # A part with no spread has an arbitrary unit, which must not set the scale.
        parts = [part for part in (self, other) if part.scatter.trace() > 0]
        spread = max(np.abs(shifts).max(), np.ptp(means[counts > 0], axis=0).max())
        unit = power_of_two(max([spread, *(part.unit for part in parts)]))
        correction = np.sqrt(self.counts * share)[:, None] * (shifts / unit)
        scatter = sum(
            (part.scatter * (part.unit / unit) ** 2 for part in parts), correction.T @ correction
        )
        return Moments(counts, means, scatter, unit)


def require_scatter_memory(n_columns: int) -> None:
    require_memory(
        _MATRICES_AT_PEAK * 8 * n_columns**2,
        f"The scatter matrix of {n_columns:,} features",
        "Reduce them first with PCA and a small n_components.",
    )


def product_type(rows: Rows) -> np.dtype[Any]:
    """The type in which to square the rows, where float32 is accurate enough."""
    work = rows.shape[0] * rows.shape[1] * min(rows.shape)
    return np.dtype(rows.dtype if work > _SMALL_PRODUCT else np.float64)


def scatter_cost(rows: sp.csr_array) -> float:
    """The time to form the scatter of sparse rows, in products of two stored entries."""
    return min(_stored_pairs(rows), rows.shape[0] * rows.shape[1] ** 2 / 2 / _BLAS_ADVANTAGE)


def _stored_pairs(rows: sp.csr_array) -> float:
    return float(np.square(np.diff(rows.indptr), dtype=np.float64).sum() / 2)


def _sparse_scatter(
    rows: sp.csr_array, counts: IndexArray, means: FloatArray, unit: float
) -> FloatArray:
    origin = np.where(full_columns(rows), means[counts.argmax()], 0)
    weighted_means = np.sqrt(counts)[:, None] * (means - origin) / unit
    half = weighted_means.T @ (weighted_means / -2)
    _native.kernels.add_half_scatter(*_native.sparse_parts(rows), origin, 1 / unit, half)
    return half + half.T
