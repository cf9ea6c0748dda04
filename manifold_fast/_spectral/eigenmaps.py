"""The smoothest functions on a weighted graph: the lowest eigenvectors of its Laplacian.

An affinity is a symmetric, non-negative matrix, sparse or dense. Its diagonal counts as loops.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.components import members_of_pieces, number_by_first_point
from manifold_fast._linalg.bottom_eigenpairs import Solver, bottom_eigenpairs
from manifold_fast._linalg.columns import fix_signs
from manifold_fast._linalg.eigenpairs import operator_eigenpairs
from manifold_fast._linalg.sparse_operators import LaplacianOperator, diagonal_matrix
from manifold_fast._threads import threaded_blas
from manifold_fast._types import FloatArray, IndexArray, Rows

# A link below this share of a degree would show only as a step between two collapsed pieces.
_FAINT = 1e-9
# A dense affinity is solved as a sparse one if at most this share of it is above rounding.
_SPARSE_SHARE = 0.2
_DEFAULT_SOLVER = Solver()


class Spectrum(NamedTuple):
    """The eigenpairs of each piece of a graph, without the constant. Small pieces end in zeros."""

    labels: IndexArray  # (points,)
    values: FloatArray  # (pieces, count)
    vectors: FloatArray  # (points, count)

    def shares(self) -> FloatArray:
        """Each piece's share of the points. Scaling by it gives all points about equal areas."""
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
    faint = np.flatnonzero(degrees < _FAINT * degrees.max())
    if normalized and faint.size:  # Dividing by these roots has blown up rounding errors.
        vectors[faint] = 0
        walk = (affinity[faint] @ vectors) / degrees[faint, None]
        vectors[faint] = walk * extension_gains(values)
    return values, fix_signs(vectors)


def spectrum_of_pieces(
    affinity: Rows,
    count: int,
    *,
    labels: IndexArray | None = None,
    normalized: bool = True,
    solver: Solver = _DEFAULT_SOLVER,
) -> Spectrum:
    """`laplacian_eigenpairs` of any graph, one piece at a time."""
    labels = affinity_pieces(affinity) if labels is None else labels
    values, vectors = np.zeros((labels.max() + 1, count)), np.zeros((len(labels), count))
    for piece, (members, part) in enumerate(_split(affinity, labels)):
        if found := min(count, len(members) - 1):
            values[piece, :found], vectors[members, :found] = laplacian_eigenpairs(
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
    """The lowest eigenvectors of the whole graph: the pieces' indicators, largest first, and on."""
    labels = affinity_pieces(affinity, faint=0) if labels is None else labels
    sizes = np.bincount(labels)
    volumes = np.bincount(labels, degrees_of(affinity)) if normalized else sizes
    marked = np.argsort(-sizes, kind="stable")[:count]
    indicators = (labels[:, None] == marked) / np.sqrt(np.where(volumes > 0, volumes, 1)[marked])
    if (rest := count - len(marked)) == 0:
        return indicators
    _, values, vectors = spectrum_of_pieces(
        affinity, rest, labels=labels, normalized=normalized, solver=solver
    )
    values[np.arange(rest) >= sizes[:, None] - 1] = np.inf
    pieces, ranks = np.divmod(np.argsort(values, axis=None, kind="stable")[:rest], rest)
    return np.hstack([indicators, vectors[:, ranks] * (labels[:, None] == pieces)])


def extension_gains(values: FloatArray) -> FloatArray:
    """Nyström's factors: an eigenvector is its own mean over the neighbours, times 1 / (1 - λ)."""
    least = 1e-3  # Below this the mean holds nothing of the eigenvector to scale up.
    return 1 / np.where(np.abs(1 - values) > least, 1 - values, 1)


def degrees_of(affinity: Rows) -> FloatArray:
    if isinstance(affinity, np.ndarray):
        return affinity.sum(axis=1, dtype=np.float64)
    return affinity @ np.ones(affinity.shape[1])


def affinity_pieces(affinity: Rows, faint: float = _FAINT) -> IndexArray:
    """Label the pieces that remain without links below the share ``faint`` of either degree."""
    from scipy.sparse.csgraph import connected_components

    least = faint * degrees_of(affinity)
    if isinstance(affinity, np.ndarray):
        return _dense_pieces(affinity, least)
    if affinity.nnz and affinity.data.min() <= least.max():
        own = np.repeat(least, np.diff(affinity.indptr))
        affinity = affinity.copy()
        affinity.data[affinity.data <= np.maximum(own, least[affinity.indices])] = 0
        affinity.eliminate_zeros()
    # On a symmetric graph these are the ordinary components, found without a transpose.
    return number_by_first_point(connected_components(affinity, connection="strong")[1])


def _dense_pieces(affinity: FloatArray, least: FloatArray) -> IndexArray:
    """A breadth-first search that reads only the columns which it has yet to reach."""
    labels, waiting, piece = np.zeros(len(least), np.int32), np.arange(len(least)), 0
    while waiting.size:
        frontier, waiting = waiting[:1], waiting[1:]
        while frontier.size:
            labels[frontier] = piece
            bounds = np.maximum(least[frontier, None], least[waiting])
            is_reached = (affinity[np.ix_(frontier, waiting)] > bounds).any(axis=0)
            frontier, waiting = waiting[is_reached], waiting[~is_reached]
        piece += 1
    return labels


def _split(affinity: Rows, labels: IndexArray) -> Iterator[tuple[IndexArray, Rows]]:
    if not labels.any():
        yield np.arange(len(labels)), affinity
        return
    pieces = list(members_of_pieces(labels))
    order, end = np.concatenate(pieces), 0
    grouped = affinity[order][:, order]
    for members in pieces:
        begin, end = end, end + len(members)
        yield members, grouped[begin:end, begin:end]


def _solve_sparse(
    affinity: sp.csr_array, degrees: FloatArray, roots: FloatArray, count: int, solver: Solver
) -> tuple[FloatArray, FloatArray]:
    diagonal = degrees / roots**2
    laplacian = diagonal_matrix(degrees) - affinity
    laplacian.data /= np.repeat(roots, np.diff(laplacian.indptr)) * roots[laplacian.indices]
    return bottom_eigenpairs(LaplacianOperator(laplacian, roots, 2 * diagonal.max()), count, solver)


def _solve_dense(
    affinity: FloatArray, degrees: FloatArray, roots: FloatArray, count: int, solver: Solver
) -> tuple[FloatArray, FloatArray]:
    """A wide kernel has a few eigenvalues far from the rest, which is Lanczos's best case."""
    affinity = affinity.astype(np.float64, copy=False)
    diagonal, null = (degrees / roots**2)[:, None], roots / np.linalg.norm(roots)
    middle, scales = diagonal.max(), 1 / roots[:, None]

    def multiply(block: FloatArray) -> FloatArray:
        flipped = scales * ((scales * block).T @ affinity).T + (middle - diagonal) * block
        return flipped - np.outer(3 * middle * null, null @ block)

    with threaded_blas(affinity.shape):
        values, vectors = operator_eigenpairs(multiply, len(roots), count, tol=solver.tol / 10)
    return np.maximum(middle - values, 0), vectors
