"""Laplacian eigenmaps (Belkin and Niyogi, 2003)."""

from collections.abc import Callable
from math import isclose
from typing import Annotated, Any, Literal

import numpy as np
from sklearn.utils import Tags

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.barycentric import (
    BarycentricExtension,
    single_point_embedding,
)
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.fitted_map import FittedMap
from manifold_fast._graph.heat import heat_exponents, median_square
from manifold_fast._input.parameters import check_count, public_function
from manifold_fast._input.rows import check_rows
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._search.accuracy import NEARLY_EXACT, AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._spectral.affinities import (
    ON_NEIGHBORS,
    EigenSolver,
    checked_affinity,
    graph_metric,
    kernel_affinity,
    neighbor_affinities,
    tag_affinity,
    without_loops,
)
from manifold_fast._spectral.eigenmaps import graph_eigenvectors, spectrum_by_component
from manifold_fast._spectral.nystrom import AffinityMap, Eigenmap, NystromExtension
from manifold_fast._subspace.kernels import Kernel
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Seed,
    Shape,
    Verbosity,
)

# A tenth of the rows would be quadratic work, and more neighbours than this only blur the graph.
_MOST_DEFAULT_NEIGHBORS = 100
# The neighbours that place a new row where the affinity has none.
_PLACING_NEIGHBORS = 10


