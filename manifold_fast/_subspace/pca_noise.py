"""PCA's discarded variance, and the choice of its dimension by evidence (Minka, 2000)."""

import numpy as np
from scipy.special import gammaln

from manifold_fast._linalg.centred_rows import residual_squares
from manifold_fast._linalg.moments import product_type
from manifold_fast._linalg.principal_axes import PrincipalAxes
from manifold_fast._types import FloatArray, Rows

# A column's variance less its kept part is rounding below this share of it.
_LEAST_DIFFERENCE = {np.dtype(np.float32): 1e-5, np.dtype(np.float64): 1e-13}
# It has few digits below this share, and is then measured on the rows if they are at hand.
_FEW_DIGITS = {np.dtype(np.float32): 1e-4, np.dtype(np.float64): 1e-9}
# The share that rounding in float64 leaves outside a subspace that holds the rows.
_NULL_SHARE = 1e-26
# Minka's evidence takes logarithms, so a null component counts as this share of the least other.
_NULL_RATIO = 1e-15


def discarded_share(found: PrincipalAxes, count: int, rows: Rows | None) -> float:
    """The share of the variance that lies outside the first ``count`` axes.

    It is summed by column, so that the rounding of one in large units cannot swamp the others.
    """
    if not found.norm:
        return 0.0
    axes, totals = found.axes[:, :count], (found.column_norms / found.norm) ** 2
    left = totals - axes**2 @ (found.singular_values[:count] / found.norm) ** 2
    dtype = np.dtype(np.float64) if rows is None else product_type(rows)
    if isinstance(rows, np.ndarray) and left.sum() < _FEW_DIGITS[dtype]:
        left = (np.sqrt(residual_squares(rows, found.mean, axes, axis=0)) / found.norm) ** 2
        return float(left[left > _NULL_SHARE * totals].sum())
    return float(left[left > _LEAST_DIFFERENCE[dtype] * totals].sum())


def likeliest_dimension(shares: FloatArray, n_rows: int) -> int:
    """The rank with the greatest evidence, given each component's share of the variance."""
    size = len(shares)
    rank = np.arange(1, min(size, int(np.count_nonzero(shares)) + 1))
    if not len(rank):
        return min(size, 1)
    least = _NULL_RATIO * shares[shares > 0][-1]
    kept, n_left = shares[: len(rank)], size - rank
    noise = np.maximum(np.cumsum(shares[::-1])[::-1][rank] / n_left, least)
    halves = (n_left + 1) / 2
    prior = np.cumsum(gammaln(halves) - halves * np.log(np.pi)) - rank * np.log(2)
    likelihood = -n_rows / 2 * (np.cumsum(np.log(kept)) + n_left * np.log(noise))
    n_angles = size * rank - rank * (rank + 1) / 2

    # The curvature has a term for each kept component and each later one, kept or not.
    def log_gaps(larger: FloatArray, smaller: FloatArray) -> FloatArray:
        return np.log(np.maximum(larger - smaller, least**2))

    curvature = (
        np.cumsum(np.triu(log_gaps(kept[:, None], shares), 1).sum(axis=1))
        + np.cumsum(np.triu(log_gaps(1 / kept, 1 / kept[:, None]), 1).sum(axis=0))
        + n_left * np.triu(log_gaps(1 / noise, 1 / kept[:, None])).sum(axis=0)
        + n_angles * np.log(n_rows)
    )
    volume = (n_angles + rank) * np.log(2 * np.pi) - curvature - rank * np.log(n_rows)
    return int(rank[np.argmax(prior + likelihood + volume / 2)])
