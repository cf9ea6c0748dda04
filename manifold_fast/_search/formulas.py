"""umap-learn's rarer metrics, as formulas for all pairs of two sets of dense float64 rows."""

from collections.abc import Callable

import numpy as np
from scipy.special import betaln, rel_entr

from manifold_fast._types import FloatArray

# Added to each share, so that a zero has a logarithm.
_SMOOTHING = 1e-11
# From a row without counts to any other, as in umap-learn.
_FROM_NO_COUNTS = 1e8


def _distances(left: FloatArray, right: FloatArray, name: str) -> FloatArray:
    from scipy.spatial.distance import cdist  # Slow to import, and seldom needed.

    return cdist(left, right, name)


def _squared_distances(left: FloatArray, right: FloatArray) -> FloatArray:
    return _distances(left, right, "sqeuclidean")


def _counts(rows: FloatArray) -> FloatArray:
    if (rows < 0).any():
        raise ValueError("This metric compares counts or shares, but X has negative values.")
    return rows


def _shares(rows: FloatArray) -> FloatArray:
    smoothed = _counts(rows) + _SMOOTHING
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def _directions(rows: FloatArray) -> FloatArray:
    """Rows of length 1. A last column makes a row of zeros perpendicular to all others."""
    extended = np.c_[rows, ~rows.any(axis=1)]
    return extended / np.linalg.norm(extended, axis=1, keepdims=True)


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
    p, q = _shares(left), _shares(right)
    logs = np.log(q)
    return np.array([((one - q) * (np.log(one) - logs)).sum(axis=1) / 2 for one in p])


def _jensen_shannon(left: FloatArray, right: FloatArray) -> FloatArray:
    q = _shares(right)
    sums = [(rel_entr(p, m := (p + q) / 2) + rel_entr(q, m)).sum(axis=1) for p in _shares(left)]
    return np.maximum(sums, 0) / 2


def _wasserstein_1d(left: FloatArray, right: FloatArray) -> FloatArray:
    return _distances(_shares(left).cumsum(axis=1), _shares(right).cumsum(axis=1), "cityblock")


def _circular_kantorovich(left: FloatArray, right: FloatArray) -> FloatArray:
    others = _shares(right).cumsum(axis=1)
    gaps = (others - one for one in _shares(left).cumsum(axis=1))
    return np.array([np.abs(gap - np.median(gap, axis=1)[:, None]).sum(axis=1) for gap in gaps])


def _ll_dirichlet(left: FloatArray, right: FloatArray) -> FloatArray:
    """How much less likely each row's counts are under the other's Dirichlet than under its own."""

    def log_likelihoods(first: FloatArray, second: FloatArray) -> FloatArray:
        terms = np.where(first * second > 0, betaln(first, second), 0)
        return terms.sum(axis=-1) - betaln(first.sum(axis=-1), second.sum(axis=-1))

    with np.errstate(all="ignore"):  # Rows without counts are set below.
        crossed = np.array([log_likelihoods(one, right) for one in _counts(left)])
        squares = (crossed - log_likelihoods(right, _counts(right))) / right.sum(axis=1)
        squares += (crossed - log_likelihoods(left, left)[:, None]) / left.sum(axis=1)[:, None]
    is_counted = np.outer(left.any(axis=1), right.any(axis=1))
    distances = np.where(is_counted, np.sqrt(np.maximum(squares, 0)), _FROM_NO_COUNTS)
    return distances * (_squared_distances(left, right) > 0)


def _true_angular(left: FloatArray, right: FloatArray) -> FloatArray:
    chords = np.sqrt(_squared_distances(_directions(left), _directions(right)))
    return 2 * np.arcsin(np.minimum(chords / 2, 1)) / np.pi


def _spearmanr(left: FloatArray, right: FloatArray) -> FloatArray:
    from scipy.stats import rankdata  # Slow to import, and seldom needed.

    ranks = (rankdata(rows, axis=1) - (rows.shape[1] + 1) / 2 for rows in (left, right))
    return _squared_distances(*map(_directions, ranks)) / 2


def _kulsinski(left: FloatArray, right: FloatArray) -> FloatArray:
    first, second = 1.0 * (left != 0), 1.0 * (right != 0)
    unequal = _squared_distances(first, second)
    return (unequal > 0) * (1 - first @ second.T / (unequal + left.shape[1]))


FORMULAS: dict[str, Callable[[FloatArray, FloatArray], FloatArray]] = {
    "circular_kantorovich": _circular_kantorovich,
    "jensen_shannon": _jensen_shannon,
    "kulsinski": _kulsinski,
    "ll_dirichlet": _ll_dirichlet,
    "poincare": _poincare,
    "softmax_hellinger": _softmax_hellinger,
    "spearmanr": _spearmanr,
    "symmetric_kl": _symmetric_kl,
    "true_angular": _true_angular,
    "wasserstein_1d": _wasserstein_1d,
}
