"""Spectral clustering (Shi and Malik, 2000)."""

import warnings
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import Tags, check_random_state

from manifold_fast._graph.components import component_labels, number_by_first_point
from manifold_fast._input.duplicates import first_duplicates
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._search.points import find_points
from manifold_fast._spectral.affinities import (
    ON_NEIGHBORS,
    EigenSolver,
    attach_remote_rows,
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
# The nodes of a connected component are isolated if it has under this share of a mean cluster's,
# within these bounds.
_LEAST_SHARE, _LEAST_SIZES = 0.05, (2, 10)
# The measured peak of a fit on a neighbour graph.
_BYTES_PER_EDGE = 60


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
        "laplacian" and "exponential", where remote rows then get wider kernels, and else 1.
    affinity : str or callable, default="rbf"
        A kernel of `KernelPCA` whose values are not negative, "nearest_neighbors", "precomputed"
        for a matrix of affinities, or "precomputed_nearest_neighbors" for one of distances.
    n_neighbors : int, default=10
        For the neighbour affinities, the size of a neighbourhood, counting the point itself. From
        20,000 rows the search may miss 1% of the neighbours.
    eigen_tol : float or "auto", default="auto"
        The eigenvectors' residuals, relative to the eigenvalues. "auto" is 1e-7.
    assign_labels : {"kmeans", "discretize", "cluster_qr"}, default="kmeans"
        The last two rotate the eigenvectors onto the axes, and find one cluster for each.
    kernel_params : dict, optional
        Further arguments of a callable kernel.
    metric : str or callable, default="euclidean"
        The distance between neighbours.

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
            self.labels_ = self._cluster(affinity, node_of_row, count)
        return self

    def _cluster(self, affinity: Rows, node_of_row: IndexArray, count: int) -> IndexArray:
        """The label of each row. Isolated nodes take no part, and join the largest cluster."""
        components = component_labels(affinity)
        sizes = np.bincount(components)
        least = np.clip(_LEAST_SHARE * len(components) / self.n_clusters, *_LEAST_SIZES)
        is_kept = (sizes >= least)[components]
        if is_kept.sum() < max(count, self.n_clusters, len(is_kept) / 2):
            is_kept[:] = True
        if len(sizes) > 1:
            isolated = "" if is_kept.all() else f" {(~is_kept).sum()} isolated nodes are left out."
            warnings.warn(
                f"The graph is not fully connected: it has {len(sizes)} components, which are told "
                f"apart before any of them is cut.{isolated}",
                stacklevel=3,
            )
        if not is_kept.all():
            affinity = affinity[is_kept][:, is_kept]
            components = number_by_first_point(components[is_kept])
        random = check_random_state(self.random_state)
        solver = Solver.of(self.eigen_solver, self.eigen_tol, random)
        count = min(count, len(components))
        vectors = graph_eigenvectors(affinity, count, labels=components, solver=solver)
        if self._has_default_bandwidth:
            # k-means would spend its clusters on long tails, and at unit length it would merge rare
            # groups.
            vectors /= np.sqrt(np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300))
        is_assigned = is_kept[node_of_row]
        assigned = self._assign(vectors[np.cumsum(is_kept)[node_of_row[is_assigned]] - 1], random)
        labels = np.full(len(node_of_row), np.bincount(assigned).argmax(), np.int32)
        labels[is_assigned] = assigned
        return labels

    @property
    def _has_default_bandwidth(self) -> bool:
        return self.gamma is None and self.affinity in _WITH_BANDWIDTH

    def _build_graph(self, rows: Rows, graph: Data) -> tuple[Rows, IndexArray]:
        """The affinity without loops, and the node of it whose label each row takes."""
        metric, n_rows = graph_metric(self.affinity, self.metric, self.metric_params), rows.shape[0]
        if self.affinity in ON_NEIGHBORS:
            check_count("n_neighbors", self.n_neighbors, n_rows, f"n_samples={n_rows}", least=2)
            points, found = find_points(
                rows, metric, self.n_neighbors - 1, given=graph, bytes_per_edge=_BYTES_PER_EDGE
            )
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
        if self._has_default_bandwidth:
            attach_remote_rows(self.affinity_matrix_)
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
