"""Where the points of an iterative layout begin.

The optimiser redoes all detail, so these solves are rough and cheap. They hold BLAS to one thread,
because a layout magnifies any difference in its start.
"""

from typing import Literal, TypeAlias

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from manifold_fast._graph.graphs import coarser_levels, diffuse
from manifold_fast._input.rows import check_rows
from manifold_fast._layout.rough_scores import rough_scores
from manifold_fast._linalg.eigenpairs import top_eigenpairs
from manifold_fast._search.points import Points
from manifold_fast._threads import limit_blas
from manifold_fast._types import FloatArray

#: A start by name, or the coordinates of each training row.
Start: TypeAlias = Literal["pca", "spectral", "random"] | FloatArray

# Points that coincide, or lie in too few dimensions, feel no force that would part them.
_JITTER = 1e-4
_FLOAT32_ROUNDING = 1e-7
# Eigenvectors collapse a weakly linked cluster to a spot. A trace of PCA keeps order inside it.
_PCA_SHARE = 0.02
# The eigenproblem is solved on the coarsest graph that has this many points, or more per axis.
_COARSE_POINTS = 64
_COARSE_POINTS_PER_AXIS = 3
# Each finer graph smooths the vectors for about this many products with an edge.
_SMOOTHING_WORK = 300_000
_SMOOTHING_STEPS = (1, 20)
# Only the largest pieces get eigenvectors of their own.
_SOLVED_PIECES = 64
_PARTING_ROUNDS = 50


def starting_layout(
    init: Start,
    points: Points,
    affinity: sp.csr_array,
    n_components: int,
    random: np.random.RandomState,
    *,
    spread: float,
) -> FloatArray:
    """New float32 coordinates of the points. Only a spectral start reads ``affinity``.

    A given start keeps its scale. Any other is centred, and its widest axis has the standard
    deviation ``spread``. A sparse graph of distances has no PCA, and starts from its spectrum.
    """
    if not isinstance(init, str):
        return given_start(init, len(points.point_of_row), n_components)[points.first_row]
    noise = _noise((len(points), n_components), random)
    if init == "random":
        return spread * noise
    has_scores = not points.is_graph
    with limit_blas():
        layout = _standardized(rough_scores(points, n_components)) if has_scores else noise
        if init == "spectral" or not has_scores:
            layout = _standardized(_spectral_start(affinity, layout + _JITTER * noise))
    return spread * (layout + _JITTER * noise)


def given_start(init: FloatArray, n_rows: int, n_components: int) -> FloatArray:
    """The user's coordinates as float32. Estimators call this early, to refuse before a search."""
    start = check_rows(init, name="init")
    if sp.issparse(start) or start.shape != (n_rows, n_components):
        raise ValueError(
            f"init must be a dense array of shape (n_samples, n_components) = "
            f"({n_rows}, {n_components}); got the shape {start.shape}."
        )
    if np.abs(start).max() > np.sqrt(np.finfo(np.float32).max) / (2 * n_components):
        raise ValueError("init is too large: its squared distances overflow. Scale it down.")
    return start.astype(np.float32, copy=False)


def rescaled_start(
    start: FloatArray, random: np.random.RandomState, *, spread: float
) -> FloatArray:
    """A given start on the scale of a computed one, with points that coincide set apart."""
    return spread * (_standardized(start) + _JITTER * _noise(start.shape, random))


def unflattened_start(
    start: FloatArray, random: np.random.RandomState, *, spread: float
) -> FloatArray:
    """A given start as it is, unless it lacks an axis: no gradient leads out of its span."""
    with limit_blas():
        variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(start.T)))
    if variances[0] > max(_JITTER * spread, _FLOAT32_ROUNDING * np.abs(start).max()) ** 2:
        return start
    return spread * _standardized(rescaled_start(start, random, spread=1))


def _noise(shape: tuple[int, ...], random: np.random.RandomState) -> FloatArray:
    generator = np.random.default_rng(random.randint(2**32, dtype=np.uint32))
    return generator.standard_normal(shape, np.float32)


def _standardized(layout: FloatArray) -> FloatArray:
    axes = np.array(layout.T, np.float64, order="C")  # NumPy sums narrow rows slowly.
    axes -= axes.mean(axis=1, keepdims=True)
    return np.array(axes.T / (axes.std(axis=1).max() or 1), np.float32, order="C")


def _spectral_start(affinity: sp.csr_array, rough: FloatArray) -> FloatArray:
    """Each piece in its own Laplacian eigenvectors, about where ``rough`` has it."""
    vectors = _bottom_eigenvectors(affinity, rough.shape[1])
    if vectors is not None:
        return vectors + _PCA_SHARE * rough

    labels = connected_components(affinity > 0, directed=False)[1]
    largest = np.argsort(-np.bincount(labels), kind="stable")[:_SOLVED_PIECES]
    pieces = [np.flatnonzero(labels == label) for label in largest]
    spreads = np.sqrt([len(piece) / len(labels) for piece in pieces]) / 2
    centres = _parted(np.array([rough[piece].mean(axis=0) for piece in pieces]), 2 * spreads)
    layout = rough.copy()
    for piece, centre, spread in zip(pieces, centres, spreads, strict=True):
        shape = _standardized(rough[piece])
        vectors = _bottom_eigenvectors(affinity[piece][:, piece], rough.shape[1])
        layout[piece] = centre + spread * (
            shape if vectors is None else vectors + _PCA_SHARE * shape
        )
    return layout


def _bottom_eigenvectors(affinity: sp.csr_array, count: int) -> FloatArray | None:
    """Solve on a coarse graph and smooth on the way back. None if the graph is not one piece."""
    levels = list(coarser_levels(affinity))
    if not levels or levels[-1].affinity.shape[0] > 1:
        return None
    fewest = max(_COARSE_POINTS, _COARSE_POINTS_PER_AXIS * count)
    levels = [level for level in levels if level.affinity.shape[0] >= fewest]
    graphs = [affinity, *(level.affinity for level in levels)]

    vectors = _solve(graphs.pop(), count)
    for graph, level in zip(reversed(graphs), reversed(levels), strict=True):
        n_steps = np.clip(_SMOOTHING_WORK // graph.nnz, *_SMOOTHING_STEPS)
        vectors = diffuse(vectors[level.groups], graph, n_steps)
    return _standardized(vectors)


def _solve(affinity: sp.csr_array, count: int) -> FloatArray:
    n = affinity.shape[0]
    scaling = sp.diags_array(affinity.sum(axis=1, dtype=np.float64) ** -0.5)
    found = top_eigenpairs(scaling @ affinity @ scaling, min(count + 1, n), tol=1e-3)[1]
    # Where eigenvalues crowd at 1, the constant vector is mixed into all of theirs.
    found = scaling @ found
    axes = np.linalg.svd(found - found.mean(axis=0), full_matrices=False)[0][:, :-1]
    vectors = np.zeros((n, count), np.float32)
    vectors[:, : axes.shape[1]] = axes
    return vectors


def _parted(centres: FloatArray, radii: FloatArray) -> FloatArray:
    """Push balls away from each other until they hardly overlap."""
    for _ in range(_PARTING_ROUNDS):
        offsets = centres[:, None] - centres
        distances = np.linalg.norm(offsets, axis=2)
        overlaps = np.maximum(radii[:, None] + radii - distances, 0)
        pushes = overlaps / np.where(distances > 0, distances, np.inf)
        centres = centres + np.einsum("ij,ijk->ik", pushes, offsets) / 2
    return centres
