"""Neighbour search as an estimator."""

from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
import scipy.sparse as sp

from manifold_fast._linalg.blocks import row_blocks
from manifold_fast._search.graph import entry_rows
from manifold_fast._search.search import NeighborSearch
from manifold_fast._threads import use_threads
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    IndexArray,
    MetricName,
    NDArray,
    Range,
    Rows,
    Verbosity,
)
from manifold_fast.neighbors._estimator import (
    Algorithm,
    Mode,
    NeighborEstimator,
    Power,
    check_mode,
    graph_output,
)

# Enough queries to pay for a call, and few enough for their radii to be alike.
_RADIUS_BLOCK = 256


class NearestNeighbors(NeighborEstimator):
    """Find the nearest training rows, or all that lie within a radius.

    Parameters
    ----------
    n_neighbors : int, default=5
        The default number of neighbours for `kneighbors`.
    radius : float, default=1.0
        The default radius for `radius_neighbors`.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> search = mf.NearestNeighbors(n_neighbors=2).fit([[0.0], [1.0], [3.0]])
    >>> search.kneighbors([[2.5]])
    (array([[0.5, 1.5]]), array([[2, 1]]))
    """

    def __init__(
        self,
        *,
        n_neighbors: Count | None = 5,
        radius: Annotated[float, Range(0)] | None = 1.0,
        algorithm: Algorithm = "auto",
        leaf_size: Count = 30,
        metric: MetricName = "minkowski",
        p: Power = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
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

    def radius_neighbors(
        self,
        X: Data = None,
        radius: float | FloatArray | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> tuple[NDArray[Any], NDArray[Any]] | NDArray[Any]:
        """Return the distances and indices of the training rows within the radius, or on it.

        Each is an array of arrays, one for each query. With ``X=None`` the queries are the training
        rows, each without itself. ``sort_results`` orders them by distance rather than by index.
        ``radius`` is one number, or one for each query. The search is always exact.
        """
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True.")
        found = self._within(X, radius, sort_results)
        indices = _split(found.indices.astype(np.intp), found.indptr)
        return (_split(found.data, found.indptr), indices) if return_distance else indices

    def radius_neighbors_graph(
        self,
        X: Data = None,
        radius: float | FloatArray | None = None,
        mode: Mode = "connectivity",
        sort_results: bool = False,
    ) -> sp.csr_matrix:
        """Return the result of `radius_neighbors` as a sparse matrix, of ones or of distances."""
        check_mode(mode)
        return graph_output(self._within(X, radius, sort_results), mode)

    def _within(self, X: Data, radius: Data, by_distance: bool) -> sp.csr_array:
        self._check_fitted()
        radius = self.radius if radius is None else radius
        radii = np.asarray(radius, np.float64)
        if not (radii >= 0).all():
            raise ValueError(f"radius must be at least 0; got {radius!r}.")
        with use_threads(self.n_jobs):
            queries = None if X is None else self._check_rows(X, reset=False)
            if radii.size == 1:
                return self._search.within(queries, radii.item(), by_distance)
            return _within_each(self._search, queries, radii, by_distance)


def _within_each(
    search: NeighborSearch, queries: Rows | None, radii: FloatArray, by_distance: bool
) -> sp.csr_array:
    """Queries of like radius are searched together at the largest, and then cut to their own."""
    rows = search.rows if queries is None else queries
    n_queries = rows.shape[0]
    if radii.shape != (n_queries,):
        raise ValueError(
            f"radius must be one number, or one for each of {n_queries} queries; got the shape "
            f"{radii.shape}."
        )
    order, parts = np.argsort(radii), []
    for block in row_blocks(n_queries, _RADIUS_BLOCK):
        chosen = order[block]
        found = search.within(rows[chosen], radii[chosen[-1]], by_distance)
        owners = chosen[entry_rows(found)]
        kept = found.data <= radii[owners].astype(found.dtype)
        if queries is None:
            kept &= found.indices != owners
        offsets = np.r_[0, np.cumsum(kept)][found.indptr]
        parts.append(sp.csr_array((found.data[kept], found.indices[kept], offsets), found.shape))
    return sp.vstack(parts, format="csr")[np.argsort(order)]


def _split(values: NDArray[Any], offsets: IndexArray) -> NDArray[Any]:
    parts = (values[start:end] for start, end in pairwise(offsets.tolist()))
    return np.fromiter(parts, object, len(offsets) - 1)
