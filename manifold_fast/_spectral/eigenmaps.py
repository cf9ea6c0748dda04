"""Laplacian eigenmaps: the lowest eigenvectors of a weighted graph's Laplacian.

An affinity is a symmetric, non-negative matrix, sparse or dense. Its diagonal counts as loops.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import component_labels, split_components
from manifold_fast._graph.laplacian import degrees_of, laplacian
from manifold_fast._linalg.bottom_eigenpairs import Solver, bottom_eigenpairs
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import operator_eigenpairs
from manifold_fast._linalg.sparse_operators import LaplacianOperator
from manifold_fast._threads import threaded_blas
from manifold_fast._types import FloatArray, IndexArray, Rows

#: An edge below this share of a degree counts as absent: its eigenvector would be a mere step.
WEAKEST_EDGE = 1e-9
# A dense affinity is solved as a sparse one if at most this share of it is above rounding.
_SPARSE_SHARE = 0.2
_DEFAULT_SOLVER = Solver()


class Spectrum(NamedTuple):
    """The eigenpairs of each connected component, without the constant, padded with zeros."""

    labels: IndexArray  # (points,)
    values: FloatArray  # (components, count)
    vectors: FloatArray  # (points, count)

    def shares(self) -> FloatArray:
        """Each component's share of the points. Scaling by it gives all points equal areas."""
        return np.bincount(self.labels) / len(self.labels)


def laplacian_eigenpairs(
    affinity: Rows, count: int, *, normalized: bool = True, solver: Solver = _DEFAULT_SOLVER
) -> tuple[FloatArray, FloatArray]:
    """The lowest solutions of ``L y = λ B y`` on a connected graph, apart from the constant.

    B is the diagonal of degrees if ``normalized`` and the identity if not, and ``yᵀ B y = 1``.
    """
    degrees = degrees_of(affinity)
    roots = np.sqrt(degrees) if normalized else np.ones(len(degrees))
    if isinstance(affinity, np.ndarray):
        significant = affinity > np.finfo(float).eps * degrees[:, None]
        if np.count_nonzero(significant) <= _SPARSE_SHARE * affinity.size:
            sparse = sp.csr_array(affinity * (significant | significant.T))
            return laplacian_eigenpairs(sparse, count, normalized=normalized, solver=solver)
    solve = _solve_dense if isinstance(affinity, np.ndarray) else _solve_sparse
    values, vectors = solve(affinity, degrees, roots, count, solver)
    vectors /= roots[:, None]
    weak = np.flatnonzero(degrees < WEAKEST_EDGE * degrees.max())
    if normalized and weak.size:  # Dividing by these roots has blown up rounding errors.
        vectors[weak] = 0
        walk = (affinity[weak] @ vectors) / degrees[weak, None]
        vectors[weak] = walk * extension_gains(values)
    return values, fix_signs(vectors)


def spectrum_by_component(
    affinity: Rows,
    count: int,
    *,
    labels: IndexArray | None = None,
    normalized: bool = True,
    solver: Solver = _DEFAULT_SOLVER,
) -> Spectrum:
    """`laplacian_eigenpairs` of any graph, one connected component at a time."""
    labels = component_labels(affinity, WEAKEST_EDGE) if labels is None else labels
    values, vectors = np.zeros((labels.max() + 1, count)), np.zeros((len(labels), count))
    for component, (members, part) in enumerate(split_components(affinity, labels)):
        if found := min(count, len(members) - 1):
            values[component, :found], vectors[members, :found] = laplacian_eigenpairs(
                part, found, normalized=normalized, solver=solver
            )
    return Spectrum(labels, values, vectors)


def graph_eigenvectors(
    affinity: Rows,
    count: int,
    *,
    labels: IndexArray | None = None,
    normalized: bool = True,
    solver: Solver = _DEFAULT_SOLVER,
) -> FloatArray:
    """The lowest eigenvectors of the whole graph. Component indicators come first, by size."""
    labels = component_labels(affinity) if labels is None else labels
    sizes = np.bincount(labels)
    volumes = np.bincount(labels, degrees_of(affinity)) if normalized else sizes
    marked = np.argsort(-sizes, kind="stable")[:count]
    indicators = (labels[:, None] == marked) / np.sqrt(np.where(volumes > 0, volumes, 1)[marked])
    if (rest := count - len(marked)) == 0:
        return indicators
    _, values, vectors = spectrum_by_component(
        affinity, rest, labels=labels, normalized=normalized, solver=solver
    )
    values[np.arange(rest) >= sizes[:, None] - 1] = np.inf
    components, ranks = np.divmod(np.argsort(values, axis=None, kind="stable")[:rest], rest)
    return np.hstack([indicators, vectors[:, ranks] * (labels[:, None] == components)])


def extension_gains(values: FloatArray) -> FloatArray:
    """Nyström's factors: an eigenvector is its own mean over the neighbours, times 1 / (1 - λ)."""
    least = 1e-3  # Below this the mean holds nothing of the eigenvector to scale up.
    return 1 / np.where(np.abs(1 - values) > least, 1 - values, 1)


def _solve_sparse(
    affinity: sp.csr_array, degrees: FloatArray, roots: FloatArray, count: int, solver: Solver
) -> tuple[FloatArray, FloatArray]:
    diagonal = degrees / roots**2
    matrix: sp.csr_array = laplacian(affinity, degrees)
    matrix.data /= np.repeat(roots, np.diff(matrix.indptr)) * roots[matrix.indices]
    return bottom_eigenpairs(LaplacianOperator(matrix, roots, 2 * diagonal.max()), count, solver)


def _solve_dense(
    affinity: FloatArray, degrees: FloatArray, roots: FloatArray, count: int, solver: Solver
) -> tuple[FloatArray, FloatArray]:
    """The same by Lanczos iteration, which suits a wide kernel's few well-separated eigenvalues."""
    affinity = affinity.astype(np.float64, copy=False)
    diagonal, null = (degrees / roots**2)[:, None], roots / np.linalg.norm(roots)
    middle, scales = diagonal.max(), 1 / roots[:, None]

    def multiply(block: FloatArray) -> FloatArray:
        flipped = scales * ((scales * block).T @ affinity).T + (middle - diagonal) * block
        return flipped - np.outer(3 * middle * null, null @ block)

    with threaded_blas(affinity.shape):
        values, vectors = operator_eigenpairs(multiply, len(roots), count, tol=solver.tol / 10)
    return np.maximum(middle - values, 0), vectors
