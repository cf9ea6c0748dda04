"""Riemannian manifold learning (Lin, Zha 2008)."""

from typing import Annotated, Any

import numpy as np

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.extension import Embedding
from manifold_fast._layout.riemannian import grow_coordinates
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.tangent_space import based_components, check_base_point
from manifold_fast._types import (
    Count,
    Data,
    IndexArray,
    MetricName,
    NonNegativeInt,
    Shape,
    Verbosity,
)


class RiemannianManifoldLearning(NeighborEmbedder):
    """Normal coordinates, grown outwards from a base point by keeping lengths and angles.

    Each point is set down at its true distance from its predecessor on the shortest path from the
    base point, and as nearly as possible at its true angles to the points already placed there.

    Parameters
    ----------
    n_neighbors : int, optional
        The number of neighbours of each point in the graph. Up to twice as many angles place it.
        By default 10.
    base_point : int, optional
        The row that is mapped to the origin. By default the one whose farthest point is nearest.

    Attributes
    ----------
    base_points_ : array of shape (n_connected_components,)
        The base row of each connected component.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> import numpy as np
    >>> angles = np.linspace(0, 3, 200)
    >>> arc = np.c_[np.cos(angles), np.sin(angles)]
    >>> print(np.ptp(mf.RiemannianManifoldLearning(1).fit_transform(arc)).round(2))
    3.0
    """

    _bytes_per_edge = 136

    base_points_: Annotated[IndexArray, Shape("parts", below="rows")]

    def __init__(
        self,
        n_components: Count = 2,
        *,
        n_neighbors: Count | None = None,
        base_point: NonNegativeInt | None = None,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.base_point = base_point
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        labels = graph.component_labels()
        components = based_components(points, graph, labels, self.base_point, np.max)
        self.base_points_ = np.array([component.base_row for component in components])
        return grow_coordinates(components, labels, self.n_components, graph.n_neighbors)

    def _neighbor_count(self, n_rows: int) -> int:
        check_base_point(self.base_point, self.n_components, n_rows)
        return super()._neighbor_count(n_rows)
