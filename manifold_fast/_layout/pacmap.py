"""The pairs and the schedule of PaCMAP (Wang, Huang, Rudin and Shaposhnik, 2021).

With D = 1 + d², the loss is

    w_near Σ D / (10 + D)  +  w_mid Σ D / (10000 + D)  +  Σ 1 / (1 + D)

over neighbours, mid-near pairs and far pairs. The far pairs are drawn afresh in each epoch.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist

from manifold_fast._graph.coarsening import coarser_levels, locality_order
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._layout.negative_sampling import Anchors, Loss, PairLaw, Pairs, descend
from manifold_fast._progress import progress
from manifold_fast._search.graph import NeighborGraph, sparse_rows
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray


@dataclass(frozen=True)
class _Options:
    #: A point's scale is its mean distance to the neighbours of these ranks.
    scale_ranks: tuple[int, int] = (3, 6)
    #: A mid-near partner is the second nearest of this many random points.
    n_drawn: int = 6
    #: The points of a block draw from the same random points, so that one call measures them all.
    n_blocks: int = 64
    #: The samples of neighbours, mid-near pairs and far pairs, for each point in an epoch.
    n_samples: tuple[int, int, int] = (8, 4, 16)


_OPTIONS = _Options()


def scaled_neighbors(graph: NeighborGraph, count: int) -> IndexArray:
    """Each point's ``count`` nearest candidates by d² / (s_i s_j) for the scales s, in no order."""
    first, end = _OPTIONS.scale_ranks
    distances = graph.distances
    scales = distances[:, min(first, graph.n_neighbors - 1) : end].mean(axis=1)
    with np.errstate(invalid="ignore"):  # Infinite distances give NaN, which is sorted last.
        keys = distances / np.sqrt(scales).take(graph.indices)
    return np.take_along_axis(graph.indices, np.argpartition(keys, count - 1)[:, :count], axis=1)


def mid_near_partners(
    points: Points, start: FloatArray, count: int, random: np.random.Generator
) -> IndexArray:
    """For each point, ``count`` times the second nearest of six random points.

    A sparse graph lacks those distances, so they are taken from the initialisation ``start``.
    """
    n_points, values, metric = len(points), points.values, points.metric
    partners = np.empty((n_points, count), np.int32)
    if count == 0:
        return partners
    n_blocks = min(_OPTIONS.n_blocks, n_points)
    for block in np.array_split(random.permutation(n_points), n_blocks):
        drawn = random.integers(n_points, size=_OPTIONS.n_drawn * count)
        if points.is_graph:
            distances = cdist(start[block], start[drawn])
        elif metric.is_precomputed:
            distances = values[np.ix_(block, drawn)]
        else:
            distances = pairwise_distances(values[block], values[drawn], metric)
        second = distances.reshape(len(block), count, _OPTIONS.n_drawn).argsort(kind="stable")[
            :, :, 1
        ]
        partners[block] = drawn[second + _OPTIONS.n_drawn * np.arange(count)]
    return partners


def phase_weights(phases: tuple[int, int, int]) -> tuple[FloatArray, FloatArray]:
    """The weights of the neighbours and of the mid-near pairs in each epoch."""
    falling = np.linspace(1000, 3, phases[0], endpoint=False)
    return np.repeat([2.0, 3.0, 1.0], phases), np.r_[falling, np.repeat([3.0, 0.0], phases[1:])]


def pacmap_layout(
    start: FloatArray,
    neighbors: IndexArray,
    mid_near: IndexArray,
    n_far: float,
    phases: tuple[int, int, int],
    learning_rate: float,
    seed: int,
    anchors: Anchors | None = None,
) -> FloatArray:
    """The layout after the three phases. Each point has ``n_far`` far pairs of its own."""
    near = symmetrize(neighbors, np.ones(neighbors.shape, np.float32), "sum")
    # Points share mid-near partners, which would become hubs if they were drawn back. So a pair
    # acts twice on the point that lists it.
    mid = sparse_rows(mid_near, np.full(mid_near.shape, 2, np.float32), len(start))
    order = locality_order(len(start), coarser_levels(near))
    near_weights, mid_weights = phase_weights(phases)
    near_term, far_term = local_terms(near, order, n_far, near_weights)
    terms = [near_term, _bounded_term(10_000, mid, _OPTIONS.n_samples[1], mid_weights), far_term]
    # Steps shrink to zero over the last phase, which removes the noise of sampling.
    shares = np.r_[np.ones(phases[0] + phases[1]), np.linspace(1, 0, phases[2], endpoint=False)]
    with progress("Epochs", len(shares)) as advance:
        return descend(
            start, order, terms, learning_rate * shares, seed, anchors=anchors, advance=advance
        )


def local_terms(
    near: sp.csr_array, order: IndexArray, n_far: float, near_weights: FloatArray | float = 1.0
) -> tuple[Pairs, Pairs]:
    """The terms of the neighbours and of the far pairs, which are all that the last phase has."""
    n_near_samples, _, n_far_samples = _OPTIONS.n_samples
    return (
        _bounded_term(10, near, n_near_samples, near_weights),
        # 1 / (1 + D) is half of the similarity with a = 1/2, and a pair acts on both of its ends.
        Pairs(PairLaw(Loss.SIMILARITY, 1 / 2), order, n_far_samples, -n_far),
    )


def _bounded_term(
    c: float, pairs: sp.csr_array, n_samples: int, weights: FloatArray | float
) -> Pairs:
    """D / (c + D), which is 1 - q c / (c + 1) for the similarity q with a = 1 / (c + 1)."""
    counts = pairs @ np.ones(pairs.shape[0], np.float32)
    return Pairs(
        PairLaw(Loss.SIMILARITY, 1 / (c + 1)), pairs, n_samples, weights * c / (c + 1), counts
    )
