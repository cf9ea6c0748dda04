"""Generalised eigenproblems between scatter matrices, which may be singular."""

from manifold_fast._linalg.cholesky import Cholesky
from manifold_fast._linalg.eigenpairs import dense_eigenpairs
from manifold_fast._types import FloatArray


def least_ratio_directions(
    cost: FloatArray, constraint: FloatArray, count: int, *, definite: bool = True
) -> FloatArray:
    """The directions a of least a'(cost)a / a'(constraint)a, in order and of no set length.

    Where the cost is positive semi-definite, the problem is solved against the sum of the two
    matrices. That has the same directions, and lets either matrix be singular.
    """
    weight = constraint.trace() / cost.trace() if definite and cost.trace() > 0 else 0
    factor = Cholesky.of(constraint + weight * cost)
    return factor.unwhiten(top_directions(-factor.whiten_form(cost), count))


def top_directions(matrix: FloatArray, count: int) -> FloatArray:
    """The top eigenvectors: ``count`` of them, or as many as there are."""
    return dense_eigenpairs(matrix, count)[1]
