"""umap-learn's function for the lists that `UMAP` takes as ``precomputed_knn``."""

from typing import Any

import numpy as np

from manifold_fast._input.docstrings import plain_signature
from manifold_fast._search.search import neighbor_graph
from manifold_fast._types import Data, FloatArray, IndexArray, MetricName, Seed


@plain_signature
def nearest_neighbors(
    X: Data,
    n_neighbors: int,
    metric: MetricName = "euclidean",
    metric_kwds: dict[str, Any] | None = None,
    angular: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
    **tuning: Any,
) -> tuple[IndexArray, FloatArray, None]:
    """`neighbor_graph` in umap-learn's form, in which each row is its own first neighbour.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_samples, n_features)
    n_neighbors : int
        The length of a list, the row itself included.
    metric : str or callable, default="euclidean"
        As in `neighbor_graph`.
    metric_kwds : dict, optional
        The metric's parameters.
    n_jobs : int, optional
        The number of threads.
    angular, random_state, **tuning
        Tune umap-learn's search, and change nothing here.

    Returns
    -------
    indices, distances : arrays of shape (n_samples, n_neighbors)
    index : None
        `UMAP` needs no search index.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> mf.nearest_neighbors([[0.0], [1.0], [3.0]], 2)[0].tolist()
    [[0, 1], [1, 0], [2, 1]]
    """
    graph = neighbor_graph(
        X, n_neighbors - 1, metric=metric, metric_params=metric_kwds, n_jobs=n_jobs
    )
    own = np.arange(graph.n_samples, dtype=np.int32)
    return np.c_[own, graph.indices], np.pad(graph.distances, ((0, 0), (1, 0))), None
