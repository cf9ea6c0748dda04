"""umap-learn's rarer metrics, as formulas for all pairs of two sets of dense float64 rows."""

from collections.abc import Callable

import numpy as np

from manifold_fast._types import FloatArray

# Added to each share, so that a zero has a logarithm.
_SMOOTHING = 1e-11


def _squared_distances(left: FloatArray, right: FloatArray) -> FloatArray:
    from scipy.spatial.distance import cdist  # Slow to import, and seldom needed.

    return cdist(left, right, "sqeuclidean")


def _poincare(left: FloatArray, right: FloatArray) -> FloatArray:
    first, second = (1 - np.square(rows).sum(axis=1) for rows in (left, right))
    if (first <= 0).any() or (second <= 0).any():
        raise ValueError("The poincare metric needs rows inside the unit ball. Scale them down.")
    return 2 * np.arcsinh(np.sqrt(_squared_distances(left, right) / np.outer(first, second)))


def _softmax_hellinger(left: FloatArray, right: FloatArray) -> FloatArray:
    halves = (np.exp((rows - rows.max(axis=1, keepdims=True)) / 2) for rows in (left, right))
    roots = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in halves)
    return np.sqrt(_squared_distances(*roots) / 2)


def _symmetric_kl(left: FloatArray, right: FloatArray) -> FloatArray:
    if (left < 0).any() or (right < 0).any():
        raise ValueError("The symmetric_kl metric compares shares, but X has negative values.")
    p, q = ((x + _SMOOTHING) / (x + _SMOOTHING).sum(axis=1, keepdims=True) for x in (left, right))
    logs = np.log(q)
    return np.array([((one - q) * (np.log(one) - logs)).sum(axis=1) / 2 for one in p])


def _kulsinski(left: FloatArray, right: FloatArray) -> FloatArray:
    first, second = 1.0 * (left != 0), 1.0 * (right != 0)
    unequal = _squared_distances(first, second)
    return (unequal > 0) * (1 - first @ second.T / (unequal + left.shape[1]))


FORMULAS: dict[str, Callable[[FloatArray, FloatArray], FloatArray]] = {
    "kulsinski": _kulsinski,
    "poincare": _poincare,
    "softmax_hellinger": _softmax_hellinger,
    "symmetric_kl": _symmetric_kl,
}
