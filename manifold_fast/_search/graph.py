"""The result of a neighbour search."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.docstrings import plain_signature
from manifold_fast._input.parameters import check_count
from manifold_fast._input.precomputed import NEGATIVE_ROUNDING
from manifold_fast._search.layout import table
from manifold_fast._threads import use_threads
from manifold_fast._types import Data, FloatArray, IndexArray, Shape


@plain_signature
@dataclass(frozen=True, eq=False)
class NeighborGraph:
    """The nearest neighbours of each row, ordered by distance and then by index.

    `neighbor_graph` makes one, and every method that is built on neighbours takes it as
    ``fit(X, graph=...)``. A row is not its own neighbour.

    Attributes
    ----------
    indices : int32 array of shape (n_samples, n_neighbors)
    distances : array of shape (n_samples, n_neighbors)
    recall : float or None
        The share of the true neighbours that the search found, on a sample of the rows. It is 1
        for exact search, and None for a graph that was made in another way.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> graph = mf.neighbor_graph([[0.0], [1.0], [3.0]], 2)
    >>> graph.narrow(1).to_sparse().toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 2., 0.]])
    >>> mf.NeighborGraph.from_sparse(graph.to_sparse()).n_neighbors
    2
    """

    indices: Annotated[IndexArray, Shape("points", "neighbors", below="points")]
    distances: Annotated[FloatArray, Shape("points", "neighbors")]
    recall: float | None = None

    @property
    def n_samples(self) -> int:
        return self.indices.shape[0]

    @property
    def n_neighbors(self) -> int:
        return self.indices.shape[1]

    def __repr__(self) -> str:
        return f"NeighborGraph(n_samples={self.n_samples}, n_neighbors={self.n_neighbors})"

    def narrow(self, n_neighbors: int) -> "NeighborGraph":
        """Keep the nearest ``n_neighbors`` of each row."""
        check_count("n_neighbors", n_neighbors, self.n_neighbors, "this graph")
        return NeighborGraph(
            np.ascontiguousarray(self.indices[:, :n_neighbors]),
            np.ascontiguousarray(self.distances[:, :n_neighbors]),
            self.recall if self.recall == 1 or n_neighbors == self.n_neighbors else None,
        )

    def to_sparse(self) -> sp.csr_array:
        """The directed graph of distances, each row nearest first. Zero distances are stored."""
        is_edge = self.indices >= 0  # Approximate indexes pad with -1.
        offsets = np.r_[0, np.cumsum(is_edge.sum(axis=1))]
        offsets = offsets.astype(np.int32 if offsets[-1] < 2**31 else np.int64)
        entries = self.distances[is_edge], self.indices[is_edge], offsets
        return sp.csr_array(entries, (self.n_samples, self.n_samples))

    @classmethod
    def from_sparse(cls, distances: Data, n_neighbors: int | None = None) -> "NeighborGraph":
        """Read a square sparse matrix of distances, whose diagonal is ignored.

        Each row keeps its ``n_neighbors`` least entries, stored zeros among them. The default is
        as many as the shortest row has.
        """
        matrix = check_sparse_graph(distances)
        fewest = int(stored_neighbor_counts(matrix, skip_self=True).min())
        n_neighbors = fewest if n_neighbors is None else n_neighbors
        check_count("n_neighbors", n_neighbors, fewest, "the shortest row of this graph")
        with use_threads(None):
            return nearest_stored(matrix, n_neighbors)

    def component_labels(self) -> IndexArray:
        """The connected component of each row, numbered in the order of their first rows."""
        indices = np.ascontiguousarray(self.indices, np.int32)
        if indices.size and indices.view(np.uint32).max() >= self.n_samples:
            raise ValueError(f"This graph has indices outside its {self.n_samples} rows.")
        labels = np.empty(self.n_samples, np.int32)
        _native.kernels.label_components(indices, labels)
        return labels


def sparse_rows(indices: IndexArray, values: FloatArray, n_columns: int) -> sp.csr_array:
    """A CSR view of rows of equal length."""
    width = np.int32 if indices.size < 2**31 else np.int64
    offsets = np.arange(len(indices) + 1, dtype=width) * indices.shape[1]
    return sp.csr_array((values.ravel(), indices.ravel(), offsets), (len(indices), n_columns))


def check_sparse_graph(distances: Data) -> sp.csr_array:
    """The graph as a square CSR array of finite distances, which may share the caller's memory."""
    if not sp.issparse(distances):
        raise TypeError(
            "A graph must be a NeighborGraph or a SciPy sparse matrix of distances; got "
            f"{type(distances).__name__}."
        )
    if distances.ndim != 2 or distances.shape[0] != distances.shape[1]:
        raise ValueError(f"A graph must be square; got the shape {distances.shape}.")
    matrix = sp.csr_array(distances, dtype="f4" if distances.dtype == np.float32 else "f8")
    try:
        matrix.check_format(full_check=True)  # Kernels trust the indices.
    except ValueError as error:
        raise ValueError(f"This graph is malformed: {error}.") from None
    matrix.data = check_edge_lengths(
        matrix.data, lambda entry: (entry_rows(matrix)[entry], matrix.indices[entry])
    )
    return matrix


