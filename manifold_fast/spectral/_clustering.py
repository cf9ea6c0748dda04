"""Spectral clustering (Shi and Malik, 2000)."""

import warnings
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags, check_random_state

from manifold_fast._graph.components import component_labels
from manifold_fast._input.duplicates import first_duplicates
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._search.points import find_points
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
from manifold_fast._spectral.cluster_labels import (
    discretized_labels,
    k_means_labels,
    pivoted_qr_labels,
)
from manifold_fast._spectral.eigenmaps import graph_eigenvectors
from manifold_fast._subspace.kernels import Kernel, KernelName
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    IndexArray,
    MetricName,
    NonNegative,
    Rows,
    Seed,
    Shape,
    Verbosity,
)

# The kernels of a distance, whose default gamma comes from the data.
_WITH_BANDWIDTH = ("rbf", "laplacian", "exponential")


class SpectralClustering(ClusterMixin, Estimator):
    """Clusters the lowest eigenvectors of a graph's Laplacian, which relaxes the normalised cut.

    Parameters
    ----------
    n_clusters : int, default=8
    eigen_solver : {"arpack", "lobpcg", "amg"}, optional
        "arpack" tries a sparse factorisation first, and the others the cheapest way for this graph.
        All give the same result.
    n_components : int, optional
        The number of eigenvectors, counting the constant. By default ``n_clusters``.
    random_state : int or RandomState, optional
        Seeds the eigensolver and the assignment of labels.
    n_init : int, default=10
        The number of runs of k-means, of which the best is kept.
    gamma : float, optional
        The kernel's coefficient. By default 1 / the median distance in its exponent for "rbf",
        "laplacian" and "exponential", and 1 for the other kernels.
    affinity : str or callable, default="rbf"
        A kernel of `KernelPCA` whose values are not negative, "nearest_neighbors", "precomputed"
        for a matrix of affinities, or "precomputed_nearest_neighbors" for one of distances.
    n_neighbors : int, default=10
        The size of a neighbourhood, counting the point itself. From 20,000 rows the search may miss
        1% of the neighbours.
    eigen_tol : float or "auto", default="auto"
        The eigenvectors' residuals, relative to the eigenvalues. "auto" is 1e-7.
    assign_labels : {"kmeans", "discretize", "cluster_qr"}, default="kmeans"
        The last two rotate the eigenvectors onto the axes, and find one cluster for each.
    degree : float, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=1
        The constant of the polynomial and sigmoid kernels.
    kernel_params : dict, optional
        Further arguments of a callable kernel.
    metric : str or callable, default="euclidean"
        The distance between neighbours.
    metric_params : dict, optional
        Further arguments of the metric.
    n_jobs : int, optional
        The number of threads. By default, all the usable cores.
    verbose : bool, default=False
        Whether to show progress.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
    affinity_matrix_ : array or sparse array of shape (n_samples, n_samples)

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_circles
    >>> X, ring = make_circles(300, factor=0.5, noise=0.03, random_state=0)
    >>> labels = mf.SpectralClustering(2, gamma=50, random_state=0).fit_predict(X)
    >>> len(set(zip(ring, labels)))
    2
    """

    _min_rows = 2

    labels_: Annotated[IndexArray, Shape("rows")]
    affinity_matrix_: Annotated[Rows, Shape("rows", "rows")]

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        eigen_solver: EigenSolver = None,
        n_components: Count | None = None,
        random_state: Seed = None,
        n_init: Count = 10,
        gamma: NonNegative | None = None,
        affinity: KernelName
        | Literal["nearest_neighbors", "precomputed_nearest_neighbors"] = "rbf",
        n_neighbors: Count = 10,
        eigen_tol: NonNegative | Literal["auto"] = "auto",
        assign_labels: Literal["kmeans", "discretize", "cluster_qr"] = "kmeans",
        degree: NonNegative = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.eigen_solver = eigen_solver
        self.n_components = n_components
        self.random_state = random_state
        self.n_init = n_init
        self.gamma = gamma
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.eigen_tol = eigen_tol
        self.assign_labels = assign_labels
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: Data = None, *, graph: Data = None) -> Self:
        """Cluster the rows of ``X``. ``graph`` spares the search of a neighbour affinity."""
        with self._fitting(X) as rows:
            n_rows, count = rows.shape[0], self.n_components or self.n_clusters
            check_count("n_clusters", self.n_clusters, n_rows, f"n_samples={n_rows}")
            check_count("n_components", count, n_rows, f"n_samples={n_rows}")
            affinity, node_of_row = self._build_graph(rows, graph)
            labels = component_labels(affinity)
            if labels.any():
                warnings.warn(
                    f"The graph is not fully connected: it has {labels.max() + 1} components, "
                    "which are told apart before any of them is cut.",
                    stacklevel=2,
                )
            random = check_random_state(self.random_state)
            solver = Solver.of(self.eigen_solver, self.eigen_tol, random)
            vectors = graph_eigenvectors(
                affinity, min(count, len(labels)), labels=labels, solver=solver
            )
            self.labels_ = self._assign(vectors[node_of_row], random).astype(np.int32)
        return self

    def _build_graph(self, rows: Rows, graph: Data) -> tuple[Rows, IndexArray]:
        """The affinity without loops, and the node of it whose label each row takes."""
        metric, n_rows = graph_metric(self.affinity, self.metric, self.metric_params), rows.shape[0]
        if self.affinity in ON_NEIGHBORS:
            check_count("n_neighbors", self.n_neighbors, n_rows, f"n_samples={n_rows}", least=2)
            points, found = find_points(rows, metric, self.n_neighbors - 1, given=graph)
            weights = np.ones_like(found.distances)
            affinity, self.affinity_matrix_ = neighbor_affinities(points, found, weights)
            return affinity, points.point_of_row
        if graph is not None:
            raise ValueError("graph= needs affinity='nearest_neighbors'.")
        if self.affinity == "precomputed":
            self.affinity_matrix_ = checked_affinity(rows)
            return without_loops(self.affinity_matrix_), np.arange(n_rows)
        gamma = 1 if self.gamma is None and self.affinity not in _WITH_BANDWIDTH else self.gamma
        name = cast("KernelName", self.affinity)
        kernel = Kernel.for_rows(rows, name, gamma, self.degree, self.coef0, self.kernel_params)
        self.affinity_matrix_ = kernel_affinity(rows, kernel)
        return without_loops(self.affinity_matrix_), first_duplicates(rows)

    def _assign(self, vectors: FloatArray, random: np.random.RandomState) -> IndexArray:
        if self.verbose:
            print(f"Computing label assignment using {self.assign_labels}")
        if self.assign_labels == "cluster_qr":
            return pivoted_qr_labels(vectors)
        if self.assign_labels == "discretize":
            return discretized_labels(vectors, random)
        return k_means_labels(vectors, self.n_clusters, self.n_init, random, self.verbose)

    def __sklearn_tags__(self) -> Tags:
        return tag_affinity(super().__sklearn_tags__(), self.affinity)
