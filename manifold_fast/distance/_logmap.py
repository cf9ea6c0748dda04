"""Sample Logmap (Brun, Westin, Herberthson, Knutsson 2005)."""

from typing import Annotated, Any

import numpy as np

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.extension import Embedding
from manifold_fast._input.parameters import check_count
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.alignment_rules import least_quadratic_neighbors
from manifold_fast._spectral.logmap import logmap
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


class Logmap(NeighborEmbedder):
    """Normal coordinates about a base point, from the gradient of the squared geodesic distance.

    Each point keeps its geodesic distance from the base point, and the direction in which its
    shortest path sets out.

    Parameters
    ----------
    n_neighbors : int, optional
        The number of neighbours of each point in the graph. By default 12.
    patch_size : int, optional
        How many of the base point's nearest points the gradient is fitted to: at least
        ``n_components * (n_components + 3) / 2``. By default 40, or twice that least number, which
        on large data are spread over a wider ball.
    base_point : int, optional
        The row that is mapped to the origin. By default the geodesic medoid.

    Attributes
    ----------
    base_points_ : array of shape (n_connected_components,)
        The base row of each connected component.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, _ = make_s_curve(1000, random_state=0)
    >>> abs(mf.Logmap(base_point=7).fit_transform(X)[7])
    array([0., 0.])
    """

    _default_neighbors = 12
    _bytes_per_edge = 48

    base_points_: Annotated[IndexArray, Shape("parts", below="rows")]

    def __init__(
        self,
        n_components: Count = 2,
        *,
        n_neighbors: Count | None = None,
        patch_size: Count | None = None,
        base_point: NonNegativeInt | None = None,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.patch_size = patch_size
        self.base_point = base_point
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        labels = graph.component_labels()
        components = based_components(points, graph, labels, self.base_point, np.sum)
        self.base_points_ = np.array([component.base_row for component in components])
        return logmap(components, labels, self.n_components, self.patch_size, graph.n_neighbors)

    def _neighbor_count(self, n_rows: int) -> int:
        if self.patch_size is not None:
            reason = f"n_samples={n_rows} and n_components={self.n_components}"
            least = least_quadratic_neighbors(self.n_components)
            check_count("patch_size", self.patch_size, n_rows - 1, reason, least)
        check_base_point(self.base_point, self.n_components, n_rows)
        return super()._neighbor_count(n_rows)
