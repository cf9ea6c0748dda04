"""Measures of neighbourhood preservation."""

from typing import Any

import numpy as np

from manifold_fast._graph.overlap import shared_neighbors
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._types import Count, Data, FloatArray, MetricName, Seed
from manifold_fast.metrics._pairing import Side, pair, summary


@public_function
def trustworthiness(
    X: Data,
    X_embedded: Data,
    *,
    n_neighbors: Count = 5,
    metric: MetricName = "euclidean",
    per_point: bool = False,
    sample_size: Count | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Any:
    """How far the neighbours on the map are neighbours in the data, from 0 to 1.

    Each of a row's ``n_neighbors`` nearest on the map costs by how much its rank in the data
    exceeds that number (Venna and Kaski, 2001). A random map scores about 0.5.
    `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> round(mf.trustworthiness(line, folded, n_neighbors=1), 3)
    0.8
    """
    data, embedding = pair(X, X_embedded, metric, sample_size, random_state)
    return summary(_rank_score(embedding, data, n_neighbors), per_point)


@public_function
def continuity(
    X: Data,
    Y: Data,
    *,
    n_neighbors: Count = 5,
    metric: MetricName = "euclidean",
    per_point: bool = False,
    sample_size: Count | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Any:
    """How far the neighbours in the data stay neighbours on the map, from 0 to 1.

    It is `trustworthiness` with the two spaces swapped, so it falls where a map tears.
    `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> round(mf.metrics.continuity(line, folded, n_neighbors=1), 3)
    0.8
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    return summary(_rank_score(data, embedding, n_neighbors), per_point)


@public_function
def neighbor_recall(
    X: Data,
    Y: Data,
    *,
    n_neighbors: Count = 10,
    metric: MetricName = "euclidean",
    per_point: bool = False,
    sample_size: Count | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Any:
    """The share of each row's ``n_neighbors`` nearest that the map keeps.

    It costs two exact neighbour searches.
    `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> mf.metrics.neighbor_recall(line, folded, n_neighbors=1)
    0.8
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    check_count("n_neighbors", n_neighbors, data.n_rows - 1, f"n_samples={data.n_rows}")
    kept = shared_neighbors(data.neighbors(n_neighbors), embedding.neighbors(n_neighbors))
    return summary(kept, per_point)


def _rank_score(listing: Side, ranking: Side, k: int) -> FloatArray:
    """Each row's score, from the ranks in one space of its k nearest in the other."""
    n = listing.n_rows
    if k >= n / 2:
        raise ValueError(f"n_neighbors ({k}) should be less than n_samples / 2 ({n / 2}).")
    targets = listing.neighbors(k)
    n_nearer, n_tied = ranking.count_ahead(targets)
    # A target's rank is equally likely to be any that its ties span. This is the mean excess.
    low, high = np.maximum(n_nearer - k, 0.0), np.maximum(n_nearer + n_tied + 1 - k, 0.0)
    excess = (high * (high + 1) - low * (low + 1)) / (2 * (n_tied + 1))
    if ((n_nearer < k) & (excess > 0)).any():  # A tie spans rank k, and a perfect map must score 1.
        offsets = n * np.arange(len(targets))[:, None]
        excess[np.isin(offsets + targets, offsets + ranking.neighbors(k))] = 0
    return 1 - 2 * excess.sum(axis=1) / (k * (2 * n - 3 * k - 1))
