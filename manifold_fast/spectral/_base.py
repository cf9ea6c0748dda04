"""Nyström's extension: an eigenvector at a new row is a weighted mean of its values nearby."""

from typing import Annotated

import numpy as np

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._graph.barycentric import weighted_sums
from manifold_fast._graph.components import in_nearest_piece, piece_offsets
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._spectral.eigenmaps import Spectrum, extension_gains
from manifold_fast._types import FloatArray, IndexArray, Shape


class NystromEmbedder(NeighborEmbedder):
    _pieces: Annotated[IndexArray, Shape("points", below="rows")]
    #: What a new row averages: the layout, with each piece stretched by the gains of its axes.
    _extension: Annotated[FloatArray, Shape("points", "components")]

    def _set_pieces(self, pieces: IndexArray, extension: FloatArray) -> None:
        self._pieces, self._extension = pieces, extension
        self.component_labels_ = pieces[self._points.point_of_row]

    def _embed_single_point(self) -> FloatArray:
        layout = super()._embed_single_point()
        self._set_pieces(np.zeros(1, np.int32), layout)
        return layout

    def _extend(self, neighbors: NeighborGraph, log_weights: FloatArray) -> FloatArray:
        log_weights = np.where(in_nearest_piece(neighbors, self._pieces), log_weights, -np.inf)
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        return weighted_sums(weights, neighbors.indices, self._extension)


def lay_out(spectrum: Spectrum, scales: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The layout and its extension, from eigenvectors that are scaled for each piece and axis."""
    labels = spectrum.labels
    layout = spectrum.vectors * scales[labels]
    offsets = piece_offsets(layout, labels)[labels]
    return layout + offsets, layout * extension_gains(spectrum.values)[labels] + offsets


def heat_exponents(distances: FloatArray, bandwidth: float, n_held: int = 0) -> FloatArray:
    """The logarithms of the Gaussian weights, ``-distance² / bandwidth``.

    The nearest ``n_held`` of each row weigh at least 1 / e, so that a remote point stays attached.
    """
    squares = np.square(distances, dtype=np.float64)
    exponents = squares / -bandwidth
    if n_held:
        held = squares[:, :n_held]
        exponents[:, :n_held] = held / -np.maximum(held[:, -1:], bandwidth)
    return exponents


def median_square(distances: FloatArray) -> float:
    """A bandwidth that outliers do not move. It is 1 if all the distances are zero."""
    positive = distances[distances > 0]
    return float(np.median(np.square(positive, dtype=np.float64))) if positive.size else 1.0
