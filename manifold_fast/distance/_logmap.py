"""Sample Logmap (Brun, Westin, Herberthson, Knutsson 2005)."""

from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import piece_offsets
from manifold_fast._graph.shortest_paths import geodesics_from
from manifold_fast._input.centring import power_of_two
from manifold_fast._input.parameters import check_count
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.classical_scaling import Links, Triangulation, links_to
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    IndexArray,
    MetricName,
    NonNegativeInt,
    Rows,
    Shape,
    Verbosity,
)
from manifold_fast.distance._piecewise import NormalCoordinates, directions, lengths_of

# Fewer points amplify the noise of the graph's distances.
_PATCH_SIZE = 40
# On more points than this the default patch is thinned out over a wider ball, so that it shrinks
# on the manifold and yet grows against the length of an edge.
_DENSE_PATCH_POINTS = 500


class Logmap(NormalCoordinates):
    """Normal coordinates about a base point, from the gradient of the squared geodesic distance.

    Each point keeps its geodesic distance from the base point, and the direction in which its
    shortest path sets out.

    Parameters
    ----------
    n_components : int, default=2
        The number of coordinates.
    n_neighbors : int, optional
        The number of neighbours of each point in the graph. By default 12.
    patch_size : int, optional
        How many of the base point's nearest points the gradient is fitted to: at least
        ``n_components * (n_components + 3) / 2``. By default 40, or twice that least number, which
        on large data are spread over a wider ball.
    base_point : int, optional
        The row that is mapped to the origin. By default the geodesic medoid.
    metric : str or callable, default="euclidean"
        Any metric that scikit-learn knows, a function of two rows, or "precomputed".
    metric_params : dict, optional
        Arguments of the metric.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    base_points_ : array of shape (n_pieces,)
        The base row of each connected piece.
    component_labels_ : array of shape (n_samples,)
        The piece that each row is in.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_s_curve
    >>> X, _ = make_s_curve(1000, random_state=0)
    >>> abs(mf.Logmap(base_point=7).fit_transform(X)[7])
    array([0., 0.])
    """

    _default_neighbors = 12
    _snap_radius = 0.0

    # The distances to the patch of a point's own piece, whose base point comes first.
    _table: Annotated[FloatArray, Shape("points", "patch")]
    # For each piece, the weights that turn their squares into a gradient.
    _weights: Annotated[FloatArray, Shape("pieces", "components", "patch")]
    _origins: Annotated[FloatArray, Shape("pieces", "components")]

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

    def _embed(self, points: Points, neighbors: NeighborGraph, y: Data) -> FloatArray:
        n, labels = len(points), self._labels
        width = min(self.patch_size or max(_PATCH_SIZE, 2 * self._least_patch), n - 1) + 1
        layout = np.empty((n, self.n_components))
        self._table = np.zeros((n, width))
        self._weights = np.zeros((labels.max() + 1, self.n_components, width))
        for piece, (members, graph, base) in enumerate(self._based_pieces(neighbors)):
            patch = self._patch(graph, base, width)
            table = geodesics_from(graph, patch)
            weights = _gradient_weights(self._tangent_coordinates(members, graph, patch))
            layout[members] = table[:, :1] * _bearings(weights, table)
            self._table[members, : len(patch)] = table
            self._weights[piece, :, : len(patch)] = weights
        self._origins = piece_offsets(layout, labels)
        return layout + self._origins[labels]

    def _place(self, rows: Rows, neighbors: NeighborGraph) -> FloatArray:
        neighbors = self._within_one_piece(neighbors)
        nearest, lengths = neighbors.indices, lengths_of(neighbors.distances, self._points.metric)
        radii = (lengths + self._table[nearest, 0]).min(axis=1, keepdims=True)
        pieces = self._labels[nearest[:, 0]]
        placed = self._origins[pieces]
        for piece in np.unique(pieces):
            own = pieces == piece
            links = links_to(NeighborGraph(nearest[own], lengths[own]))
            placed[own] += radii[own] * _bearings(self._weights[piece], self._table, links)
        return placed

    def _embed_single_point(self) -> FloatArray:
        self._table, self._origins = np.zeros((1, 1)), np.zeros((1, self.n_components))
        self._weights = np.zeros((1, self.n_components, 1))
        return super()._embed_single_point()

    @staticmethod
    def _remoteness(geodesics: FloatArray) -> FloatArray:
        return geodesics.sum(axis=1)

    @property
    def _least_patch(self) -> int:
        return self.n_components * (self.n_components + 3) // 2

    def _neighbor_count(self, n_rows: int) -> int:
        if self.patch_size is not None:
            reason = f"n_samples={n_rows} and n_components={self.n_components}"
            check_count("patch_size", self.patch_size, n_rows - 1, reason, least=self._least_patch)
        return super()._neighbor_count(n_rows)

    def _patch(self, graph: sp.csr_array, base: int, size: int) -> IndexArray:
        distances = geodesics_from(graph, np.array([base]))[:, 0]
        n = len(distances)
        size = min(size, n)
        stride = 1 if self.patch_size else np.clip(np.sqrt(n / _DENSE_PATCH_POINTS), 1, n / size)
        return np.argsort(distances, kind="stable")[(np.arange(size) * stride).astype(int)]


def _gradient_weights(tangents: FloatArray) -> FloatArray:
    """Maps values on the patch to a multiple of their best quadratic's gradient at the origin."""
    n, size = tangents.shape
    tangents = tangents / power_of_two(np.abs(tangents).max())
    if n > size * (size + 3) // 2:
        first, second = np.triu_indices(size)
        curved = tangents[:, first] * tangents[:, second]
    else:  # Too few points for any quadratic but that of a flat space.
        curved = (tangents**2).sum(axis=1)
    terms = np.c_[tangents, curved]
    inverse = np.linalg.pinv(terms - terms.mean(axis=0), rtol=1e-10)
    return inverse[:size] * (np.ptp(tangents, axis=0) > 0)[:, None]


def _bearings(weights: FloatArray, table: FloatArray, links: Links | None = None) -> FloatArray:
    """The direction in which the squared distance to each point falls fastest."""
    centre, shift = np.zeros(table.shape[1]), np.zeros(len(weights))
    descent = Triangulation(-weights, centre, shift, power_of_two(table[0].max()))
    return directions(descent.place(table, links))
