"""Solves an alignment problem, and alters it as little as it takes if the solution is localised."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.coarsening import diffuse
from manifold_fast._graph.laplacian import laplacian
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._linalg.bottom_eigenpairs import Solver, bottom_eigenpairs
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.sparse_operators import SymmetricOperator
from manifold_fast._spectral.alignment import Aligned, Patches
from manifold_fast._spectral.localization import (
    LEAST_POINTS,
    SPARE_AXES,
    CollapseError,
    delocalized_axes,
    localized_points,
)
from manifold_fast._types import FloatArray

#: What was changed, and the axes that result.
Attempt: TypeAlias = tuple[str, FloatArray]


@dataclass(frozen=True)
class _Options:
    #: Strengths of Laplacian regularisation, relative to the alignment matrix.
    regularizations: tuple[float, ...] = (0.01, 0.1)
    #: This much only keeps a point that no patch constrains from a zero diagonal.
    least_regularization: float = 1e-11
    #: What a point keeps of its weight each time that an axis is localised on it, and how often.
    downweighting: float = 0.1
    n_downweightings: int = 8
    #: Steps of averaging over neighbours. More would leave nothing of the method's own result.
    smoothing_steps: tuple[int, ...] = (2, 8, 32)


_OPTIONS = _Options()


def solve_alignment(patches: Patches, matrix: sp.csr_array, count: int, solver: Solver) -> Aligned:
    """The lowest eigenvectors apart from the constant, repaired if they are localised."""
    operator = SymmetricOperator(matrix, np.ones(len(patches)))
    values, vectors = bottom_eigenpairs(operator, count, solver)
    if patches.needs_repair(vectors):
        return repair_alignment(patches, matrix, count, solver)
    return Aligned(vectors, values.sum())


def repair_alignment(patches: Patches, matrix: sp.csr_array, count: int, solver: Solver) -> Aligned:
    """The solution after the mildest repair, and the unaltered objective at it."""
    layout = first_delocalized(patches, _regularized(patches, matrix, count, solver))
    return Aligned(layout, np.sum(layout * (matrix @ layout)))


def first_delocalized(patches: Patches, attempts: Iterable[Attempt]) -> FloatArray:
    """The first of the attempts that is not localised, made orthonormal."""
    for change, vectors in attempts:
        layout = fix_signs(np.linalg.qr(vectors - vectors.mean(axis=0))[0])
        if not patches.needs_repair(layout):
            patches.repairs.note(f"localised axis: {change}")
            return layout
    if len(patches) >= LEAST_POINTS:
        raise CollapseError("Change n_neighbors, remove outliers, or use SpectralEmbedding.")
    patches.repairs.note(f"localised axis: {change}")
    return layout


def last_resorts(patches: Patches, layout: FloatArray, solver: Solver) -> Iterator[Attempt]:
    """The layout smoothed ever more along the graph, and then the limit of that."""
    affinity = _affinity(patches)
    for n_steps in _OPTIONS.smoothing_steps:
        yield f"smoothed over the graph for {n_steps} steps", diffuse(layout, affinity, n_steps)
    for _, vectors in _downweighted(patches, laplacian(affinity), layout.shape[1], solver):
        yield "replaced by Laplacian eigenmaps", vectors


def _regularized(
    patches: Patches, matrix: sp.csr_array, count: int, solver: Solver
) -> Iterator[Attempt]:
    """The solutions of problems that penalise localised eigenvectors ever more.

    A point that the patches hardly constrain moves almost for free, so each point's share of the
    variance is first weighted by its diagonal entry. A few points may also move together, so
    Laplacian regularisation is then added.
    """
    penalty = laplacian(_affinity(patches))
    penalty *= matrix.trace() / penalty.trace()
    for strength in (0, *_OPTIONS.regularizations):
        regularized = matrix + (strength or _OPTIONS.least_regularization) * penalty
        change = f"Laplacian regularisation of {strength}" if strength else "diagonal scaling"
        yield change, _weighted_eigenvectors(regularized, regularized.diagonal(), count, solver)
    for change, vectors in _downweighted(patches, matrix + penalty, count, solver):
        yield f"Laplacian regularisation of 1, {change}", vectors
    yield from last_resorts(patches, vectors, solver)


def _downweighted(
    patches: Patches, matrix: sp.csr_array, count: int, solver: Solver
) -> Iterator[Attempt]:
    """Skips localised eigenvectors. If all are, their points lose weight and follow the others."""
    weights, change = matrix.diagonal(), "localised eigenvectors skipped"
    for _ in range(_OPTIONS.n_downweightings):
        n_candidates = min(count + SPARE_AXES, len(patches) - 1)
        candidates = _weighted_eigenvectors(matrix, weights, n_candidates, solver)
        yield change, candidates[:, delocalized_axes(candidates, count, patches.radii)]
        weights[localized_points(candidates, patches.radii)] *= _OPTIONS.downweighting
        change = "weakly connected points down-weighted"


def _affinity(patches: Patches) -> sp.csr_array:
    neighbors = patches.indices[:, 1:]
    return symmetrize(neighbors, np.ones(neighbors.shape), "mean")


def _weighted_eigenvectors(
    matrix: sp.csr_array, weights: FloatArray, count: int, solver: Solver
) -> FloatArray:
    """The lowest solutions of ``M y = λ diag(weights) y``, apart from the constant."""
    roots = np.sqrt(weights)
    scales = 1 / roots
    values = np.repeat(scales, np.diff(matrix.indptr)) * matrix.data * scales.take(matrix.indices)
    scaled = sp.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
    return scales[:, None] * bottom_eigenpairs(SymmetricOperator(scaled, roots), count, solver)[1]
