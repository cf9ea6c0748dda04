"""What the local methods share: pieces, strays, and the placing of new rows."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.barycentric import RIDGE, place_barycentric
from manifold_fast._graph.components import keep_neighbors, members_of_pieces, piece_offsets
from manifold_fast._graph.local_grams import require_distances_among_neighbors
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.alignment import Aligned, Patches
from manifold_fast._spectral.partition import closed_classes, find_strays, label_pieces
from manifold_fast._threads import limit_blas
from manifold_fast._types import (
    Count,
    Data,
    FloatArray,
    IndexArray,
    Mask,
    MetricName,
    NonNegative,
    Rows,
    Seed,
    Shape,
    Verbosity,
)

EigenSolver: TypeAlias = Literal["auto", "arpack", "dense"]

# Enough to fix a noisy tangent plane, and few enough not to bridge the folds of a surface.
_USUAL_NEIGHBORS = 12


class LocalEmbedder(NeighborEmbedder):
    """A method implements `_embed_piece`."""

    reconstruction_error_: float
    _pieces: Annotated[IndexArray, Shape("points", below="rows")]
    _ridge: float

    @abstractmethod
    def _embed_piece(self, patches: Patches, n_components: int) -> Aligned:
        """Up to ``n_components`` orthonormal, centred columns for one connected piece."""

    def _least_neighbors(self) -> int:
        return self.n_components

    def _strays(self, graph: NeighborGraph) -> Mask:
        return find_strays(graph)

    def _neighbor_count(self, n_rows: int) -> int:
        check_count("n_components", self.n_components, n_rows - 1, f"n_samples={n_rows}")
        least = self._least_neighbors()
        count = self.n_neighbors or min(max(_USUAL_NEIGHBORS, least + least // 2), n_rows - 1)
        if self.n_neighbors:
            reason = f"n_samples={n_rows} and n_components={self.n_components}"
            check_count("n_neighbors", count, n_rows - 1, reason, least)
        return count

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> FloatArray:
        self.reconstruction_error_ = 0.0
        self._ridge = float(getattr(self, "reg", RIDGE))
        return super()._fit(rows, y, graph)

    def _embed_single_point(self) -> FloatArray:
        self._pieces = np.zeros(1, np.int32)
        return super()._embed_single_point()

    def _embed(self, points: Points, graph: NeighborGraph, y: Data) -> FloatArray:
        require_distances_among_neighbors(points, graph)
        classes = closed_classes(graph.indices)
        labels = label_pieces(graph, classes, self._strays(graph))
        aligned = labels >= 0
        layout = np.zeros((len(points), self.n_components))
        for members in members_of_pieces(labels):
            patches = Patches(points, members, _rows_of(graph, members), classes[members])
            with limit_blas():
                vectors, error = self._embed_piece(
                    patches, min(self.n_components, len(members) - 1)
                )
            # Equal areas for each point, whatever the size of its piece.
            share = len(members) / np.count_nonzero(aligned)
            layout[members, : vectors.shape[1]] = share * vectors
            self.reconstruction_error_ += float(share**2 * error)
        layout[aligned] += piece_offsets(layout[aligned], labels[aligned])[labels[aligned]]
        self._place_left_out(points, graph, layout, labels)
        self._pieces, self.component_labels_ = labels, labels[points.point_of_row]
        return layout

    def _place_left_out(
        self, points: Points, graph: NeighborGraph, layout: FloatArray, labels: IndexArray
    ) -> None:
        """Fill in the coordinates and labels, working outwards from the aligned points."""
        while (waiting := np.flatnonzero(labels < 0)).size:
            is_known = labels[graph.indices[waiting]] >= 0
            ready = waiting[is_known.any(axis=1)]
            known = keep_neighbors(_rows_of(graph, ready), is_known[is_known.any(axis=1)])
            layout[ready] = place_barycentric(points, ready, known, layout, labels)
            labels[ready] = labels[known.indices[:, 0]]

    def _place(self, rows: Rows, neighbors: NeighborGraph) -> FloatArray:
        return place_barycentric(
            self._points, rows, neighbors, self._layout, self._pieces, self._ridge
        )


def _rows_of(graph: NeighborGraph, rows: IndexArray) -> NeighborGraph:
    if len(rows) == graph.n_samples:
        return graph
    return NeighborGraph(graph.indices[rows], graph.distances[rows])


class TangentEmbedder(LocalEmbedder):
    """The parameters of the methods that work in tangent coordinates."""

    def __init__(
        self,
        *,
        n_neighbors: Count | None = None,
        n_components: Count = 2,
        metric: MetricName = "euclidean",
        metric_params: dict[str, Any] | None = None,
        eigen_solver: EigenSolver = "auto",
        tol: NonNegative = 1e-6,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _solver(self) -> Solver:
        return Solver.of(self.eigen_solver, self.tol, self.random_state)
