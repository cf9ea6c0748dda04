"""PHATE's random walk: its kernel, its landmarks, and the distances between its potentials."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.barycentric import weighted_sums
from manifold_fast._graph.coarsening import coarser_levels
from manifold_fast._graph.components import in_nearest_component
from manifold_fast._graph.extension import Extension
from manifold_fast._graph.laplacian import degrees_of
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._linalg.blocks import for_each_block
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import Count, FloatArray, IndexArray, Positive, Rows, Shape

_LEAST_WEIGHT = 1e-4
# Added to probabilities under the logarithm.
_LEAST_PROBABILITY = 1e-7
# Smaller entries of a power are dropped, since their products would be slow subnormal numbers.
_NEGLIGIBLE = 1e-18
# Larger walks are raised to their power in single precision, which sums of positive terms keep.
_MOST_DOUBLE_STATES = 500
_BLOCK_ROWS = 128
_PLAIN_STEPS, _SHIFT_STEPS = 4, 2
# The mean shift's squared bandwidth, as a share of the median squared edge. A wider one keeps more
# neighbours, but breaks a branch into beads.
_SHIFT_WIDTH = 0.05


def decay_weights(distances: FloatArray, knn: int, decay: float) -> FloatArray:
    """The alpha-decay kernel of each row, with its distance to neighbour ``knn`` as bandwidth."""
    bandwidths = np.maximum(distances[:, :knn][:, -1:], np.finfo(distances.dtype).tiny)
    with np.errstate(over="ignore"):
        weights = np.exp(-((distances / bandwidths) ** decay), dtype=np.float64)
    return np.where(weights < _LEAST_WEIGHT, 0, weights)


def decay_kernel(graph: NeighborGraph, knn: int, decay: float) -> sp.csr_array:
    """The mean of that kernel and its transpose, with ones on the diagonal."""
    weights = decay_weights(graph.distances, knn, decay)
    return symmetrize(graph.indices, weights, "mean") + sp.eye_array(graph.n_samples)


def transitions_of(affinity: sp.csr_array) -> sp.csr_array:
    return sp.diags_array(1 / affinity.sum(axis=1)) @ affinity


def landmark_walk(kernel: sp.csr_array, most: int) -> tuple[sp.csr_array, sp.csr_array]:
    """The affinities among at most ``most`` landmarks, and each point's transitions to them.

    Landmarks are groups of the kernel's coarsening. A step between two passes through a point.
    """
    groups: IndexArray = np.arange(kernel.shape[0])
    for level in coarser_levels(kernel - sp.eye_array(len(groups))):
        groups = level.groups[groups]
        if level.affinity.shape[0] <= most:
            break
    to_groups = kernel @ sp.csr_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)))
    transitions = transitions_of(to_groups)
    return to_groups.T.tocsr() @ transitions, transitions


def smooth_along(kernel: sp.csr_array, layout: FloatArray) -> FloatArray:
    """The layout after a few steps of the walk, which blur the borders between landmarks.

    That also mingles unrelated points. A narrow mean shift along the edges then draws each point
    to those of its neighbours that are already nearest.
    """
    walk, counts = transitions_of(kernel), np.diff(kernel.indptr)
    for _ in range(_PLAIN_STEPS):
        layout = walk @ layout
    for _ in range(_SHIFT_STEPS):
        squares = sum((axis.repeat(counts) - axis.take(kernel.indices)) ** 2 for axis in layout.T)
        walk = kernel.copy()
        walk.data /= (1 + squares / (_SHIFT_WIDTH * np.median(squares) or 1)) ** 2
        layout = (walk @ layout) / degrees_of(walk)[:, None]
    return layout


def potential_distances(affinity: sp.csr_array, t: int, gamma: float) -> FloatArray:
    """The Euclidean distances between the rows of a concave function of the walk's ``t`` steps."""
    potential = _walk_power(affinity, t)
    if gamma == 1:
        potential += _LEAST_PROBABILITY
        np.log(potential, out=potential)
    else:
        potential **= (1 - gamma) / 2
        potential /= (1 - gamma) / 2
    potential -= potential.mean(axis=0)
    squares = _symmetric_product(potential, potential)
    halves = squares.diagonal() / 2
    np.subtract(halves[:, None] + halves, squares, out=squares)
    squares *= 2
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _walk_power(affinity: sp.csr_array, t: int) -> FloatArray:
    """The transition matrix to the power ``t``, by repeated squaring of its symmetric conjugate."""
    dtype = np.float64 if affinity.shape[0] <= _MOST_DOUBLE_STATES else np.float32
    roots = np.sqrt(degrees_of(affinity))
    scaling = sp.diags_array(1 / roots)
    power = step = (scaling @ affinity @ scaling).astype(dtype).toarray()
    for bit in f"{t:b}"[1:]:
        for factor in (power, step)[: 1 + int(bit)]:
            power = _symmetric_product(power, factor, _NEGLIGIBLE)
    power *= roots.astype(dtype)
    power /= roots.astype(dtype)[:, None]
    return power


def _symmetric_product(left: FloatArray, right: FloatArray, least: float = 0) -> FloatArray:
    """``left @ right.T`` where that is symmetric, at half the cost. Tiny entries become zero."""
    product = np.empty_like(left)

    def multiply(block: slice) -> None:
        strip = left[block] @ right[block.start :].T
        if least:
            strip *= strip > least
        product[block, block.start :], product[block.start :, block] = strip, strip.T

    for_each_block(multiply, len(left), _BLOCK_ROWS)
    return product


@dataclass(frozen=True, eq=False)
class TransitionExtension(Extension):
    """Places a new row where one step of the walk leads it on average, within one component."""

    labels: Annotated[IndexArray, Shape("points", below="rows")]
    knn: Count
    decay: Positive

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        weights = decay_weights(neighbors.distances, self.knn, self.decay)
        weights *= in_nearest_component(neighbors, self.labels)
        return weighted_sums(weights / weights.sum(axis=1)[:, None], neighbors.indices, layout)
