"""The bases of the methods that start from a neighbour graph."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

from sklearn.base import TransformerMixin

from manifold_fast._base.embedder import SCORE_NEIGHBORS, Embedder
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.fitted_map import FittedMap, Spacing
from manifold_fast._input.compact import result_dtype
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.parameters import check_count
from manifold_fast._search.accuracy import EXACT, Accuracy, AutoRecall
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points, find_points, without_isolated
from manifold_fast._types import Data, FloatArray, IndexArray, Rows, Shape


class GraphMethod(TransformerMixin, Estimator):
    """A mixin before `Embedder`. It gives `fit` a ``graph=`` for `_find_points`.

    Parameters
    ----------
    recall : float or "auto"
        The share of true neighbours that the search must find, from 20,000 rows. "auto" is enough
        to leave the result as good, and 1 is exact.

    Attributes
    ----------
    component_labels_ : array of shape (n_samples,)
        The connected component of each row in the neighbour graph.
    """

    #: What ``recall="auto"`` means. A method without that parameter searches exactly.
    _auto_accuracy: ClassVar[Accuracy] = EXACT
    #: What ``n_neighbors=None`` means, where there are rows enough.
    _default_neighbors: ClassVar[int] = 10
    #: The measured peak of a fit: the neighbour lists, and the matrices that are made from them.
    _bytes_per_edge: ClassVar[int] = 72

    n_neighbors: Any
    recall: AutoRecall = "auto"
    unique: bool = True
    _metric: Callable[..., Metric]
    _training_coordinates: Callable[..., FloatArray]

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
        if self.n_neighbors is None:
            return min(self._default_neighbors, n_rows - 1)
        check_count("n_neighbors", self.n_neighbors, n_rows - 1, f"n_samples={n_rows}")
        return self.n_neighbors

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        """How wide a ``graph=`` must be to spare the search; None if these settings take none."""
        return self._neighbor_count(n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        return self._search_points(rows, self._neighbor_count(rows.shape[0]), graph)

    def _search_points(self, rows: Rows, count: int, graph: Data) -> tuple[Points, NeighborGraph]:
        return find_points(
            rows,
            self._metric(),
            count,
            given=graph,
            accuracy=self._accuracy(),
            bytes_per_edge=self._bytes_per_edge,
            unique=self.unique,
            may_borrow=self._keeps_compact_rows,
        )

    def _accuracy(self) -> Accuracy:
        return self._auto_accuracy if self.recall == "auto" else Accuracy(float(self.recall))


class NeighborEmbedder(GraphMethod, Embedder):
    """A method that gives coordinates to the distinct training rows. It implements `_embed`."""

    _reads_only_distances = True

    embedding_: Annotated[FloatArray, Shape("rows", "components")]
    component_labels_: Annotated[IndexArray, Shape("rows", below="rows")]
    _map: FittedMap

    @abstractmethod
    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> Embedding:
        """The embedding of the points, of which there may be only one. ``y`` is by row."""

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> FloatArray:
        points, neighbors = without_isolated(*self._find_points(rows, graph))
        found = self._embed(points, neighbors, y)
        fitted = FittedMap.of(points, Spacing.of(neighbors), found, result_dtype(rows))
        self._keep(fitted, found.component_labels)
        return self.embedding_

    def _keep(self, fitted: FittedMap, labels: IndexArray) -> None:
        """Keep a map, and give each row the coordinates and the component of its point."""
        self._map, points = fitted, fitted.points
        self.component_labels_ = labels[points.point_of_row]
        self.embedding_ = fitted.layout[points.point_of_row]
        if len(isolated := points.isolated_rows):
            self.component_labels_[isolated] = labels.max() + 1
            self.embedding_[isolated] = fitted.place_isolated(points.isolated_values)

    def _transform(self, rows: Rows) -> FloatArray:
        return self._map.transform(rows)

    def _neighbors_before_and_after(self, rows: Rows) -> tuple[IndexArray, IndexArray]:
        return self._map.neighbors_before_and_after(rows, SCORE_NEIGHBORS)

    def inverse_transform(self, X: Data) -> Data:
        """Return the rows that coordinates stand for: local means of the training rows."""
        with self._inverting(X) as coordinates:
            return self._map.inverse(coordinates, self._table)

    def novelty(self, X: Data) -> FloatArray:
        """For each new row, the share of training rows that fit their surroundings better.

        `transform` puts every row somewhere on the map, even one that resembles nothing in it.
        Rows like the training data score evenly between 0 and 1, and foreign rows score 1.
        A row's mean distance to its nearest ten is divided by theirs, so density does not matter.
        """
        with self._applying(X) as rows:
            return self._map.novelty(rows)

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]
