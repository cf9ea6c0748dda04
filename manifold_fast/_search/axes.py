"""Chooses the axes along which wide rows are filtered.

Distances along orthonormal axes never exceed the true ones, so any axes give right answers. Good
ones rule out nearly every row at a small part of the cost of its full distance.
"""

import numpy as np
import scipy.linalg

from manifold_fast._threads import limit_blas
from manifold_fast._types import FloatArray

SAMPLE_ROWS = 1024
# Below these sizes, finding the axes costs more than it can save.
_LEAST_ROWS = 8000
_LEAST_COLUMNS = 128
_MOST_AXES = 256
_AXES_STEP = 32
_N_PROBES = 64
# What a column costs in a full distance, in units of its cost in the filter over the rows that the
# cells let through.
_FULL_DISTANCE_COST = 30


def is_worth_projecting(n_rows: int, n_columns: int) -> bool:
    return n_rows >= _LEAST_ROWS and n_columns >= _LEAST_COLUMNS


def filter_axes(sample: FloatArray) -> FloatArray:
    """From centred rows, the axes that make the search cheapest. There may be none."""
    sample = _without_outliers(sample)
    is_probe = np.arange(len(sample)) % (len(sample) // _N_PROBES) == 0
    probes, rest = sample[is_probe], sample[~is_probe]
    with limit_blas():
        axes = _leading_axes(rest, min(_MOST_AXES, sample.shape[1] // 2))
        return np.ascontiguousarray(axes[: _cheapest_width(probes, rest, axes)])


def _without_outliers(sample: FloatArray) -> FloatArray:
    """Shorten the rows that stand out, and bring all to single precision."""
    sizes = np.abs(sample).max(axis=1, keepdims=True)
    typical = max(np.median(sizes), np.finfo(np.float64).tiny)
    return (sample / np.maximum(sizes, 4 * typical)).astype(np.float32)


def _leading_axes(sample: FloatArray, count: int) -> FloatArray:
    """Near the principal axes, by a step of subspace iteration from some of the rows."""
    start = sample[:: len(sample) // count][:count]
    scores = scipy.linalg.qr(sample @ start.T, mode="economic", check_finite=False)[0]
    spanning = (scores.T @ sample).astype(np.float64)
    variances, rotation = np.linalg.eigh(spanning @ spanning.T)
    # Weaker axes would not come out orthogonal to single precision.
    kept = np.flatnonzero(variances > 1e-8 * variances[-1])[::-1]
    return ((rotation[:, kept] / np.sqrt(variances[kept])).T @ spanning).astype(np.float32)


def _cheapest_width(probes: FloatArray, rest: FloatArray, axes: FloatArray) -> int:
    """Weigh the filter's cost against the rows that it cannot tell from a probe's nearest."""
    n_columns = probes.shape[1]
    nearest = _squared_distances(probes, rest).min(axis=1, keepdims=True)
    probes, rest = probes @ axes.T, rest @ axes.T
    costs = {0: n_columns * (1 + _FULL_DISTANCE_COST / len(rest))}
    bounds = np.zeros((len(probes), len(rest)), np.float32)
    for start in range(0, len(axes), _AXES_STEP):
        end = min(start + _AXES_STEP, len(axes))
        bounds += _squared_distances(probes[:, start:end], rest[:, start:end])
        costs[end] = end + n_columns * _FULL_DISTANCE_COST * float(np.mean(bounds <= nearest))
    return min(costs, key=costs.__getitem__)


def _squared_distances(left: FloatArray, right: FloatArray) -> FloatArray:
    return np.vecdot(left, left)[:, None] + np.vecdot(right, right) - 2 * left @ right.T
