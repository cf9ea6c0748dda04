"""Local alignment: the global coordinates that best satisfy constraints on each neighbourhood.

A patch is a point and then its k neighbours. A method's rule gives vectors v on each patch, and
the embedding minimises the sum of (v · y)²: the lowest eigenvectors of a sparse matrix.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._graph.local_grams import gram_blocks, small_eigenpairs
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._linalg.bottom_eigenpairs import Solver, bottom_eigenpairs
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.sparse_operators import SymmetricOperator, square_matrix
from manifold_fast._progress import progress
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.localization import (
    LEAST_POINTS,
    SPARE_AXES,
    CollapseError,
    delocalized_axes,
    is_localized,
    localized_points,
)
from manifold_fast._types import FloatArray, IndexArray

#: A direction with less of a patch's or a chart's variance than this is rounding.
NO_EXTENT = 1e-11
# The strengths of Laplacian regularisation that a repair tries, relative to the alignment matrix.
# The first only keeps a point that no patch constrains from a zero diagonal.
_REGULARIZATIONS = (1e-11, 0.01, 0.1)
# What a point keeps of its weight each time that an axis is localised on it.
_DOWNWEIGHTING = 0.1
_MAX_DOWNWEIGHTINGS = 8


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

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def indices(self) -> IndexArray:
        """Each patch's points, numbered among the members."""
        indices = self.neighbors.indices
        if len(self) < len(self.points):
            positions = np.empty(len(self.points), np.int32)
            positions[self.members] = np.arange(len(self))
            indices = positions[indices]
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
        columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
        alignment.assemble(
            np.ascontiguousarray(vectors).reshape(n, -1), complement, columns, values
        )
        return square_matrix(offsets, columns, values)

    def is_localized(self, layout: FloatArray) -> bool:
        return len(self.points) >= LEAST_POINTS and is_localized(layout, self.radii)

    def refuse_collapse(self, layout: FloatArray) -> None:
        if len(self) >= LEAST_POINTS and self.is_localized(layout):
            raise CollapseError("Change n_neighbors, remove outliers, or use SpectralEmbedding.")


def solve_alignment(patches: Patches, matrix: sp.csr_array, count: int, solver: Solver) -> Aligned:
    """The lowest eigenvectors apart from the constant, repaired if they are localised."""
    operator = SymmetricOperator(matrix, np.ones(len(patches)))
    values, vectors = bottom_eigenpairs(operator, count, solver)
    if patches.is_localized(vectors):
        return repair_localization(patches, matrix, count, solver)
    return Aligned(vectors, values.sum())


def repair_localization(
    patches: Patches, matrix: sp.csr_array, count: int, solver: Solver
) -> Aligned:
    """The eigenvectors after the mildest repair that leaves them not localised."""
    for vectors in _repairs(patches, matrix, count, solver):
        layout = fix_signs(np.linalg.qr(vectors - vectors.mean(axis=0))[0])
        if not patches.is_localized(layout):
            break
    patches.refuse_collapse(layout)
    return Aligned(layout, np.sum(layout * (matrix @ layout)))


def _repairs(
    patches: Patches, matrix: sp.csr_array, count: int, solver: Solver
) -> Iterator[FloatArray]:
    """The solutions of problems that penalise localised eigenvectors ever more.

    A point that the patches hardly constrain moves almost for free, so each point's share of the
    variance is first weighted by its diagonal entry. A few points may also move together, so
    Laplacian regularisation is then added. Eigenvectors that are still localised are skipped, and
    if all are, their points are down-weighted until they only follow their neighbours.
    """
    neighbors = patches.indices[:, 1:]
    penalty = laplacian(symmetrize(neighbors, np.ones(neighbors.shape), "mean"))
    penalty *= matrix.trace() / penalty.trace()
    for strength in _REGULARIZATIONS:
        regularized = matrix + strength * penalty
        yield _weighted_eigenvectors(regularized, regularized.diagonal(), count, solver)
    regularized = matrix + penalty
    weights = regularized.diagonal()
    for _ in range(_MAX_DOWNWEIGHTINGS):
        candidates = _weighted_eigenvectors(regularized, weights, count + SPARE_AXES, solver)
        yield candidates[:, delocalized_axes(candidates, count, patches.radii)]
        weights[localized_points(candidates, patches.radii)] *= _DOWNWEIGHTING


def _weighted_eigenvectors(
    matrix: sp.csr_array, weights: FloatArray, count: int, solver: Solver
) -> FloatArray:
    """The lowest solutions of ``M y = λ diag(weights) y``, apart from the constant."""
    roots = np.sqrt(weights)
    scales = sp.diags_array(1 / roots)
    operator = SymmetricOperator(scales @ matrix @ scales, roots)
    return scales @ bottom_eigenpairs(operator, count, solver)[1]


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
