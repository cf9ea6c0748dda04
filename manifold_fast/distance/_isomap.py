"""Isomap (Tenenbaum, de Silva, Langford 2000), with landmarks (de Silva, Tenenbaum 2003)."""

import warnings
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._base.training_search import training_search
from manifold_fast._graph.components import number_by_first_point
from manifold_fast._graph.shortest_paths import (
    all_geodesics,
    choose_landmarks,
    geodesics_from,
    path_graph,
    undirected,
)
from manifold_fast._input.memory import require_memory
from manifold_fast._input.parameters import check_count
from manifold_fast._search.accuracy import EXACT
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points, find_points
from manifold_fast._spectral.classical_scaling import (
    Triangulation,
    classical_scaling,
    links_to,
    on_principal_axes,
    residual_variances,
    strain,
)
from manifold_fast._spectral.geodesic_scaling import GeodesicKernelPCA, Geodesics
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
    Shape,
    Verbosity,
)
from manifold_fast.neighbors._nearest_neighbors import NearestNeighbors

# A table of landmark distances with more entries than this is kept in float32,
_MOST_DOUBLE_ENTRIES = 2**22
# provided that the edges leave room in its range for paths.
_SINGLE_RANGE = Range(1e-25, 1e25)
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
    n_components : int, default=2
        The number of coordinates.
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
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.
    metric : str or callable, default="minkowski"
        Any metric that scikit-learn knows, a function of two rows, or "precomputed".
    p : float, default=2
        The power of the Minkowski metric.
    metric_params : dict, optional
        Arguments of the metric.
    n_landmarks : int, optional
        Find paths from only this many random points, and place the rest from their distances to
        those. Time and memory are then linear in the number of rows.
    disconnected : {"join", "largest"}, default="join"
        The pieces of the graph are joined by their shortest links. "largest" then fits the largest
        piece alone, which outliers cannot disturb, and places the rest as it would new rows.
    random_state : int, RandomState or None, default=None
        Chooses the landmarks.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    dist_matrix_ : array of shape (n_samples, n_samples) or (n_samples, n_landmarks)
        The lengths of the shortest paths.
    residual_variance_ : array of shape (n_components,)
        One minus the squared correlation of those lengths with the distances in the first 1, 2,
        ... coordinates. Its elbow estimates the dimension. It is computed on each access.
    landmark_indices_ : array of shape (n_landmarks,) or None
    component_labels_ : array of shape (n_samples,)
        The piece of the graph that each row is in, before joining.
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

    _snap_radius = 0.0

    _geodesics: Geodesics
    _triangulation: Triangulation
    _eigenvalues: Annotated[FloatArray, Shape("components")]
    _fitted_radius: float | None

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

    def _embed(self, points: Points, neighbors: NeighborGraph, y: Data) -> FloatArray:
        graph, members = self._connected_graph(points, neighbors)
        scale = partial(
            classical_scaling,
            count=self.n_components,
            dense=self.eigen_solver == "dense",
            tol=self.tol,
            max_iter=self.max_iter,
        )
        landmarks: IndexArray = np.arange(len(points))
        if self.n_landmarks is None or self.n_landmarks >= len(points):
            table = all_geodesics(graph)
            result = scale(table, members=members)
        else:
            candidates = landmarks if members is None else landmarks[members]
            landmarks = choose_landmarks(candidates, self.n_landmarks, self.random_state)
            table = geodesics_from(_narrowed(graph, len(landmarks)), landmarks)
            triangulation = scale(table[landmarks]).triangulation
            result = on_principal_axes(triangulation.place(table), triangulation, members)
        self._geodesics = Geodesics(table, landmarks, points.point_of_row)
        self._triangulation, self._eigenvalues = result.triangulation, result.eigenvalues
        return result.layout

    def _embed_single_point(self) -> FloatArray:
        return self._embed(self._points, self._points.search.graph(0), None)

    def _place(self, rows: Rows, neighbors: NeighborGraph) -> FloatArray:
        return self._triangulation.place(self._geodesics.table, links_to(neighbors))

    def _transform(self, rows: Rows) -> FloatArray:
        if self._fitted_radius is None:
            return super()._transform(rows)
        points, table = self._points, self._geodesics.table
        links = points.radius_query(rows, self._fitted_radius)
        placed = self._triangulation.place(table, _native.sparse_parts(links))
        if (lonely := np.flatnonzero(np.diff(links.indptr) == 0)).size:
            placed[lonely] = self._place(rows[lonely], points.query(rows[lonely], 1))
        return placed

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        return self.n_neighbors and self._neighbor_count(n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        self._check_job(rows, graph)
        self._fitted_radius = None if self.radius is None else float(self.radius)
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

    def _connected_graph(
        self, points: Points, neighbors: NeighborGraph
    ) -> tuple[sp.csr_array, Mask | None]:
        """The joined graph, and which points are fitted if not all."""
        if self.radius is None:
            graph = path_graph(neighbors)
        else:
            from scipy.sparse.csgraph import connected_components

            graph = undirected(points.search.radius_graph(self.radius))
            pieces = number_by_first_point(connected_components(graph, connection="strong")[1])
            self.component_labels_ = pieces[points.point_of_row]
        labels = self.component_labels_[points.first_row]
        if not labels.any():
            return graph, None

        from manifold_fast._graph.joining import join_pieces  # It is slow to import.

        problem = (
            f"The number of connected components of the neighbors graph is {labels.max() + 1}."
        )
        if points.is_graph:
            raise RuntimeError(
                f"{problem} A sparse matrix lacks the distances that would join them: use more "
                "neighbours, or pass all the distances."
            )
        if self.disconnected == "largest":
            is_largest = labels == np.bincount(labels).argmax()
            return join_pieces(points, graph, labels, as_tree=True), is_largest
        warnings.warn(f"{problem} They are joined by their shortest links.", stacklevel=2)
        return join_pieces(points, graph, labels), None

    def reconstruction_error(self) -> float:
        """How far the inner products of the embedding are from those that the geodesics imply.

        It is the Frobenius norm of the difference over the number of distinct points, and with
        landmarks it is taken among them.
        """
        self._check_fitted()
        table, landmarks = self._geodesics.table, self._geodesics.landmarks
        with use_threads(self.n_jobs):
            among = table if self._geodesics.is_square else table[landmarks]
            return strain(among, self._layout[landmarks])

    @property
    def dist_matrix_(self) -> FloatArray:
        return self._geodesics.by_row

    @property
    def residual_variance_(self) -> FloatArray:
        found = self._geodesics
        with use_threads(self.n_jobs):
            return residual_variances(found.table, self._layout, found.landmarks)

    @property
    def landmark_indices_(self) -> IndexArray | None:
        found = self._geodesics
        return None if found.is_square else self._points.first_row[found.landmarks]

    @property
    def kernel_pca_(self) -> GeodesicKernelPCA:
        found = self._geodesics
        columns = self._points.first_row if found.is_square else np.arange(len(found.landmarks))
        return GeodesicKernelPCA(self.embedding_, self._eigenvalues, self._triangulation, columns)

    @property
    def nbrs_(self) -> NearestNeighbors:
        return training_search(
            self._points,
            n_neighbors=self.n_neighbors,
            radius=self.radius,
            algorithm=self.neighbors_algorithm,
            n_jobs=self.n_jobs,
        )


def _narrowed(graph: sp.csr_array, n_landmarks: int) -> sp.csr_array:
    """The graph in the precision of its table of landmark distances."""
    if graph.shape[0] * n_landmarks > _MOST_DOUBLE_ENTRIES and graph.data.max() in _SINGLE_RANGE:
        return sp.csr_array((graph.data.astype("f4"), graph.indices, graph.indptr), graph.shape)
    return graph
