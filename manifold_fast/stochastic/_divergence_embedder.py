"""What SNE and t-SNE share around their optimisers."""

from abc import abstractmethod

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.perplexity import Perplexity, perplexity_neighbor_count
from manifold_fast._input.memory import require_memory
from manifold_fast._layout.initialization import given_start, starting_layout, unflattened_start
from manifold_fast._layout.sne_placement import FixedMap
from manifold_fast._search.accuracy import FOR_GAUSSIAN_AFFINITIES
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points, find_points
from manifold_fast._types import Data, FloatArray, IndexArray, Rows

# The graph, its probabilities, their symmetric form and its packed copy, at their peak.
_BYTES_PER_EDGE = 34


class DivergenceEmbedder(NeighborEmbedder):
    """Matches neighbour probabilities on the map to those of the data. `_embed` sets `_map`."""

    _auto_accuracy = FOR_GAUSSIAN_AFFINITIES

    kl_divergence_: float
    n_iter_: int
    _map: FixedMap | None

    @abstractmethod
    def _perplexity(self, n_rows: int) -> Perplexity:
        """The perplexity that was asked for, or the default for this many rows."""

    @abstractmethod
    def _weighs_all_pairs(self, is_sparse_graph: bool) -> bool:
        """Whether every other row counts as a neighbour."""

    def _neighbor_count(self, n_rows: int) -> int:
        return perplexity_neighbor_count(self._perplexity(n_rows), n_rows)

    def _find_points(self, rows: Rows, graph: Data) -> tuple[Points, NeighborGraph]:
        n_rows, metric = rows.shape[0], self._metric()
        count, alternative = self._neighbor_count(n_rows), "Use a lower perplexity."
        if self._weighs_all_pairs(metric.is_precomputed and sp.issparse(rows)):
            count, alternative = n_rows - 1, 'TSNE(method="barnes_hut") needs only neighbours.'
        if not isinstance(self.init, str):
            given_start(self.init, n_rows, self.n_components)
        require_memory(_BYTES_PER_EDGE * n_rows * count, type(self).__name__, alternative)
        return find_points(rows, metric, count, given=graph, accuracy=self._accuracy())

    def _component_labels(self, points: Points, graph: NeighborGraph) -> IndexArray:
        """All pairs always make one piece, so only the neighbours that carry weight count."""
        count = self._neighbor_count(len(points.point_of_row))
        return (graph.narrow(count) if count < graph.n_neighbors else graph).component_labels()

    def _attainable_perplexity(self, points: Points) -> FloatArray:
        """Where merged copies leave too few points for it, all would look equally near."""
        perplexity = np.array(self._perplexity(len(points.point_of_row)), np.float64, ndmin=1)
        n_others = len(points) - 1
        if len(points) < len(points.point_of_row):
            perplexity[perplexity >= n_others] = max(n_others / 3, 1)
        return perplexity

    def _start(self, points: Points, affinity: sp.csr_array, spread: float) -> FloatArray:
        random = check_random_state(self.random_state)
        init = self.init
        start = starting_layout(init, points, affinity, self.n_components, random, spread=spread)
        return start if isinstance(init, str) else unflattened_start(start, random, spread=spread)

    def _embed_single_point(self) -> FloatArray:
        self.kl_divergence_, self.n_iter_, self._map = 0.0, 0, None
        return super()._embed_single_point()

    def _placing_neighbor_count(self) -> int:
        assert self._map is not None
        count = perplexity_neighbor_count(self._map.perplexity, len(self._points) + 1)
        return min(count, self._n_fitted_neighbors)

    def _place(self, rows: Rows, neighbors: NeighborGraph) -> FloatArray:
        assert self._map is not None
        return self._map.place(neighbors)
