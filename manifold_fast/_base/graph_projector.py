"""The bases of the methods that learn a map of the features from a neighbour graph."""

from typing import ClassVar

from manifold_fast._base.neighbor_embedder import GraphMethod
from manifold_fast._base.projector import Projector
from manifold_fast._input.duplicates import first_duplicates
from manifold_fast._search.accuracy import NEARLY_EXACT
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import Points
from manifold_fast._subspace.feature_spaces import FeatureSpace
from manifold_fast._subspace.graph_embedding import laplacian
from manifold_fast._subspace.marginal_graphs import listed_neighbor_count, marginal_graphs
from manifold_fast._types import Data, IndexArray, Rows

# Under these kernels, rows have the same neighbours as their features.
_ORDER_KEEPING_KERNELS = (None, "linear", "rbf", "exponential")


class FeatureGraphMethod(GraphMethod):
    """A method whose metric only picks neighbours, and which needs the features too."""

    _auto_accuracy = NEARLY_EXACT
    #: ``n_neighbors`` where none is given and there are rows enough.
    _default_neighbors: ClassVar[int] = 10

    def _metric(self) -> Metric:
        metric = super()._metric()
        if metric.is_precomputed:
            raise ValueError(
                f"{type(self).__name__} projects features, so metric='precomputed' cannot apply. "
                "Pass the features as X, and their neighbours as fit(X, graph=...)."
            )
        return metric

    def _neighbor_count(self, n_rows: int) -> int:
        if self.n_neighbors is None:
            return min(self._default_neighbors, n_rows - 1)
        return super()._neighbor_count(n_rows)


class MarginalGraphMethod(FeatureGraphMethod):
    """A method on the graphs of marginal Fisher analysis. ``n_neighbors`` counts within a class."""

    _default_neighbors = 5

    def _neighbor_count(self, n_rows: int) -> int:
        return listed_neighbor_count(super()._neighbor_count(n_rows), n_rows)

    def _marginal_laplacians(
        self, points: Points, neighbors: NeighborGraph, codes: IndexArray
    ) -> tuple[Rows, Rows]:
        n_kin = super()._neighbor_count(len(codes))
        intrinsic, penalty = marginal_graphs(points, neighbors, codes, n_kin, self.n_pairs)
        return laplacian(intrinsic), laplacian(penalty)


class GraphProjector(Projector, FeatureGraphMethod):
    """A projector that starts from a neighbour graph."""

    def _space_and_neighbors(
        self, rows: Rows, graph: Data
    ) -> tuple[FeatureSpace, Points, NeighborGraph]:
        """Euclidean neighbours are those among the kernel's features, unless a graph is given."""
        self._neighbor_count(rows.shape[0])
        if self._kernel_picks_neighbors and (graph is None or self._kernel_name == "precomputed"):
            space = self._feature_space(rows)
            return space, *self._find_points(space.features[first_duplicates(rows)], graph)
        points, neighbors = self._find_points(rows, graph)
        return self._feature_space(rows), points, neighbors

    @property
    def _kernel_picks_neighbors(self) -> bool:
        reorders = self._kernel_name not in _ORDER_KEEPING_KERNELS
        return self._kernel_name == "precomputed" or (
            reorders and self._metric().name == "euclidean"
        )

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        return None if self._kernel_picks_neighbors else self._neighbor_count(n_rows)


def features_of(points: Points, space: FeatureSpace) -> Rows:
    """The features of the distinct points."""
    has_copies = len(points) < space.features.shape[0]
    return space.features[points.first_row] if has_copies else space.features
