"""Diffusion maps (Coifman and Lafon, 2006)."""

from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.heat import median_square
from manifold_fast._graph.laplacian import degrees_of
from manifold_fast._input.parameters import check_count
from manifold_fast._search.accuracy import NEARLY_EXACT, AutoRecall
from manifold_fast._search.graph import NeighborGraph, stored_neighbor_counts
from manifold_fast._search.points import Points
from manifold_fast._spectral.diffusion import (
    BANDWIDTH_RANK,
    KERNEL_NEIGHBORS,
    default_kernel_graph,
    solve_walk,
)
from manifold_fast._spectral.localization import Repairs
from manifold_fast._spectral.nystrom import Eigenmap, NystromExtension
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    Fraction,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Shape,
    Verbosity,
)

# Up to this many rows the kernel has all pairs.
_MOST_ROWS_UNCUT = 1000


class DiffusionMap(NeighborEmbedder):
    """Diffusion maps: coordinates whose distances compare where random walks from two points lead.

    Parameters
    ----------
    epsilon : float, optional
        The kernel is ``exp(-distance**2 / epsilon)``. By default, the median squared distance to
        the tenth neighbour.
    alpha : float, default=1
        How much of the sampling density is removed: 1 leaves only the geometry, and 0 gives the
        plain random walk on the kernel.
    t : float, default=1
        The number of steps of the walk. More steps shrink the finer coordinates.
    n_neighbors : int, optional
        The kernel is zero unless one point is among this many nearest of the other. By default 15
        on data of many dimensions. On data of few, all pairs up to 1,000 rows and 64 above that.
    metric : str or callable, default="euclidean"
        The distance in the kernel.
    repair : bool, default=True
        Alter the kernel where it cuts remote points off, or they take over an axis. False solves
        the textbook problem on each connected component, whatever comes of it.

    Attributes
    ----------
    eigenvalues_ : array of shape (n_components,)
        Those of one step of the walk, descending and without the 1, on the largest component.
    epsilon_ : float
    n_neighbors_ : int
    component_labels_ : array of shape (n_samples,)
        The connected component of each row. The walk does not get from one to another.

    Examples
    --------
    On a circle, the first two coordinates are a circle again.

    >>> import numpy as np
    >>> import manifold_fast as mf
    >>> angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    >>> Y = mf.DiffusionMap(t=0).fit_transform(np.c_[np.cos(angles), np.sin(angles)])
    >>> np.allclose(np.linalg.norm(Y, axis=1), np.sqrt(2))
    True
    """

    _auto_accuracy = NEARLY_EXACT
    _keeps_compact_rows = True

    eigenvalues_: Annotated[FloatArray, Shape("components")]
    epsilon_: float
    n_neighbors_: int
    repairs_: list[str]

    def __init__(
        self,
        n_components: Count = 2,
        *,
        epsilon: Positive | None = None,
        alpha: Fraction = 1.0,
        t: NonNegative = 1,
        n_neighbors: Count | None = None,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
        repair: bool = True,
    ) -> None:
        self.n_components = n_components
        self.epsilon = epsilon
        self.alpha = alpha
        self.t = t
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall
        self.repair = repair

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        if self.n_neighbors is None:
            graph = default_kernel_graph(graph)
        self.n_neighbors_, repairs = graph.n_neighbors, Repairs(self.repair)
        spacings = graph.distances[:, :BANDWIDTH_RANK][:, -1:]
        self.epsilon_ = float(self.epsilon or median_square(spacings))
        walk, spectrum = solve_walk(graph, self.epsilon_, self.alpha, self.n_components, repairs)
        shares, self.repairs_ = spectrum.shares(), repairs.made
        self.eigenvalues_ = (1 - spectrum.values[shares.argmax()]) * (len(points) > 1)
        # Each eigenvector gets unit variance under its component's stationary distribution.
        volumes = np.bincount(spectrum.labels, degrees_of(walk.weights))
        scales = np.sqrt(volumes * shares)[:, None] * np.abs(1 - spectrum.values) ** self.t
        labels, layout, values = Eigenmap.of(spectrum, scales)
        # One more neighbour stands for the loop, but a sparse graph's rows may be too short for it.
        count = graph.n_neighbors + (not points.is_graph)
        kernel = self.epsilon_, walk.n_floored, np.log(walk.discounts)
        return Embedding(layout, labels, NystromExtension(count, labels, values, *kernel))

    def _neighbor_count(self, n_rows: int) -> int:
        check_count("n_components", self.n_components, n_rows - 1, f"n_samples={n_rows}")
        if self.n_neighbors is None:
            return n_rows - 1 if n_rows <= _MOST_ROWS_UNCUT else KERNEL_NEIGHBORS
        return super()._neighbor_count(n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        count, metric = self._neighbor_count(rows.shape[0]), self._metric()
        if self.n_neighbors is None and metric.is_precomputed and sp.issparse(rows):
            count = min(count, max(stored_neighbor_counts(rows, skip_self=True).min(), 1))
        return self._search_points(rows, count, graph)
