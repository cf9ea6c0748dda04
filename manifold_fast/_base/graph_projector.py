"""The bases of the methods that learn a map of the features from a neighbour graph."""

from manifold_fast._base.embedder import Embedder
from manifold_fast._base.neighbor_embedder import GraphMethod
from manifold_fast._base.projector import Projector
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._input.duplicates import first_duplicates
from manifold_fast._search.accuracy import NEARLY_EXACT
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._subspace.feature_spaces import FeatureSpace
from manifold_fast._subspace.marginal_graphs import listed_neighbor_count, marginal_graphs
from manifold_fast._threads import use_threads
from manifold_fast._types import Data, IndexArray, Rows

# Under these kernels, rows have the same neighbours as their features.
_ORDER_KEEPING_KERNELS = (None, "linear", "rbf", "exponential")
# The default ``n_neighbors`` that goes with the paper's penalty graph.
_TEXTBOOK_NEIGHBORS = 5


def refuse_precomputed_metric(method: GraphMethod) -> None:
    if method._metric().is_precomputed:
        raise ValueError(
            f"{type(method).__name__} projects features, so metric='precomputed' cannot apply. "
            "Pass the features as X, and their neighbours as fit(X, graph=...)."
        )


class GraphProjector(Projector, GraphMethod, Embedder):
    """A projector that starts from a neighbour graph.

    Parameters
    ----------
    n_components : int or None
        The default is 2.
    n_neighbors : int or None
        The neighbours of each row. The default is 10.
    metric : str or callable
        The distance that picks neighbours.
    """

    _auto_accuracy = NEARLY_EXACT

    def _space_and_neighbors(
        self, rows: Rows, graph: Data, codes: IndexArray | None = None
    ) -> tuple[FeatureSpace, Points, NeighborGraph]:
        """The feature space, the distinct points, and their neighbours.

        Euclidean neighbours are those among the kernel's features, unless a graph is given.
        """
        refuse_precomputed_metric(self)
        self._neighbor_count(rows.shape[0])
        space = self._feature_space(rows, codes)
        if self._kernel_picks_neighbors and (graph is None or self._kernel_name == "precomputed"):
            rows = space.features[first_duplicates(rows)]
        with use_threads(None):  # The search holds BLAS to one thread.
            return space, *self._find_points(rows, graph)

    @property
    def _kernel_picks_neighbors(self) -> bool:
        reorders = self._kernel_name not in _ORDER_KEEPING_KERNELS
        return self._kernel_name == "precomputed" or (
            reorders and self._metric().name == "euclidean"
        )

    def _shareable_neighbor_count(self, n_rows: int) -> int | None:
        return None if self._kernel_picks_neighbors else self._neighbor_count(n_rows)


class MarginalGraphMethod(GraphMethod, Embedder):
    """A method on the graphs of marginal Fisher analysis.

    Parameters
    ----------
    n_neighbors : int or None
        The neighbours of each sample within its class, or as many as the class has. The default is
        10, or 5 with ``n_pairs``.
    n_pairs : int or None
        Gives the paper's graphs, which push apart this many shortest pairs for each class. By
        default each sample is pushed from its 20 nearest of other classes, and both graphs are
        scaled to nearly equal degrees.
    metric : str or callable
        The distance that picks neighbours.
    """

    _auto_accuracy = NEARLY_EXACT
    _bytes_per_edge = 120

    n_pairs: int | None

    def _neighbor_count(self, n_rows: int) -> int:
        return listed_neighbor_count(self._same_class_count(n_rows), n_rows)

    def _same_class_count(self, n_rows: int) -> int:
        is_textbook = self.n_neighbors is None and self.n_pairs is not None
        return _TEXTBOOK_NEIGHBORS if is_textbook else super()._neighbor_count(n_rows)

    @use_threads(None)
    def _marginal_laplacians(
        self, points: Points, neighbors: NeighborGraph, codes: IndexArray
    ) -> tuple[Rows, Rows]:
        """The Laplacians of the intrinsic graph and of the penalty graph."""
        n_neighbors = self._same_class_count(len(codes))
        intrinsic, penalty = marginal_graphs(points, neighbors, codes, n_neighbors, self.n_pairs)
        return laplacian(intrinsic), laplacian(penalty)
