"""The result of a neighbour search."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._input.parameters import check_count
from manifold_fast._types import FloatArray, IndexArray, Shape


@dataclass(frozen=True, eq=False)
class NeighborGraph:
    """The nearest neighbours of each row, ordered by distance and then by index.

    Attributes
    ----------
    indices : int32 array of shape (n_samples, n_neighbors)
    distances : array of shape (n_samples, n_neighbors)
    """

    indices: Annotated[IndexArray, Shape("points", "neighbors", below="points")]
    distances: Annotated[FloatArray, Shape("points", "neighbors")]

    @property
    def n_samples(self) -> int:
        return self.indices.shape[0]

    @property
    def n_neighbors(self) -> int:
        return self.indices.shape[1]

    def narrow(self, n_neighbors: int) -> "NeighborGraph":
        """Keep the nearest ``n_neighbors`` of each row."""
        check_count("n_neighbors", n_neighbors, self.n_neighbors, "this graph")
        return NeighborGraph(
            np.ascontiguousarray(self.indices[:, :n_neighbors]),
            np.ascontiguousarray(self.distances[:, :n_neighbors]),
        )

    def to_sparse(self) -> sp.csr_array:
        """The directed graph of distances. Zero distances are stored."""
        offsets = np.arange(self.n_samples + 1) * self.n_neighbors
        entries = self.distances.flatten(), self.indices.flatten(), offsets
        return sp.csr_array(entries, shape=(self.n_samples, self.n_samples))

    def component_labels(self) -> IndexArray:
        """The connected piece of each row, numbered in the order of the pieces' first rows."""
        labels = np.empty(self.n_samples, np.int32)
        _native.kernels.label_components(self.indices, labels)
        return labels


def stored_neighbor_counts(distances: sp.csr_array, skip_self: bool) -> IndexArray:
    """How many entries each row stores, with or without the one on the diagonal."""
    counts = np.diff(distances.indptr)
    if skip_self:
        owners = np.repeat(np.arange(len(counts), dtype=distances.indices.dtype), counts)
        counts[owners[owners == distances.indices]] -= 1
    return counts
