"""The bases of the methods that start from a neighbour graph."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Self

import numpy as np

from manifold_fast._base.embedder import SCORE_NEIGHBORS, Embedder
from manifold_fast._input.parameters import check_count
from manifold_fast._search.accuracy import EXACT, Accuracy
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points, find_points
from manifold_fast._search.search import NeighborSearch
from manifold_fast._types import Data, FloatArray, IndexArray, Rows, Shape

# Enough neighbours to average out chance, and few enough to stay local.
_NOVELTY_NEIGHBORS = 10
# Bounds the neighbour lists that `transform` holds at once.
_TRANSFORM_BLOCK = 2**16


def snap(
    placed: FloatArray, neighbors: NeighborGraph, layout: FloatArray, radius: float
) -> FloatArray:
    """Return training rows to their own coordinates, and the rows around them smoothly."""
    nearest, reach = neighbors.distances[:, 0], radius * neighbors.distances[:, 1]
    close = np.flatnonzero(nearest <= reach)
    if close.size:
        t = (nearest[close] / np.where(reach[close] > 0, reach[close], 1))[:, None]
        freedom = t**3 * (10 - 15 * t + 6 * t**2)  # Flat at both ends.
        anchors = layout[neighbors.indices[close, 0]]
        placed[close] = anchors + freedom * (placed[close] - anchors)
    return placed


class GraphMethod(Embedder):
    """An embedder whose `fit` takes ``graph=``. Its `_fit` hands that to `_find_points`."""

    #: What ``recall="auto"`` means. A method without that parameter searches exactly.
    _auto_accuracy: ClassVar[Accuracy] = EXACT

    @abstractmethod
    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> FloatArray | None: ...

    def fit(self, X: Data, y: Data = None, *, graph: Data = None) -> Self:
        """Fit to the rows of ``X``.

        ``graph`` spares the neighbour search: a `NeighborGraph` or a sparse matrix of distances
        that was built for these rows under this metric.
        """
        with self._fitting(X) as rows:
            self._fit(rows, y, graph)
        return self

    def fit_transform(self, X: Data, y: Data = None, *, graph: Data = None) -> FloatArray:
        """Fit to the rows of ``X``, as `fit` does, and return their coordinates."""
        with self._fitting(X) as rows:
            return self._training_coordinates(rows, self._fit(rows, y, graph))

    def _neighbor_count(self, n_rows: int) -> int:
        """How many other rows each row needs. Refuses parameters that ``n_rows`` cannot meet."""
        check_count("n_neighbors", self.n_neighbors, n_rows - 1, f"n_samples={n_rows}")
        return self.n_neighbors

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        """How wide a ``graph=`` must be to spare the search; None if these settings take none."""
        return self._neighbor_count(n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        n_neighbors = self._neighbor_count(rows.shape[0])
        return find_points(
            rows, self._metric(), n_neighbors, given=graph, accuracy=self._accuracy()
        )

    def _accuracy(self) -> Accuracy:
        recall = getattr(self, "recall", "auto")
        return self._auto_accuracy if recall == "auto" else Accuracy(float(recall))


class NeighborEmbedder(GraphMethod):
    """A method that gives each training row coordinates, and places new rows among them.

    It implements `_embed` and `_place`, and sees only the distinct points.
    """

    #: A new row is drawn onto its nearest point once it is nearer to it than this share of the
    #: distance to the next. Zero suits a `_place` that passes through the points by itself.
    _snap_radius: ClassVar[float] = 0.1

    embedding_: Annotated[FloatArray, Shape("rows", "components")]
    component_labels_: Annotated[IndexArray, Shape("rows", below="rows")]
    _points: Points
    _layout: Annotated[FloatArray, Shape("points", "components")]
    _spacings: Annotated[FloatArray, Shape("rows")]
    _n_fitted_neighbors: int

    @abstractmethod
    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> FloatArray:
        """The coordinates of two or more points. ``y`` is as the user gave it, one for each row."""

    @abstractmethod
    def _place(self, rows: Rows, neighbors: NeighborGraph) -> FloatArray:
        """The coordinates of new rows, from their nearest points and `_layout`."""

    def _embed_single_point(self) -> FloatArray:
        """Stands in for `_embed` when all rows are equal."""
        return np.zeros((1, self.n_components))

    def _component_labels(self, points: Points, graph: NeighborGraph) -> IndexArray:
        """The piece of the data that each point lies in."""
        return graph.component_labels()

    def _placing_neighbor_count(self) -> int:
        """How many neighbours `_place` is given, where there are that many points."""
        return self._n_fitted_neighbors

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> FloatArray:
        points, neighbors = self._find_points(rows, graph)
        self._points = points
        self._n_fitted_neighbors = neighbors.n_neighbors
        self._spacings = np.sort(self._spacing(neighbors)[points.point_of_row])
        self.component_labels_ = self._component_labels(points, neighbors)[points.point_of_row]
        layout = (
            self._embed(points, neighbors, y) if len(points) > 1 else self._embed_single_point()
        )
        self._layout = np.ascontiguousarray(layout, rows.dtype)
        self.embedding_ = self._layout[points.point_of_row]
        return self.embedding_

    def _transform(self, rows: Rows) -> FloatArray:
        n_rows = rows.shape[0]
        if len(self._points) == 1:
            return np.zeros((n_rows, self._n_features_out))
        if n_rows > _TRANSFORM_BLOCK:
            starts = range(0, n_rows, _TRANSFORM_BLOCK)
            return np.vstack([self._transform(rows[i : i + _TRANSFORM_BLOCK]) for i in starts])
        count = self._placing_neighbor_count()
        neighbors = self._points.query(rows, max(count, 2))
        placed = self._place(rows, neighbors.narrow(1) if count == 1 else neighbors)
        return snap(placed, neighbors, self._layout, self._snap_radius)

    def _neighbors_before_and_after(self, rows: Rows) -> tuple[IndexArray, IndexArray]:
        before = self._points.query(rows, SCORE_NEIGHBORS)
        placed = np.ascontiguousarray(self._transform(rows))
        after = NeighborSearch(self._layout, Metric()).query(placed, before.n_neighbors)
        return before.indices, after.indices

    def novelty(self, X: Data) -> FloatArray:
        """For each new row, the share of training rows that lie closer to their neighbours.

        `transform` puts every row somewhere on the map, even one that resembles nothing in it.
        Rows like the training data score evenly between 0 and 1, and foreign rows score 1.
        Closeness is the mean distance to the nearest ten, or to as many as the fit used.
        """
        with self._applying(X) as rows:
            count = max(min(self._n_fitted_neighbors, _NOVELTY_NEIGHBORS), 1)
            spacings = self._spacing(self._points.query(rows, count))
        return np.searchsorted(self._spacings, spacings) / len(self._spacings)

    @staticmethod
    def _spacing(neighbors: NeighborGraph) -> FloatArray:
        nearest = neighbors.distances[:, :_NOVELTY_NEIGHBORS]
        return nearest.sum(axis=1, dtype=np.float64) / max(nearest.shape[1], 1)

    @property
    def _n_features_out(self) -> int:
        return self._layout.shape[1]
