"""Gaussian affinities with a bandwidth for each point, set by a perplexity."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast import _native
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.memory import require_memory
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, Positive, Seed

#: One perplexity, or several whose probabilities are averaged.
Perplexity: TypeAlias = Positive | Sequence[Positive]

#: Beyond three times the perplexity, a Gaussian leaves neighbours next to no weight.
NEIGHBORS_PER_PERPLEXITY = 3
# The graph, its probabilities, their symmetric form and its packed copy, at their peak.
_BYTES_PER_EDGE = 34


def perplexity_neighbor_count(perplexity: Perplexity, n_rows: int) -> int:
    """How many neighbours carry the affinities. Refuses a perplexity too large for ``n_rows``."""
    if np.size(perplexity) == 0:
        raise ValueError("perplexity is empty. Pass a number, or a list of at least one.")
    largest = np.max(perplexity)
    if largest >= n_rows:
        raise ValueError(
            f"perplexity ({largest}) must be less than n_samples ({n_rows}): "
            f"with n_samples={n_rows} it must lie between 0 and {n_rows}, both excluded."
        )
    return min(max(int(NEIGHBORS_PER_PERPLEXITY * largest), 1), n_rows - 1)


def affordable_neighbor_count(count: int, n_rows: int, job: str, *, all_pairs: bool) -> int:
    """``count``, or all other rows if ``all_pairs``. Refuses affinities that exceed the memory."""
    advice = "Use a lower perplexity."
    if all_pairs:
        count, advice = n_rows - 1, 'TSNE(method="barnes_hut") needs only neighbours.'
    require_memory(_BYTES_PER_EDGE * n_rows * count, job, advice)
    return count


def conditional_probabilities(
    distances: FloatArray, perplexity: Perplexity | FloatArray
) -> FloatArray:
    """The float32 probabilities p(j|i) for rows of ascending distances. Each row sums to 1.

    A row with fewer neighbours than the perplexity is uniform.
    """
    probabilities = np.empty(distances.shape, np.float32)
    perplexities = np.array(perplexity, np.float64, ndmin=1)
    _native.kernels.calibrate_perplexity(
        np.ascontiguousarray(distances), perplexities, probabilities
    )
    return probabilities


def attainable_perplexity(perplexity: Perplexity, points: Points) -> FloatArray:
    """The perplexities, lowered where merged duplicates leave so few points that all look alike."""
    perplexities, n_others = np.array(perplexity, np.float64, ndmin=1), len(points) - 1
    if len(points) < len(points.point_of_row):
        perplexities[perplexities >= n_others] = max(n_others / NEIGHBORS_PER_PERPLEXITY, 1)
    return perplexities


def weighted_components(graph: NeighborGraph, count: int) -> IndexArray:
    """The connected components under the nearest ``count`` neighbours, which carry the weight."""
    return (graph.narrow(count) if count < graph.n_neighbors else graph).component_labels()


def sampled_affinity(
    graph: NeighborGraph, weights: FloatArray, n_edges: int, random_state: Seed
) -> sp.csr_array:
    """``P + Pᵀ`` up to a factor, from at most ``n_edges`` a row that are drawn by their weights."""
    if graph.n_neighbors <= n_edges:
        return symmetrize(graph.indices, weights, "sum")
    indices = np.empty((graph.n_samples, n_edges), np.int32)
    seed = check_random_state(random_state).randint(2**31 - 1)
    _native.kernels.draw_neighbors(graph.indices, weights, seed, indices)
    return symmetrize(indices, np.ones(indices.shape, np.float32), "sum")
