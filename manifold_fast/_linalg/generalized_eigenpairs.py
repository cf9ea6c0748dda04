"""Generalised eigenproblems between scatter matrices, which may be singular."""

import numpy as np

from manifold_fast._linalg.cholesky import Cholesky
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._linalg.symmetric import is_semidefinite
from manifold_fast._types import FloatArray


def least_ratio_directions(
    cost: FloatArray, constraint: FloatArray, count: int, *, definite: bool = True
) -> FloatArray:
    """The directions a of least a'(cost)a / a'(constraint)a, in order and of no set length.

    Where the cost is positive semi-definite, the problem is solved against the sum of the two
    matrices. That has the same directions, and lets either matrix be singular.
    """
    weight = _typical_ratio(constraint.diagonal(), cost.diagonal()) if definite else 0
    factor = Cholesky.of(constraint + weight * cost)
    return factor.unwhiten(dense_eigenpairs(-factor.whiten_form(cost), count)[1])


def extreme_directions(
    cost: FloatArray, constraint: FloatArray, count: int, maximize: bool
) -> FloatArray:
    """The generalised eigenvectors of least or greatest ratio, for a possibly indefinite cost."""
    cost = -cost if maximize else cost
    return least_ratio_directions(cost, constraint, count, definite=is_semidefinite(cost))


def _typical_ratio(numerators: FloatArray, denominators: FloatArray) -> float:
    """The median ratio of the features' variances, which no one feature's unit can sway."""
    both = (numerators > 0) & (denominators > 0)
    if both.any():
        return float(np.median(numerators[both] / denominators[both]))
    return float(numerators.sum() / (denominators.sum() or np.inf))
