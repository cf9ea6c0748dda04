"""The initialisation of an iterative layout: by PCA, by Laplacian eigenmaps, at random, or given.

The optimiser redoes all detail, so these solves are rough and cheap.
"""

from typing import Literal, TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._graph.coarsening import coarser_levels, diffuse
from manifold_fast._graph.components import component_labels, split_components
from manifold_fast._graph.packing import separated_centres
from manifold_fast._input.rows import check_rows
from manifold_fast._layout.rough_scores import rough_scores
from manifold_fast._linalg.bottom_eigenpairs import Solver
from manifold_fast._linalg.columns import unit_columns
from manifold_fast._progress import stage
from manifold_fast._search.points import Points
from manifold_fast._spectral.eigenmaps import spectrum_by_component
from manifold_fast._threads import use_threads
from manifold_fast._types import FloatArray, Seed

#: An initialisation by name, or the coordinates of each training row.
Init: TypeAlias = Literal["pca", "spectral", "random"] | FloatArray

# Points that coincide, or lie in too few dimensions, feel no force that would separate them.
_JITTER = 1e-4
_FLOAT32_ROUNDING = 1e-7
# Eigenvectors collapse a weakly connected cluster to a spot. A trace of PCA keeps order inside it.
_PCA_SHARE = 0.02
# The eigenproblem is solved on the coarsest graph that has this many points, or more per axis.
_COARSE_POINTS = 64
_COARSE_POINTS_PER_AXIS = 3
# Each finer graph smooths the vectors for about this many products with an edge.
_SMOOTHING_WORK = 300_000
_SMOOTHING_STEPS = (1, 20)
# Only the largest connected components get eigenvectors of their own.
_SOLVED_COMPONENTS = 64
_ROUGH_SOLVER = Solver(tol=1e-3)


@stage("Initialisation")
def initial_layout(
    init: Init,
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
        check_init(init, len(points.point_of_row), n_components)
        return check_rows(init, name="init")[points.first_row].astype(np.float32, copy=False)
    noise = _noise((len(points), n_components), random)
    if init == "random":
        return spread * noise
    has_scores = not points.is_graph
    layout = _standardized(rough_scores(points, n_components)) if has_scores else noise
    if init == "spectral" or not has_scores:
        layout = _standardized(_spectral_start(affinity, layout + _JITTER * noise))
    return spread * (layout + _JITTER * noise)


def check_init(init: Init | str, n_rows: int, n_components: int) -> None:
    """Refuse given coordinates that do not suit the data. Estimators call it before a search."""
    if isinstance(init, str):
        return
    start = check_rows(init, name="init")
    if sp.issparse(start) or start.shape != (n_rows, n_components):
        raise ValueError(
            f"init must be a dense array of shape (n_samples, n_components) = "
            f"({n_rows}, {n_components}); got the shape {start.shape}."
        )
    if np.abs(start).max() > np.sqrt(np.finfo(np.float32).max) / (2 * n_components):
        raise ValueError("init is too large: its squared distances overflow. Scale it down.")


def rescaled_start(
    start: FloatArray, random: np.random.RandomState, *, spread: float
) -> FloatArray:
    """A given start on the scale of a computed one, with coincident points set apart."""
    return spread * (_standardized(start) + _JITTER * _noise(start.shape, random))


def divergence_start(
    init: Init, points: Points, affinity: sp.csr_array, count: int, seed: Seed, *, spread: float
) -> FloatArray:
    """`initial_layout` for SNE and t-SNE, which keep a given one unless it lacks an axis.

    No gradient leads out of the span of the start.
    """
    random = check_random_state(seed)
    start = initial_layout(init, points, affinity, count, random, spread=spread)
    if isinstance(init, str):
        return start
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
    """Laplacian eigenmaps of each connected component, about where ``rough`` has it."""
    components = split_components(affinity, component_labels(affinity))
    solved = sorted(components, key=lambda part: -len(part[0]))[:_SOLVED_COMPONENTS]
    spreads = np.sqrt([len(members) / len(rough) for members, _ in solved]) / 2
    centres = np.array([rough[members].mean(axis=0) for members, _ in solved])
    centres, layout = separated_centres(centres, 2 * spreads), rough.copy()
    for (members, graph), centre, spread in zip(solved, centres, spreads, strict=True):
        vectors = _multilevel_eigenvectors(graph, rough.shape[1])
        layout[members] = centre + spread * (vectors + _PCA_SHARE * _standardized(rough[members]))
    return layout


@use_threads(1)  # Even a large dense solve then gives the same bits on any number of threads.
def _multilevel_eigenvectors(affinity: sp.csr_array, count: int) -> FloatArray:
    """Rough eigenvectors of a connected graph: those of a coarse one, smoothed level by level."""
    fewest = max(_COARSE_POINTS, _COARSE_POINTS_PER_AXIS * count)
    levels = [level for level in coarser_levels(affinity) if level.affinity.shape[0] >= fewest]
    graphs = [affinity, *(level.affinity for level in levels)]
    coarsest = graphs.pop().astype(np.float64)
    whole = np.zeros(coarsest.shape[0], np.int32)
    vectors = spectrum_by_component(coarsest, count, labels=whole, solver=_ROUGH_SOLVER).vectors
    for graph, level in zip(reversed(graphs), reversed(levels), strict=True):
        n_steps = np.clip(_SMOOTHING_WORK // graph.nnz, *_SMOOTHING_STEPS)
        vectors = diffuse(vectors[level.groups].astype(np.float32), graph, n_steps)
    return _standardized(unit_columns(vectors - vectors.mean(axis=0)))
