"""Moments from float32 products, refined so that the scatter can be inverted.

Products in float32 leave noise of about 1e-7 in a correlation matrix, which matters only along the
few directions in which the rows hardly vary. A second, narrow pass measures those directly.
"""

from dataclasses import replace

import numpy as np

from manifold_fast._input.centring import centred
from manifold_fast._linalg.blocks import block_rows, map_blocks
from manifold_fast._linalg.cholesky import Cholesky
from manifold_fast._linalg.moments import Moments, product_type
from manifold_fast._types import FloatArray, IndexArray, Rows

# A feature is weak if the others explain all but this share of its variance.
_WEAK = 1e-2
# With a larger share of weak features, starting again in float64 is as quick.
_MOST_WEAK = 0.25
# Squares below this, in the unit of the largest feature, are lost to float32's range.
_LEAST_VARIANCE = 1e-24


def checked_moments(rows: Rows, groups: IndexArray, n_groups: int) -> Moments:
    """The moments by group, accurate along every direction."""
    if not isinstance(rows, np.ndarray) or product_type(rows) == np.float64:
        return Moments.of(rows, groups, n_groups)
    moments = Moments.of(rows, groups, n_groups, np.float32)
    squares = moments.scatter.diagonal()
    scales, varies = np.sqrt(np.where(squares > 0, squares, 1)), squares > 0
    weak, features = Cholesky.of(moments.scatter, _WEAK).null_basis()
    weak = np.linalg.qr(weak[:, varies[features]] * scales[:, None])[0]
    is_lost = (squares < _LEAST_VARIANCE * len(rows)) & (np.ptp(moments.means, axis=0) > 0)
    if is_lost.any() or weak.shape[1] > _MOST_WEAK * len(scales):
        return Moments.of(rows, groups, n_groups)
    if not weak.size:
        return moments
    # The least change that gives the correlation matrix the measured product with those directions.
    axes = weak / scales[:, None]
    error = (_scatter_times(rows, groups, moments, axes) - moments.scatter @ axes) / scales[:, None]
    change = (error - weak @ (weak.T @ error) / 2) @ weak.T
    change *= np.outer(scales * varies, scales * varies)
    return replace(moments, scatter=moments.scatter + change + change.T)


def _scatter_times(
    rows: FloatArray, groups: IndexArray, moments: Moments, axes: FloatArray
) -> FloatArray:
    narrow = axes.astype(np.float32)

    def product(block: slice) -> FloatArray:
        deviations = centred(rows[block], moments.means, moments.unit, np.float32, groups[block])
        return deviations.T @ (deviations @ narrow)

    return sum(map_blocks(product, len(rows), block_rows(rows.shape[1])), np.zeros(axes.shape))