class SpectralEmbedding(NeighborEmbedder):
    """Laplacian eigenmaps: the smoothest functions on a graph of similarities.

    Parameters
    ----------
    affinity : str or callable, default="nearest_neighbors"
        "nearest_neighbors" gives each neighbour the weight 1, and "heat" gives it
        ``exp(-gamma * distance**2)``. "rbf" is that weight for all pairs. "precomputed" takes a
        matrix of affinities, and "precomputed_nearest_neighbors" one of distances. A callable maps
        the rows to their matrix of affinities.
    gamma : float, optional
        By default 1 / the median squared distance, of all pairs for "rbf" and of neighbours for
        "heat", where a remote point then gets a wider kernel of its own.
    random_state : int or RandomState, optional
        Seeds the eigensolver's start, which moves the result by about ``eigen_tol``.
    eigen_solver : {"arpack", "lobpcg", "amg"}, optional
        "arpack" tries a sparse factorisation first, and the others the cheapest way for this graph.
        All give the same result.
    eigen_tol : float or "auto", default="auto"
        The eigenvectors' residuals, relative to the eigenvalues. "auto" is 1e-7.
    n_neighbors : int, optional
        The size of a neighbourhood, counting the point itself. By default a tenth of the rows,
        between 2 and 100.
    metric : str or callable, default="euclidean"
        The distance between neighbours.

    Attributes
    ----------
    affinity_matrix_ : array or sparse array of shape (n_samples, n_samples)
    eigenvalues_ : array of shape (n_components,)
        Those of the normalised Laplacian, on the largest connected component.
    n_neighbors_ : int or None
    gamma_ : float or None

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data
    >>> model = mf.SpectralEmbedding(n_neighbors=15).fit(X[:1500])
    >>> model.transform(X[1500:]).shape
    (297, 2)
    """

    _auto_accuracy = NEARLY_EXACT

    affinity_matrix_: Annotated[Rows, Shape("rows", "rows")]
    eigenvalues_: Annotated[FloatArray, Shape("components")]
    n_neighbors_: int | None
    gamma_: float | None
    _map: FittedMap | AffinityMap  # type: ignore[assignment]

    def __init__(
        self,
        n_components: Count = 2,
        *,
        affinity: Literal[
            "nearest_neighbors", "heat", "rbf", "precomputed", "precomputed_nearest_neighbors"
        ]
        | Callable[..., Any] = "nearest_neighbors",
        gamma: Positive | None = None,
        random_state: Seed = None,
        eigen_solver: EigenSolver = None,
        eigen_tol: NonNegative | Literal["auto"] = "auto",
        n_neighbors: Count | None = None,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.affinity = affinity
        self.gamma = gamma
        self.random_state = random_state
        self.eigen_solver = eigen_solver
        self.eigen_tol = eigen_tol
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    @property
    def _keeps_compact_rows(self) -> bool:  # type: ignore[override]
        return self.affinity in ON_NEIGHBORS

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> FloatArray:
        n_rows = rows.shape[0]
        check_count("n_components", self.n_components, n_rows - 1, f"n_samples={n_rows}")
        self._metric()  # Refuses a metric that this affinity would ignore.
        self.n_neighbors_ = self.gamma_ = None
        if self.affinity in ON_NEIGHBORS:
            self.n_neighbors_ = self._neighbor_count(n_rows) + 1
            return super()._fit(rows, y, graph)
        self.affinity_matrix_ = self._full_affinity(rows)
        if self.affinity != "precomputed":
            return super()._fit(rows, y, graph)
        if graph is not None:
            raise ValueError("A precomputed affinity is the graph, so graph= cannot be given too.")
        found = self._solve(without_loops(self.affinity_matrix_))
        self._map = AffinityMap.of(rows, found)
        self.embedding_, self.component_labels_ = found.layout.astype(rows.dtype), found.labels
        return self.embedding_

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        count = graph.n_neighbors + 1
        if self.affinity not in ON_NEIGHBORS:
            if len(points) == 1:  # The eigenvectors of equal rows are arbitrary.
                self.eigenvalues_ = np.zeros(self.n_components)
                return single_point_embedding(self.n_components)
            found = self._solve(without_loops(self.affinity_matrix_))
            labels, layout = found.labels[points.first_row], found.layout[points.first_row]
            return Embedding(layout, labels, BarycentricExtension(count, labels))
        weights, bandwidth, n_floored = np.ones_like(graph.distances), None, 0
        if self.affinity == "heat":
            default = 1 / median_square(graph.distances)
            self.gamma_ = float(self.gamma or default)
            # The floor goes with the default's value, so that a fitted gamma_ reproduces the fit.
            bandwidth, n_floored = 1 / self.gamma_, count // 2 * isclose(self.gamma_, default)
            weights[:] = np.exp(heat_exponents(graph.distances, bandwidth, n_floored))
        affinity, self.affinity_matrix_ = neighbor_affinities(points, graph, weights)
        labels, layout, values = self._solve(affinity)
        extension = NystromExtension(count, labels, values, bandwidth, n_floored)
        return Embedding(layout, labels, extension)

    def _solve(self, affinity: Rows) -> Eigenmap:
        solver = Solver.of(self.eigen_solver, self.eigen_tol, self.random_state)
        spectrum = spectrum_by_component(affinity, self.n_components, solver=solver)
        self.eigenvalues_ = spectrum.values[spectrum.shares().argmax()]
        return Eigenmap.of(spectrum)

    def _full_affinity(self, rows: Rows) -> Rows:
        if self.affinity == "rbf":
            kernel = Kernel.for_rows(rows, "rbf", self.gamma)
            self.gamma_ = kernel.gamma
            return kernel_affinity(rows, kernel).astype(rows.dtype, copy=False)
        if callable(self.affinity):
            affinity = check_rows(self.affinity(rows), name="affinity(X)")
            if affinity.shape[0] != rows.shape[0]:
                raise ValueError(f"affinity(X) must have {rows.shape[0]} rows, as X has.")
            return checked_affinity(affinity)
        return checked_affinity(rows)

    def _metric(self) -> Metric:
        return graph_metric(self.affinity, self.metric, self.metric_params)

    def _neighbor_count(self, n_rows: int) -> int:
        if self.affinity not in ON_NEIGHBORS:
            return min(self.n_neighbors or _PLACING_NEIGHBORS, n_rows - 1)
        with_self = self.n_neighbors or min(max(n_rows // 10, 2), _MOST_DEFAULT_NEIGHBORS)
        check_count("n_neighbors", with_self, n_rows, f"n_samples={n_rows}", least=2)
        return with_self - 1

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        return None if self.affinity == "precomputed" else self._neighbor_count(n_rows)

    def __sklearn_tags__(self) -> Tags:
        return tag_affinity(super().__sklearn_tags__(), self.affinity)


@public_function
def spectral_embedding(
    adjacency: Data,
    *,
    n_components: Count = 8,
    eigen_solver: EigenSolver = None,
    random_state: Seed = None,
    eigen_tol: NonNegative | Literal["auto"] = "auto",
    norm_laplacian: bool = True,
    drop_first: bool = True,
    n_jobs: int | None = None,
) -> FloatArray:
    """The lowest eigenvectors of a graph's Laplacian.

    Parameters
    ----------
    adjacency : array or sparse matrix of shape (n_samples, n_samples)
        Non-negative, symmetric weights. The diagonal is ignored.
    n_components, eigen_solver, random_state, eigen_tol, n_jobs
        As in `SpectralEmbedding`.
    norm_laplacian : bool, default=True
        Whether to solve ``L y = λ D y`` for the degrees D, or ``L y = λ y``.
    drop_first : bool, default=True
        True gives an embedding: no constant, and components that keep their shapes and lie
        apart. False gives what clustering needs: first one indicator for each component.

    Returns
    -------
    array of shape (n_samples, n_components)

    Examples
    --------
    >>> import manifold_fast as mf
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> mf.spectral_embedding(path, n_components=1).ravel().round(2) + 0
    array([ 0.71,  0.  , -0.71])
    """
    given = check_rows(adjacency, name="adjacency", min_rows=2)
    affinity, n_rows = without_loops(checked_affinity(given)), given.shape[0]
    check_count("n_components", n_components, n_rows - drop_first, f"n_samples={n_rows}")
    solver = Solver.of(eigen_solver, eigen_tol, random_state)
    if drop_first:
        spectrum = spectrum_by_component(
            affinity, n_components, normalized=norm_laplacian, solver=solver
        )
        vectors = Eigenmap.of(spectrum).layout
    else:
        vectors = graph_eigenvectors(
            affinity, n_components, normalized=norm_laplacian, solver=solver
        )
    return vectors.astype(given.dtype, copy=False)