def check_edge_lengths(lengths: FloatArray, locate: Callable[[int], tuple[Any, Any]]) -> FloatArray:
    """The lengths, with those that have rounded below zero set to zero in a copy.

    Other negative or non-finite ones are refused. ``locate`` gives the rows of a flat position.
    """
    is_valid = (lengths >= -NEGATIVE_ROUNDING) & (lengths < np.inf)
    if not is_valid.all():
        row, column = locate(entry := int(is_valid.argmin()))
        raise ValueError(
            f"The distances in a graph must be finite and not negative, but entry ({row}, "
            f"{column}) is {lengths.flat[entry]:g}."
        )
    return np.maximum(lengths, 0) if (lengths < 0).any() else lengths


def without_self(found: NeighborGraph, own: IndexArray) -> NeighborGraph:
    """The neighbours of the rows ``own``, from a query of those rows for one neighbour more."""
    is_self = found.indices == own[:, None]
    is_self[:, -1] |= ~is_self.any(axis=1)  # A row can be crowded out by its duplicates.
    shape = len(own), found.n_neighbors - 1
    return NeighborGraph(
        found.indices[~is_self].reshape(shape), found.distances[~is_self].reshape(shape)
    )


def entry_rows(matrix: sp.csr_array) -> IndexArray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def stored_neighbor_counts(distances: sp.csr_array, skip_self: bool) -> IndexArray:
    """How many entries each row stores, with or without the one on the diagonal."""
    counts = np.diff(distances.indptr)
    if not skip_self:
        return counts
    rows = entry_rows(distances)
    return counts - np.bincount(rows[rows == distances.indices], minlength=len(counts))


def nearest_stored(matrix: sp.csr_array, n_neighbors: int) -> NeighborGraph:
    """The graph of each row's smallest entries off the diagonal. Every row must have enough."""
    n_rows, counts = matrix.shape[0], np.diff(matrix.indptr)
    if (counts == counts[0]).all():
        # Rows that are in order keep it: their ties may have been broken before rounding.
        indices, distances = matrix.indices.reshape(n_rows, -1), matrix.data.reshape(n_rows, -1)
        is_self = indices == np.arange(n_rows)[:, None]
        first = int(is_self[:, 0].all())
        if not is_self[:, first:].any() and (distances[:, 1:] >= distances[:, :-1]).all():
            kept = slice(first, first + n_neighbors)
            return NeighborGraph(indices[:, kept].astype(np.int32, "C"), distances[:, kept].copy())
    shape = n_rows, n_neighbors
    indices, distances = np.empty(shape, np.int32), np.empty(shape, matrix.dtype)
    request = _native.kernels.NearestRequest(True, n_neighbors, indices.ravel(), distances.ravel())
    _native.kernels.select_given(table(matrix), 0, request)
    return NeighborGraph(indices, distances)
