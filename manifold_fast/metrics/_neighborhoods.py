"""Measures of neighbourhood preservation."""

from dataclasses import replace
from typing import Any

import numpy as np

from manifold_fast._graph.overlap import shared_neighbors
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._types import Count, Data, FloatArray, IndexArray, MetricName, Seed
from manifold_fast.metrics._pairing import Side, pair, summary

# The nearest of this many equal parts of the rows counts as near on the map.
_NEAR_PARTS = 20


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


@public_function
def tearing(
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
    """The share of each row's ``n_neighbors`` nearest that the map puts far away. 0 is best.

    A neighbour is far if its rank on the map exceeds a twentieth of the number of rows, and
    ``n_neighbors``. This sees false gaps, to which `neighbor_recall` is nearly blind. A random map
    scores about 0.95. `manifold_fast.metrics` describes the keywords.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> mf.metrics.tearing(line, folded, n_neighbors=1)
    0.2
    """
    data, embedding = pair(X, Y, metric, sample_size, random_state)
    return summary(torn_edges(data, embedding, n_neighbors)[1].mean(axis=1), per_point)


def torn_edges(data: Side, embedding: Side, k: int) -> tuple[IndexArray, FloatArray]:
    """Each judged row's k nearest in the data, and how far each is torn: 0 or 1, but for ties."""
    check_count("n_neighbors", k, data.n_rows - 1, f"n_samples={data.n_rows}")
    targets, limit = data.neighbors(k), max(data.n_rows // _NEAR_PARTS, k)
    low, high, n_ranks = _excess_ranks(targets, embedding, limit)
    return targets, (high - low) / n_ranks


def _rank_score(listing: Side, ranking: Side, k: int) -> FloatArray:
    """Each row's score, from the ranks in one space of its k nearest in the other."""
    n = listing.n_rows
    if k >= n / 2:
        raise ValueError(f"n_neighbors ({k}) should be less than n_samples / 2 ({n / 2}).")
    low, high, n_ranks = _excess_ranks(listing.neighbors(k), ranking, k)
    mean_excess = (high * (high + 1) - low * (low + 1)) / (2 * n_ranks)
    return 1 - 2 * mean_excess.sum(axis=1) / (k * (2 * n - 3 * k - 1))


def _excess_ranks(
    targets: IndexArray, ranking: Side, limit: int
) -> tuple[FloatArray, FloatArray, IndexArray]:
    """By how much the ranks in one space of each row's k nearest in the other exceed ``limit``.

    A neighbour's rank is equally likely to be any of the ``n_ranks`` that its ties span. Those
    beyond the limit exceed it by ``low + 1`` up to ``high``. Returns ``low, high, n_ranks``.
    """
    k = targets.shape[1]
    n_nearer, n_tied = ranking.count_ahead(targets)
    low, high = np.maximum(n_nearer - limit, 0.0), np.maximum(n_nearer + n_tied + 1 - limit, 0.0)
    # In these rows a tie spans rank k, and a perfect map has no excess.
    if len(tied := np.flatnonzero(((n_nearer < k) & (high > 0)).any(axis=1))):
        offsets = ranking.n_rows * tied[:, None]
        nearest = replace(ranking, points=ranking.points[tied]).neighbors(k)
        high[tied] *= ~np.isin(offsets + targets[tied], offsets + nearest)
    return low, high, n_tied + 1
