"""Local alignment: the global coordinates that best satisfy constraints on each neighbourhood.

A patch is a point and then its k neighbours. A method's rule gives vectors v on each patch, and
the embedding minimises the sum of (v · y)²: the lowest eigenvectors of a sparse matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.local_grams import gram_blocks, small_eigenpairs
from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.sparse_operators import square_matrix
from manifold_fast._progress import progress
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.localization import (
    LEAST_POINTS,
    Repairs,
    is_localized,
)
from manifold_fast._types import FloatArray, IndexArray

#: A direction with less of a patch's or a chart's variance than this is rounding.
NO_EXTENT = 1e-11
# The alignment matrix, and the copy of it that the eigensolver reorders.
_BYTES_PER_ENTRY = 24


class Aligned(NamedTuple):
    #: Orthonormal, centred columns.
    vectors: FloatArray
    #: The objective at those vectors.
    error: float


@dataclass(frozen=True, eq=False)
class Patches:
    """The neighbourhoods of ``members``, which list no other points."""

    points: Points
    members: IndexArray
    neighbors: NeighborGraph
    #: As the function `closed_classes` gives them.
    closed_classes: IndexArray
    repairs: Repairs

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def indices(self) -> IndexArray:
        """Each patch's points, numbered among the members."""
        indices = self.neighbors.indices
        if len(self) < len(self.points):
            indices = np.searchsorted(self.members, indices)
        return np.hstack([np.arange(len(self))[:, None], indices], dtype=np.int32)

    @property
    def radii(self) -> FloatArray:
        return self.neighbors.distances[:, -1]

    def map(self, rule: Callable[[FloatArray], FloatArray]) -> FloatArray:
        """Apply a function to stacks of Gram matrices of the differences from each centre."""
        results = []
        with progress("Neighbourhoods", len(self)) as advance:
            for _, grams in gram_blocks(self.points, self.neighbors, self.members):
                results.append(rule(grams))
                advance(len(grams))
        return np.concatenate(results)

    def matrix(self, values: FloatArray) -> sp.csr_array:
        """The square matrix with one vector on each patch as its rows."""
        offsets = np.arange(len(self) + 1) * self.indices.shape[1]
        return square_matrix(offsets, self.indices.flatten(), values.ravel())

    def align(self, vectors: FloatArray, *, complement: bool = False) -> sp.csr_array:
        """Sum ``VᵀV``, or ``I - VᵀV``, over patches. V, of shape (count, k + 1), is a patch's."""
        n = len(self)
        offsets = np.empty(n + 1, np.int64)
        alignment = _native.kernels.Alignment(self.indices, offsets)
        job = f"Aligning {n:,} patches"
        require_memory(_BYTES_PER_ENTRY * int(offsets[-1]), job, "Use fewer neighbours.")
        columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
        alignment.assemble(
            np.ascontiguousarray(vectors).reshape(n, -1), complement, columns, values
        )
        return square_matrix(offsets, columns, values)

    def needs_repair(self, layout: FloatArray) -> bool:
        """Whether an axis is localised, and may be repaired."""
        is_checked = self.repairs.are_allowed and len(self.points) >= LEAST_POINTS
        return is_checked and is_localized(layout, self.radii)


def affine_basis(grams: FloatArray, n_components: int) -> FloatArray:
    """Orthonormal rows on each patch: the constant, and then its leading principal coordinates.

    Coordinates that a patch does not have are zero.
    """
    n, k, _ = grams.shape
    count = min(n_components, k)
    # Moving the origin from the centre to the mean, in an orthonormal basis of centred vectors.
    basis = np.linalg.qr(np.column_stack([np.ones(k + 1), np.eye(k + 1)[:, 1:]]))[0][:, 1:]
    centred = basis[1:].T @ (grams.reshape(-1, k) @ basis[1:]).reshape(n, k, k)
    variances, axes = small_eigenpairs(centred, count)
    axes[variances <= NO_EXTENT * variances[:, :1]] = 0
    result = np.zeros((n, 1 + n_components, k + 1))
    result[:, 0] = 1 / np.sqrt(k + 1)
    result[:, 1 : 1 + count] = (axes.reshape(-1, k) @ basis.T).reshape(n, count, k + 1)
    return result


def orthonormalize(vectors: FloatArray) -> FloatArray:
    """Gram-Schmidt on each patch's rows. A row that depends on earlier ones becomes zero."""
    vectors = np.ascontiguousarray(vectors)
    _native.kernels.orthonormalize_vectors(vectors.reshape(len(vectors), -1), vectors.shape[2])
    return vectors
