"""Isomap (Tenenbaum, de Silva, Langford 2000), with landmarks (de Silva, Tenenbaum 2003)."""

import warnings
from typing import Annotated, Any, Literal, cast

import numpy as np
import scipy.sparse as sp

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._base.training_search import training_search
from manifold_fast._graph.components import component_labels
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.joining import join_components
from manifold_fast._graph.landmarks import choose_landmarks
from manifold_fast._graph.shortest_paths import (
    landmark_geodesics,
    path_graph,
    undirected,
)
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_count
from manifold_fast._search.accuracy import EXACT
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points, find_points
from manifold_fast._spectral.classical_scaling import (
    landmark_scaling,
    residual_variances,
    strain,
)
from manifold_fast._spectral.geodesic_scaling import GeodesicExtension, GeodesicKernelPCA, Geodesics
from manifold_fast._threads import use_threads
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    IndexArray,
    Mask,
    MetricName,
    NonNegative,
    Range,
    Rows,
    Seed,
    Verbosity,
)
from manifold_fast.neighbors._nearest_neighbors import NearestNeighbors

# With a radius, only `novelty` counts neighbours.
_NOVELTY_NEIGHBORS = 5


class Isomap(NeighborEmbedder):
    """Isomap: classical scaling of the distances along the neighbour graph.

    Parameters
    ----------
    n_neighbors : int or None, default=5
        The number of neighbours of each point. None if ``radius`` is given.
    radius : float, optional
        Link all points within this distance instead.
    eigen_solver : {"auto", "arpack", "dense"}, default="auto"
        "dense" calls LAPACK on further n x n arrays. The others both mean block Lanczos.
    tol : float, default=0
        The residual of the eigenvectors, relative to the largest eigenvalue. 0 is rounding.
    max_iter : int, optional
        The most Lanczos steps.
    path_method : {"auto", "FW", "D"}, default="auto"
        Picks among equivalent algorithms, so it has no effect.
    neighbors_algorithm : {"auto", "brute", "kd_tree", "ball_tree"}, default="auto"
        Picks among equivalent algorithms, so it has no effect.
    p : float, default=2
        The power of the Minkowski metric.
    n_landmarks : int, optional
        Find paths from only this many random points, and place the rest from their distances to
        those. Time and memory are then linear in the number of rows.
    disconnected : {"join", "largest"}, default="join"
        Connected components are joined by their shortest edges. "largest" then fits the largest
        alone, which outliers cannot disturb, and places the rest as it would new rows.
    random_state : int, RandomState or None, default=None
        Chooses the landmarks.

    Attributes
    ----------
    dist_matrix_ : array of shape (n_samples, n_samples) or (n_samples, n_landmarks)
        The lengths of the shortest paths.
    residual_variance_ : array of shape (n_components,)
        One minus the squared correlation of those lengths with the distances in the first 1, 2,
        ... coordinates. Its elbow estimates the dimension. It is computed on each access.
    landmark_indices_ : array of shape (n_landmarks,) or None
    component_labels_ : array of shape (n_samples,)
        The connected component of each row, before joining.
    kernel_pca_ : object
        The ``eigenvalues_``, ``eigenvectors_`` and ``transform`` of the scaling.
    nbrs_ : NearestNeighbors
        A search of the training rows, built on each access.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_swiss_roll
    >>> X, _ = make_swiss_roll(1000, random_state=0)
    >>> model = mf.Isomap(n_neighbors=8, n_components=3).fit(X)
    >>> model.residual_variance_ < 0.005
    array([False,  True,  True])
    """

    _bytes_per_edge = 40

    def __init__(
        self,
        *,
        n_neighbors: Count | None = 5,
        radius: Annotated[float, Range(0)] | None = None,
        n_components: Count = 2,
        eigen_solver: Literal["auto", "arpack", "dense"] = "auto",
        tol: NonNegative = 0,
        max_iter: Count | None = None,
        path_method: Literal["auto", "FW", "D"] = "auto",
        neighbors_algorithm: Literal["auto", "brute", "kd_tree", "ball_tree"] = "auto",
        n_jobs: int | None = None,
        metric: MetricName = "minkowski",
        p: Annotated[float, Range(1)] = 2,
        metric_params: dict[str, Any] | None = None,
        n_landmarks: Count | None = None,
        disconnected: Literal["join", "largest"] = "join",
        random_state: Seed = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_components = n_components
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.path_method = path_method
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_landmarks = n_landmarks
        self.disconnected = disconnected
        self.random_state = random_state
        self.verbose = verbose

    def _embed(self, points: Points, neighbors: NeighborGraph, y: Data) -> Embedding:
        # 1. Construct the neighbourhood graph.
        radius = None if self.radius is None else float(self.radius)
        if radius is None:
            graph = path_graph(neighbors)
        else:
            graph = undirected(points.search.radius_graph(radius))
        labels = component_labels(graph)
        graph, members = self._connect(points, graph, labels)

        # 2. Compute the shortest paths, to all points or to landmarks.
        landmarks: IndexArray = np.arange(len(points))
        if self.n_landmarks is not None and self.n_landmarks < len(points):
            landmarks = choose_landmarks(landmarks[members], self.n_landmarks, self.random_state)
        table = landmark_geodesics(graph, landmarks)

        # 3. Construct the embedding, by classical scaling of their lengths.
        solver = {"dense": self.eigen_solver == "dense", "tol": self.tol, "max_iter": self.max_iter}
        found = landmark_scaling(table, landmarks, self.n_components, members, **solver)

        geodesics = Geodesics(table, landmarks, points.point_of_row)
        extension = GeodesicExtension(
            neighbors.n_neighbors, radius, geodesics, found.triangulation, found.eigenvalues
        )
        return Embedding(found.layout, labels, extension)

    def _connect(
        self, points: Points, graph: sp.csr_array, labels: IndexArray
    ) -> tuple[sp.csr_array, Mask]:
        """The graph with its components joined, and which points the scaling is fitted to."""
        if not labels.any():
            return graph, labels == 0
        if self.disconnected == "largest":
            is_largest = labels == np.bincount(labels).argmax()
            return join_components(points, graph, labels, as_tree=True), is_largest
        graph = join_components(points, graph, labels)
        warnings.warn(
            f"The number of connected components of the neighbors graph is {labels.max() + 1}. "
            "They are joined by their shortest edges.",
            stacklevel=2,
        )
        return graph, np.ones(len(labels), bool)

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        return self.n_neighbors and self._neighbor_count(n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        self._check_job(rows, graph)
        if self.radius is None:
            return super()._find_points(rows, graph)
        is_graph = self.metric == "precomputed" and sp.issparse(rows)
        return find_points(
            rows, self._metric(), 1 if is_graph else _NOVELTY_NEIGHBORS, accuracy=EXACT
        )

    def _check_job(self, rows: Rows, graph: Data) -> None:
        if (self.n_neighbors is None) == (self.radius is None):
            raise ValueError(
                "Give one of n_neighbors and radius."
                if self.radius is None
                else "Both n_neighbors and radius are provided. To use the radius, write "
                f"Isomap(radius={self.radius}, n_neighbors=None)."
            )
        if self.radius is not None and graph is not None:
            raise ValueError("A graph of nearest neighbours cannot serve a radius: drop graph=.")
        n = rows.shape[0]
        check_count("n_components", self.n_components, n, f"n_samples={n}")
        m = min(self.n_landmarks or n, n)
        if m < n:
            check_count("n_components", self.n_components, m - 1, f"n_landmarks={m}")
        n_bytes = n * m * (4 if m < n else rows.dtype.itemsize)
        n_bytes += 32 * m**2 if self.eigen_solver == "dense" else 0
        advice = "Lower n_landmarks." if m < n else "With n_landmarks=500 it is linear in the rows."
        require_memory(n_bytes, f"Isomap of {n:,} rows", advice)

    @property
    def _scaling(self) -> GeodesicExtension:
        return cast(GeodesicExtension, self._map.extension)

    def reconstruction_error(self) -> float:
        """How far the inner products of the embedding are from those that the geodesics imply.

        It is the Frobenius norm of the difference over the number of distinct points, and with
        landmarks it is taken among them.
        """
        self._check_fitted()
        table, landmarks = self._scaling.geodesics.table, self._scaling.geodesics.landmarks
        with use_threads(self.n_jobs):
            among = table if self._scaling.geodesics.is_square else table[landmarks]
            return strain(among, self._map.layout[landmarks])

    def _computed_on_demand(self) -> set[str]:
        return {"dist_matrix_", "residual_variance_", "nbrs_"}

    @property
    def dist_matrix_(self) -> FloatArray:
        found, isolated = self._scaling.geodesics, self._map.points.isolated_rows
        if len(isolated):  # No path reaches these rows. With them, the table is a copy.
            found.by_row[isolated] = np.inf
            if found.is_square:
                found.by_row[:, isolated], found.by_row[isolated, isolated] = np.inf, 0
        return found.by_row

    @property
    def residual_variance_(self) -> FloatArray:
        found = self._scaling.geodesics
        with use_threads(self.n_jobs):
            return residual_variances(found.table, self._map.layout, found.landmarks)

    @property
    def landmark_indices_(self) -> IndexArray | None:
        found = self._scaling.geodesics
        return None if found.is_square else self._map.points.first_row[found.landmarks]

    @property
    def kernel_pca_(self) -> GeodesicKernelPCA:
        found = self._scaling.geodesics
        columns = self._map.points.first_row if found.is_square else np.arange(len(found.landmarks))
        return GeodesicKernelPCA(
            self.embedding_, self._scaling.eigenvalues, self._scaling.triangulation, columns
        )

    @property
    def nbrs_(self) -> NearestNeighbors:
        return training_search(
            self._map.points,
            self._table,
            n_neighbors=self.n_neighbors,
            radius=self.radius,
            algorithm=self.neighbors_algorithm,
            n_jobs=self.n_jobs,
        )
