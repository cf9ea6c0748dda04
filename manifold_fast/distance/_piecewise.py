"""The bases of the methods that flatten each connected piece of the graph by itself."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, ClassVar

import numpy as np
import scipy.sparse as sp

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.components import in_nearest_piece, keep_neighbors, members_of_pieces
from manifold_fast._graph.shortest_paths import geodesics_from, path_graph
from manifold_fast._input.parameters import check_count
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.metric import Metric
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._spectral.classical_scaling import classical_scaling
from manifold_fast._types import FloatArray, IndexArray, Shape

# A small piece has its centre found from all its distances, and a large one from a sample.
_EXACT_CENTRE_POINTS, _CENTRE_SOURCES = 1000, 32


def lengths_of(distances: FloatArray, metric: Metric) -> FloatArray:
    """Distances as float64 lengths, which add up along a path. Those of angles are chords."""
    lengths = distances.astype(np.float64)
    if metric.is_angular:
        lengths *= 2
    return np.sqrt(lengths) if metric.is_squared else lengths


def directions(vectors: FloatArray) -> FloatArray:
    """The rows at length 1. One that has no direction gets that of the first axis."""
    lengths = np.hypot.reduce(vectors, axis=1, keepdims=True, initial=0)
    fallback = np.repeat(np.eye(1, vectors.shape[1]), len(vectors), axis=0)
    return np.divide(vectors, lengths, out=fallback, where=lengths > 0)


class PiecewiseEmbedder(NeighborEmbedder):
    """``n_neighbors=None`` stands for `_default_neighbors`, or as many as small data has."""

    _default_neighbors: ClassVar[int]

    def _neighbor_count(self, n_rows: int) -> int:
        check_count("n_components", self.n_components, n_rows, f"n_samples={n_rows}")
        if self.n_neighbors is None:
            return min(self._default_neighbors, n_rows - 1)
        return super()._neighbor_count(n_rows)

    @property
    def _labels(self) -> IndexArray:
        """The piece of each point."""
        labels = self.component_labels_
        return labels if len(labels) == len(self._points) else labels[self._points.first_row]

    def _pieces(self, neighbors: NeighborGraph) -> Iterator[tuple[IndexArray, sp.csr_array]]:
        """The points of each piece, and the path graph among them."""
        lengths = lengths_of(neighbors.distances, self._points.metric)
        places = np.empty(neighbors.n_samples, np.int32)
        for members in members_of_pieces(self._labels):
            places[members] = np.arange(len(members))
            own = NeighborGraph(places[neighbors.indices[members]], lengths[members])
            yield members, path_graph(own)

    def _within_one_piece(self, neighbors: NeighborGraph) -> NeighborGraph:
        return keep_neighbors(neighbors, in_nearest_piece(neighbors, self._labels))


class NormalCoordinates(PiecewiseEmbedder):
    """A method that maps a piece into the tangent space at one base point."""

    base_points_: Annotated[IndexArray, Shape("pieces", below="rows")]

    @staticmethod
    @abstractmethod
    def _remoteness(geodesics: FloatArray) -> FloatArray:
        """From each point's distances to some others, what the default base point has least of."""

    def _neighbor_count(self, n_rows: int) -> int:
        if self.base_point is not None:
            check_count("base_point", self.base_point, n_rows - 1, f"n_samples={n_rows}", least=0)
        return super()._neighbor_count(n_rows)

    def _embed_single_point(self) -> FloatArray:
        self.base_points_ = np.zeros(1, np.int32)
        return super()._embed_single_point()

    def _based_pieces(
        self, neighbors: NeighborGraph
    ) -> Iterator[tuple[IndexArray, sp.csr_array, int]]:
        """As `_pieces`, with the place of the base point among the members."""
        points = self._points
        given = -1 if self.base_point is None else points.point_of_row[self.base_point]
        self.base_points_ = np.empty(self.component_labels_.max() + 1, np.int32)
        for piece, (members, graph) in enumerate(self._pieces(neighbors)):
            if given in members:
                base = int(np.searchsorted(members, given))
            else:
                n = len(members)
                count = n if n <= _EXACT_CENTRE_POINTS else _CENTRE_SOURCES
                sources = np.arange(count) * n // count
                base = int(self._remoteness(geodesics_from(graph, sources)).argmin())
            self.base_points_[piece] = points.first_row[members[base]]
            yield members, graph, base

    def _tangent_coordinates(
        self, members: IndexArray, graph: sp.csr_array, patch: IndexArray
    ) -> FloatArray:
        """The principal components of some members, measured from the first of them."""
        values, metric, chosen = self._points.values, self._points.metric, members[patch]
        if not metric.is_precomputed:
            measured = pairwise_distances(values[chosen], values[chosen], metric)
            distances = lengths_of(measured, metric).astype(values.dtype)
        elif isinstance(values, np.ndarray):
            distances = values[np.ix_(chosen, chosen)]
        else:
            distances = geodesics_from(graph, patch)[patch]
        layout = classical_scaling(distances, self.n_components).layout
        return layout - layout[0]
