"""What the kNN estimators share: the search of their training rows."""

import warnings
from numbers import Integral
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn import get_config

from manifold_fast._input.estimator import Estimator
from manifold_fast._input.precomputed import check_distance_matrix
from manifold_fast._input.rows import private_copy
from manifold_fast._search.accuracy import requested_accuracy
from manifold_fast._search.graph import NeighborGraph, sparse_rows
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import check_metric
from manifold_fast._search.search import NeighborSearch
from manifold_fast._threads import use_threads
from manifold_fast._types import Data, FloatArray, IndexArray, MetricName, Range, Rows

Algorithm: TypeAlias = Literal["auto", "ball_tree", "kd_tree", "brute", "approximate"]
Mode: TypeAlias = Literal["distance", "connectivity"]
Power: TypeAlias = Annotated[float, Range(0, open_low=True)] | None

# The other formats drop stored zeros, or store zeros of their own.
_GRAPH_FORMATS = ("csr", "csc", "coo", "lil")


class NeighborEstimator(Estimator):
    """A search of the training rows, all of which it keeps, duplicates too.

    Parameters
    ----------
    algorithm : str
        "approximate" finds at least 99% of the true neighbours, and is faster on many rows.
        "auto", "ball_tree", "kd_tree" and "brute" all mean exact search by the fastest method.
    leaf_size : int
        Has no effect: it picks among scikit-learn's equivalent trees.
    metric : str or callable
        Any metric of `neighbor_graph`, a DistanceMetric, a function of two rows, or "precomputed".
    p : float
        The power of the Minkowski metric.

    Attributes
    ----------
    effective_metric_ : str or callable
        The metric under its plainest name: "euclidean" for Minkowski's with ``p=2``.
    effective_metric_params_ : dict
        Its arguments.
    n_samples_fit_ : int
        The number of training rows.
    """

    _reads_only_distances = _keeps_compact_rows = True

    n_neighbors: Any
    algorithm: Algorithm
    metric_params: dict[str, Any] | None
    p: Power

    effective_metric_: MetricName
    effective_metric_params_: dict[str, Any]
    _search: NeighborSearch

    @property
    def n_samples_fit_(self) -> int:
        """The number of training rows."""
        return self._search.rows.shape[0]

    def _check_rows(self, X: Data, *, reset: bool) -> Rows:
        metric = Metric(self.metric) if reset else self._search.metric
        if metric.is_precomputed and sp.issparse(X) and X.format not in _GRAPH_FORMATS:
            raise TypeError(
                f"The sparse format {X.format!r} is not supported due to its handling of explicit "
                "zeros, which are distances here. Build the graph as CSR, CSC, COO or LIL."
            )
        return super()._check_rows(X, reset=reset)

    def _fit_search(self, rows: Rows) -> None:
        if "p" in (self.metric_params or {}) and self.p is not None:
            message = "Parameter p is found in metric_params, which overrides the estimator's p."
            warnings.warn(message, SyntaxWarning, stacklevel=3)
        metric = Metric.of(self.metric, self.metric_params, self.p)
        self.effective_metric_ = metric.name
        self.effective_metric_params_ = dict(metric.parameters)
        metric = metric.fitted_to(rows)
        check_metric(metric, rows)
        checked = check_distance_matrix(rows, directed=True) if metric.is_precomputed else rows
        private = private_copy(rows) if checked is rows else checked
        self._search = NeighborSearch(
            private, metric, requested_accuracy(self.algorithm != "approximate")
        )

    def _neighbors(self, X: Data, n_neighbors: int | None = None) -> NeighborGraph:
        self._check_fitted()
        n_neighbors = self.n_neighbors if n_neighbors is None else n_neighbors
        if not isinstance(n_neighbors, Integral):
            raise TypeError(
                f"n_neighbors does not take {type(n_neighbors)} value, enter integer value"
            )
        if X is None:
            self._check_neighbor_count(int(n_neighbors), skip_self=True)
            with use_threads(self.n_jobs):
                return self._search.graph(int(n_neighbors))
        with self._applying(X) as rows:
            self._check_neighbor_count(int(n_neighbors), skip_self=False)
            return self._search.query(rows, int(n_neighbors))

    def _check_neighbor_count(self, n_neighbors: int, skip_self: bool) -> None:
        most = self.n_samples_fit_ - skip_self
        if n_neighbors <= 0:
            raise ValueError(f"Expected n_neighbors > 0. Got {n_neighbors}")
        if n_neighbors > most:
            raise ValueError(
                f"Expected n_neighbors {'<' if skip_self else '<='} n_samples_fit, but n_neighbors "
                f"= {n_neighbors}, n_samples_fit = {self.n_samples_fit_}, so that n_samples = "
                f"{self.n_samples_fit_} allows between 1 and {most}."
            )

    def kneighbors(
        self, X: Data = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[FloatArray, IndexArray] | IndexArray:
        """Return the distances and indices of the nearest training rows, or the indices alone.

        They are ordered by distance and then by index. With ``X=None`` the queries are the training
        rows, each without itself. ``n_neighbors`` defaults to the estimator's.
        """
        graph = self._neighbors(X, n_neighbors)
        indices = graph.indices.astype(np.intp)
        return (graph.distances, indices) if return_distance else indices

    def kneighbors_graph(
        self, X: Data = None, n_neighbors: int | None = None, mode: Mode = "connectivity"
    ) -> sp.csr_matrix:
        """Return the result of `kneighbors` as a sparse matrix, of ones or of distances."""
        check_mode(mode)
        graph = self._neighbors(X, n_neighbors)
        return graph_output(sparse_rows(graph.indices, graph.distances, self.n_samples_fit_), mode)


def check_mode(mode: str) -> None:
    if mode not in ("connectivity", "distance"):
        raise ValueError(
            f'Unsupported mode, must be one of "connectivity", or "distance" but got '
            f'"{mode}" instead'
        )


def graph_output(distances: sp.csr_array, mode: Mode) -> sp.csr_matrix:
    """Hand over a graph of our own, in the sparse interface that scikit-learn is set to."""
    if mode == "connectivity":
        distances.data[:] = 1
    wants_array = get_config().get("sparse_interface") == "sparray"
    return distances if wants_array else sp.csr_matrix(distances)
