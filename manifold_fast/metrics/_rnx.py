"""The R_NX curve of the co-ranking matrix (Lee, Peluffo-Ordóñez and Verleysen, 2015)."""

from typing import Any

import numpy as np

from manifold_fast import _native
from manifold_fast._input.parameters import public_function
from manifold_fast._types import Count, Data, FloatArray, MetricName, Seed
from manifold_fast.metrics._pairing import Side, pair, summary


@public_function
def rnx_curve(
    X: Data,
    Y: Data,
    *,
    metric: MetricName = "euclidean",
    sample_size: Count | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> FloatArray:
    """R_NX(k) for k from 1 to n_samples - 2: recall, rescaled so that a random map scores 0.

    Its left end judges local structure, and its right end global structure.
    `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> mf.metrics.rnx_curve(line, folded).round(2).tolist()
    [0.73, 0.4, 0.2]
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    return curve_and_areas(data, embedding)[0]


@public_function
def rnx_area(
    X: Data,
    Y: Data,
    *,
    metric: MetricName = "euclidean",
    per_point: bool = False,
    sample_size: Count | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Any:
    """The area under `rnx_curve` on a logarithmic axis of k: 1 at best, and 0 by chance.

    It is one figure for all scales, which favours the small ones.
    `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> round(mf.metrics.rnx_area(line, folded), 2)
    0.55
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    return summary(curve_and_areas(data, embedding)[1], per_point)


def curve_and_areas(data: Side, embedding: Side) -> tuple[FloatArray, FloatArray]:
    """The R_NX curve, and the area under each judged row's own curve."""
    n, n_judged = data.n_rows, len(data.points)
    k = np.arange(1, n - 1, dtype=np.float64)
    # R_NX(k) = slope * (neighbours kept among k) - chance, and a pair whose worse rank is r is kept
    # at every k from r on. So a row's area is a sum of one weight for each pair.
    slope, chance, share = (n - 1) / (k * (n - 1 - k)), k / (n - 1 - k), 1 / k / (1 / k).sum()
    weights = np.r_[0, np.cumsum((slope * share)[::-1])[::-1], 0]
    counts, sums = np.zeros(n, np.int64), np.empty(n_judged)
    keys = np.argsort([data.tie_order, embedding.tie_order], axis=1).astype(np.int32)
    for part in data.parts():
        blocks = data.distances(part), embedding.distances(part)
        _native.kernels.count_worse_ranks(
            *blocks, data.points[part], keys, weights, counts, sums[part]
        )
    return slope * np.cumsum(counts[1:-1]) / n_judged - chance, sums - chance @ share
