"""Riemannian manifold learning (Lin, Zha 2008)."""

from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.components import lay_apart
from manifold_fast._graph.graphs import inverse_order
from manifold_fast._graph.local_grams import gram_blocks
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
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


class RiemannianManifoldLearning(NormalCoordinates):
    """Normal coordinates, grown outwards from a base point by keeping lengths and angles.

    Each point is set down at its true distance from its predecessor on the shortest path from the
    base point, and as nearly as possible at its true angles to the points already placed there.

    Parameters
    ----------
    n_components : int, default=2
        The number of coordinates.
    n_neighbors : int, optional
        The number of neighbours of each point in the graph. Up to twice as many angles place it.
        By default 10.
    base_point : int, optional
        The row that is mapped to the origin. By default the one whose farthest point is nearest.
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
    >>> import numpy as np
    >>> angles = np.linspace(0, 3, 200)
    >>> arc = np.c_[np.cos(angles), np.sin(angles)]
    >>> print(np.ptp(mf.RiemannianManifoldLearning(1).fit_transform(arc)).round(2))
    3.0
    """

    _default_neighbors = 10
    _snap_radius = 0.0

    # The layout in float64, since angles come from its small differences.
    _chart: Annotated[FloatArray, Shape("points", "components")]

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

    def _embed(self, points: Points, neighbors: NeighborGraph, y: Data) -> FloatArray:
        layout = np.zeros((len(points), self.n_components))
        for members, graph, base in self._based_pieces(neighbors):
            chart = self._grow(members, graph, base, neighbors.n_neighbors)
            layout[members, : chart.shape[1]] = chart
        self._chart = lay_apart(layout, self._labels)
        return self._chart

    def _grow(self, members: IndexArray, graph: sp.csr_array, base: int, k: int) -> FloatArray:
        """The coordinates of one piece, without those that its tangent space lacks."""
        n, parts = len(members), _native.sparse_parts(graph)
        order, parents = np.empty(n, np.int32), np.empty(n, np.int32)
        _native.kernels.shortest_path_tree(*parts, base, order, parents)

        # Only the base's own neighbours: a remote point that lists it would tilt the tangents.
        edges = np.arange(*graph.indptr[base : base + 2])
        edges = edges[np.argsort(graph.data[edges], kind="stable")[:k]]
        seeds, radii = np.r_[base, graph.indices[edges]], np.r_[0, graph.data[edges]]
        tangents = self._tangent_coordinates(members, graph, seeds)
        tangents = tangents[:, : max(tangents.any(axis=0).sum(), 1)]
        chart = np.empty((n, tangents.shape[1]))
        chart[: len(seeds)] = radii[:, None] * directions(tangents)

        rest = order[~np.isin(order, seeds)]
        ranks, anchors = inverse_order(np.r_[seeds, rest]), parents[rest]
        if rest.size:
            lengths, references = graph[rest, anchors], np.empty((len(rest), 2 * k), np.int32)
            _native.kernels.choose_references(*parts, ranks, len(seeds), anchors, references)
            around = members[np.c_[anchors, references]]
            if self._points.metric.is_precomputed:
                distances = self._given_distances(members[rest, None], around)
            else:
                distances = np.broadcast_to(lengths[:, None], around.shape)  # Only for their unit.
            sides = self._triangles(members[rest], NeighborGraph(around, distances))
            _native.kernels.place_by_angles(
                ranks[anchors], lengths, ranks[references], *sides, chart, chart[len(seeds) :]
            )
        return chart[ranks]

    def _place(self, rows: Rows, neighbors: NeighborGraph) -> FloatArray:
        neighbors = self._within_one_piece(neighbors)
        placed = np.empty((neighbors.n_samples, self._n_features_out))
        _native.kernels.place_by_angles(
            neighbors.indices[:, 0].copy(),
            lengths_of(neighbors.distances[:, 0], self._points.metric),
            neighbors.indices[:, 1:].copy(),
            *self._triangles(rows, neighbors),
            self._chart,
            placed,
        )
        return placed

    def _placing_neighbor_count(self) -> int:
        return max(self._n_fitted_neighbors, 2)

    def _embed_single_point(self) -> FloatArray:
        self._chart = super()._embed_single_point()
        return self._chart

    def _triangles(
        self, new: Rows | IndexArray, around: NeighborGraph
    ) -> tuple[FloatArray, FloatArray]:
        """The distances of the references from the anchor, and from the new point, over the step.

        The anchor is the first point ``around`` a new one, and the references are the others.
        """
        sides = np.empty((2, around.n_samples, around.n_neighbors - 1))
        with np.errstate(all="ignore"):  # The kernel leaves out what is not finite.
            if self._points.metric.is_precomputed:
                sides[0] = self._given_distances(around.indices[:, :1], around.indices[:, 1:])
                sides[1] = around.distances[:, 1:]
                sides /= around.distances[:, :1]
                return sides[0], sides[1]
            for block, grams in gram_blocks(self._points, around, new):
                step, squares = grams[:, 0, :1], grams.diagonal(axis1=1, axis2=2)[:, 1:]
                sides[:, block] = np.sqrt([step - 2 * grams[:, 0, 1:] + squares, squares] / step)
        return sides[0], sides[1]

    def _given_distances(self, first: IndexArray, second: IndexArray) -> FloatArray:
        """NaN where a sparse matrix has them in neither direction."""
        values = self._points.values
        rows, columns = (indices.ravel() for indices in np.broadcast_arrays(first, second))
        found = np.maximum(values[rows, columns], values[columns, rows]).reshape(second.shape)
        return np.where(found > 0, found, np.nan)

    @staticmethod
    def _remoteness(geodesics: FloatArray) -> FloatArray:
        return geodesics.max(axis=1)
