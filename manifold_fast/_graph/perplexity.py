"""Gaussian affinities with a bandwidth for each point, set by a perplexity."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast import _native
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._input.memory import require_memory
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._progress import stage
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray, Positive, Seed

#: One perplexity, or several whose probabilities are averaged.
Perplexity: TypeAlias = Positive | Sequence[Positive]

#: Beyond three times the perplexity, a Gaussian leaves neighbours next to no weight.
NEIGHBORS_PER_PERPLEXITY = 3
# The graph, its probabilities, their symmetric form and its packed copy, at their peak. Sampled
# affinities are built in blocks, and take less.
_BYTES_PER_EDGE, _BYTES_PER_SAMPLED_EDGE = 34, 24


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


def affordable_neighbor_count(
    count: int, n_rows: int, job: str, *, all_pairs: bool, is_sampled: bool = False
) -> int:
    """``count``, or all other rows if ``all_pairs``. Refuses affinities that exceed the memory."""
    advice = "Use a lower perplexity."
    if all_pairs:
        count, advice = n_rows - 1, 'TSNE(method="barnes_hut") needs only neighbours.'
    per_edge = _BYTES_PER_SAMPLED_EDGE if is_sampled else _BYTES_PER_EDGE
    require_memory(per_edge * n_rows * count, job, advice)
    return count


@stage("Affinities")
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


@stage("Affinities")
def truncated_probabilities(
    distances: FloatArray, count: int, perplexity: FloatArray
) -> FloatArray:
    """`conditional_probabilities` of short lists, under the bandwidths of lists of ``count``.

    The further distances are extrapolated as a power of the rank, from the middle and the last one.
    Calibrating the short lists alone would widen the Gaussians, and cost 0.01 of the map's recall.
    """
    width, last = distances.shape[1], distances[:, -1:]
    middle = distances[:, (width - 1) // 2, None]
    ranks = np.arange(width + 1, count + 1, dtype=distances.dtype)
    # No dimension is below 1, so doubling the rank at most doubles the distance.
    further = last * (last / np.maximum(middle, last / 2)) ** np.log2(ranks / width)
    weights = conditional_probabilities(np.hstack([distances, further]), perplexity)[:, :width]
    return weights / weights.sum(axis=1, keepdims=True)


def sampled_affinity(
    indices: IndexArray,
    weights_of: Callable[[slice], FloatArray],
    n_edges: int,
    random_state: Seed,
) -> sp.csr_array:
    """``(P + Pᵀ) / 2`` in expectation, from at most ``n_edges`` a row.

    The heavy edges are kept and the light ones sampled. P is read a block of rows at a time.
    """
    shape = len(indices), min(n_edges, indices.shape[1])
    kept, weights = np.empty(shape, np.int32), np.empty(shape, np.float32)
    seed = check_random_state(random_state).randint(2**31 - 1)

    def sample(block: slice) -> None:
        lists = indices[block], weights_of(block)
        _native.kernels.sample_edges(*lists, seed + block.start, kept[block], weights[block])

    for_each_block(sample, len(indices), block_rows(indices.shape[1]))
    return symmetrize(kept, weights, "mean")
