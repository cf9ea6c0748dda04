"""The neighbour graph as a step of a pipeline."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from manifold_fast._search.graph import sparse_rows
from manifold_fast._threads import use_threads
from manifold_fast._types import Count, Data, MetricName, Verbosity
from manifold_fast.neighbors._estimator import (
    Algorithm,
    Mode,
    NeighborEstimator,
    Power,
    graph_output,
)


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NeighborEstimator):
    """Turn rows into a sparse graph of their nearest training rows.

    The rows of the graph have equal length and are ordered by distance. In `fit_transform` each
    begins with the row itself, as ``scanpy.pp.neighbors(adata, transformer=...)`` needs.

    Parameters
    ----------
    mode : {"distance", "connectivity"}, default="distance"
        Whether the graph holds distances or ones.
    n_neighbors : int, default=5
        The number of neighbours. A training row counts as its own, so "distance" adds one more.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> graph = mf.KNeighborsTransformer(n_neighbors=1).fit_transform([[0.0], [1.0], [3.0]])
    >>> graph.indices, graph.data
    (array([0, 1, 1, 0, 2, 1], dtype=int32), array([0., 1., 0., 1., 0., 2.]))
    """

    def __init__(
        self,
        *,
        mode: Mode = "distance",
        n_neighbors: Count = 5,
        algorithm: Algorithm = "auto",
        leaf_size: Count = 30,
        metric: MetricName = "minkowski",
        p: Power = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: Data = None) -> Self:
        """Keep a copy of the rows of ``X``. ``y`` is not read."""
        with self._fitting(X) as rows:
            self._fit_search(rows)
        return self

    def transform(self, X: Data) -> sp.csr_matrix:
        """Return the graph from the rows of ``X`` to the training rows."""
        return self.kneighbors_graph(X, self._row_length(), self.mode)

    def fit_transform(self, X: Data, y: Data = None) -> sp.csr_matrix:
        """Fit, and return the graph of the training rows. Each precedes even its own duplicates."""
        n_rows = self.fit(X).n_samples_fit_
        self._check_neighbor_count(self._row_length(), skip_self=False)
        with use_threads(self.n_jobs):
            others = self._search.graph(self._row_length() - 1)
        indices = np.column_stack([np.arange(n_rows, dtype=np.int32), others.indices])
        distances = np.column_stack([np.zeros(n_rows, others.distances.dtype), others.distances])
        return graph_output(sparse_rows(indices, distances, n_rows), self.mode)

    def _row_length(self) -> int:
        return self.n_neighbors + (self.mode == "distance")

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
