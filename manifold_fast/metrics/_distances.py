"""Measures of all distances, which judge global structure."""

from typing import Annotated, Any

import numpy as np

from manifold_fast import _native
from manifold_fast._input.centring import power_of_two
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import public_function
from manifold_fast._types import Count, Data, FloatArray, MetricName, Range, Seed
from manifold_fast.metrics._pairing import pair, summary

_ORDINARY_UNIT = 1e50
# Pairs are numbered in 32 bits. Each needs two distances, two ranks and room for the sort.
_MOST_PAIRED_ROWS, _PAIR_BYTES = 2**16, 96


@public_function
def stress(
    X: Data,
    Y: Data,
    *,
    rescale: bool = True,
    metric: MetricName = "euclidean",
    per_point: bool = False,
    sample_size: Count | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Any:
    """Kruskal's Stress-1, sqrt(Σ(d - δ)² / Σd²), for map distances d and data distances δ.

    It is 0 for a perfect map. With ``rescale`` the map first gets the scale that fits best, as
    most methods have none of their own. The overall value is the root mean square of the rows'.
    `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> print(mf.metrics.stress(line, folded).round(2))
    0.84
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    sums = np.empty((len(data.points), 3))
    for part in data.parts():
        before, after = data.distances(part), embedding.distances(part)
        if part.start == 0:
            data_unit, map_unit = _unit_for_squares(before[0]), _unit_for_squares(after[0])
        if not data_unit == map_unit == 1:
            before, after = before / data_unit, after / map_unit
        _native.kernels.fit_distance_scales(before, after, sums[part])
    found, own_scales, least_errors = sums.T
    scale = map_unit / data_unit
    if rescale and found.any():
        scale = np.average(own_scales, weights=found)
    squared_errors = least_errors + found * (scale - own_scales) ** 2
    if not (size := scale**2 * found.mean()):  # A map of one point is right only for equal rows.
        return summary(np.where(squared_errors > 0, np.inf, 0), per_point)
    return np.sqrt(squared_errors / size if per_point else squared_errors.mean() / size)


def _unit_for_squares(distances: FloatArray) -> float:
    """A unit in which squares stay in range. It is 1 for ordinary distances, to spare a pass."""
    unit = power_of_two(float(distances.max()))
    return 1.0 if 1 / _ORDINARY_UNIT < unit < _ORDINARY_UNIT else unit


@public_function
def distance_rank_correlation(
    X: Data,
    Y: Data,
    *,
    metric: MetricName = "euclidean",
    per_point: bool = False,
    sample_size: Count | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Any:
    """Spearman's correlation between a row's distances in the data and on the map, averaged.

    Ranking within rows keeps the memory linear. Tied distances share their mean rank, and a
    row whose distances are all equal scores 0.
    `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> round(mf.metrics.distance_rank_correlation(line, folded), 2)
    0.44
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    correlations = np.empty(len(data.points))
    for part in data.parts():
        blocks = data.distances(part), embedding.distances(part)
        _native.kernels.correlate_ranks(*blocks, data.points[part], correlations[part])
    return summary(correlations, per_point)


@public_function
def global_correlation(
    X: Data,
    Y: Data,
    *,
    metric: MetricName = "euclidean",
    sample_size: Annotated[int, Range(3, _MOST_PAIRED_ROWS)] = 1000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> float:
    """Spearman's correlation of the distances in the data and on the map, over pairs of rows.

    It takes all pairs of ``sample_size`` random rows, so its time and memory are quadratic in that
    number alone. Unlike `distance_rank_correlation`, it also compares one row's distances with
    another's. Tied distances share their mean rank, and if all are equal the result is 0.
    `manifold_fast.metrics` describes the other keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> round(mf.metrics.global_correlation(line, folded), 2)
    0.32
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    n = len(data.points)
    require_memory(
        _PAIR_BYTES * n**2 // 2, f"Ranking the pairs of {n:,} rows", "Lower sample_size."
    )
    # The kernel ranks one row of distances, and skips the entry of its own point: here the first.
    is_ranked = ~np.tri(n, dtype=bool)
    is_ranked[0, 0] = True
    before, after = (side.judged_distances()[is_ranked][None] for side in (data, embedding))
    correlation = np.empty(1)
    _native.kernels.correlate_ranks(before, after, np.zeros(1, np.int32), correlation)
    return float(correlation[0])
