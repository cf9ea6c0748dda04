"""UMAP's fuzzy simplicial set: a graph whose weights are membership strengths."""

import numpy as np
import scipy.sparse as sp

from manifold_fast import _native
from manifold_fast._graph.ordered_targets import LabelDistance
from manifold_fast._graph.symmetrize import reserve_csr, symmetrize
from manifold_fast._input.labels import UNLABELLED
from manifold_fast._linalg.blocks import block_rows, for_each_block
from manifold_fast._linalg.sparse_operators import square_matrix
from manifold_fast._progress import stage
from manifold_fast._search.graph import NeighborGraph, entry_rows
from manifold_fast._search.points import Points
from manifold_fast._types import FloatArray, IndexArray

# An edge is multiplied by exp(-penalty). Between classes, the penalty grows with the target weight.
_UNLABELLED_PENALTY = 1.0
_LEAST_CLASS_PENALTY = 2.5
# An edge that one of two graphs lacks has half of that graph's least weight, within these bounds.
_ABSENT_FROM_DATA = (1e-8, 1.0)
_ABSENT_FROM_TARGET = (1e-8, 1e-4)


def memberships(
    distances: FloatArray, local_connectivity: float, cutoff: float | None = None
) -> FloatArray:
    """``exp(-(d - rho) / sigma)`` as float32, with a rho and a sigma for each ascending row."""
    weights = np.empty(distances.shape, np.float32)
    _native.kernels.fuzzy_memberships(np.ascontiguousarray(distances), local_connectivity, weights)
    if cutoff is not None:
        weights[distances >= cutoff] = 0
    return weights


@stage("Affinities")
def fuzzy_graph(graph: NeighborGraph) -> sp.csr_array:
    """UMAP's graph under its default settings."""
    return fuzzy_union(graph.indices, memberships(graph.distances, 1.0))


def fuzzy_union(indices: IndexArray, weights: FloatArray, union_share: float = 1.0) -> sp.csr_array:
    """The symmetric graph of directed memberships, without its zeros."""
    affinity = symmetrize(indices, weights, "fuzzy", union_share=union_share)
    if not affinity.data.all():
        affinity.eliminate_zeros()
    return affinity


def classes_of_points(classes: IndexArray, points: Points) -> IndexArray:
    """Each point's class: the one on which its labelled duplicates agree, or else none."""
    merged, classes = np.full(len(points), UNLABELLED, np.int32), classes.copy()
    classes[points.isolated_rows] = UNLABELLED
    np.maximum.at(merged, points.point_of_row, classes)
    dissents = (classes != UNLABELLED) & (classes != merged[points.point_of_row])
    merged[points.point_of_row[dissents]] = UNLABELLED
    return merged


def weaken_across_classes(
    affinity: sp.csr_array, classes: IndexArray, target_weight: float
) -> sp.csr_array:
    """The intersection with the graph of a categorical target."""
    penalty = _class_penalty(target_weight)
    sources, targets = np.repeat(classes, np.diff(affinity.indptr)), classes[affinity.indices]
    factors = np.where(sources == targets, np.float32(1), np.float32(np.exp(-penalty)))
    factors[(sources == UNLABELLED) | (targets == UNLABELLED)] = np.exp(-_UNLABELLED_PENALTY)
    return reconnected(affinity, affinity.data * factors)


def weaken_by_distance(
    affinity: sp.csr_array, distance: LabelDistance, target_weight: float
) -> sp.csr_array:
    """The intersection with the graph of labels that are ranks, counts or strings."""
    factors = np.exp(-_class_penalty(target_weight)) ** distance(
        entry_rows(affinity), affinity.indices
    )
    return reconnected(affinity, affinity.data * factors)


def _class_penalty(target_weight: float) -> float:
    return _LEAST_CLASS_PENALTY / (1 - target_weight) if target_weight < 1 else np.inf


def intersect(affinity: sp.csr_array, target: NeighborGraph, target_weight: float) -> sp.csr_array:
    """The weighted product of the data's graph and the directed graph of a continuous target."""
    guide = NeighborGraph(target.indices, memberships(target.distances, 1)).to_sparse()
    guide.eliminate_zeros()
    both = affinity + 1j * guide  # One pattern that holds the weights of each.
    left = np.maximum(both.data.real, np.clip(affinity.data.min(initial=1) / 2, *_ABSENT_FROM_DATA))
    right = np.maximum(both.data.imag, np.clip(guide.data.min() / 2, *_ABSENT_FROM_TARGET))
    larger = max(target_weight, 1 - target_weight)
    product = left ** ((1 - target_weight) / larger) * right ** (target_weight / larger)
    return reconnected(both, product)


def reconnected(pattern: sp.csr_array, weights: FloatArray) -> sp.csr_array:
    """The fuzzy union, after each point's strongest edge is reset to 1 (local connectivity)."""
    counts = np.diff(pattern.indptr)
    largest = np.maximum.reduceat(weights, pattern.indptr[:-1][counts > 0])
    largest = np.repeat(np.where(largest > 0, largest, 1), counts[counts > 0])
    scaled = (weights / largest).astype(np.float32, copy=False)
    forward = sp.csr_array((scaled, pattern.indices, pattern.indptr), pattern.shape)
    backward = forward.T.tocsr()
    return forward + backward - forward * backward


def affinity_of_rows(affinity: sp.csr_array, points: Points) -> sp.csr_array:
    """The graph over all rows. A duplicate has one edge, of weight 1, to its first occurrence."""
    n_rows, first_rows = len(points.point_of_row), points.first_row
    if n_rows == len(points):
        return affinity
    is_duplicate = np.ones(n_rows, bool)
    is_duplicate[first_rows] = is_duplicate[points.isolated_rows] = False
    duplicates = np.flatnonzero(is_duplicate).astype(np.int32)
    originals = first_rows[points.point_of_row[duplicates]]
    ends = np.r_[duplicates, originals], np.r_[originals, duplicates]
    links = sp.csr_array((np.ones(len(ends[0]), np.float32), ends), (n_rows, n_rows))
    own = np.zeros(n_rows + 1, np.int64)
    own[1:][first_rows] = np.diff(affinity.indptr)
    offsets = np.cumsum(own) + links.indptr
    _, columns, weights = reserve_csr(0, offsets[-1], affinity.dtype)

    def merge(block: slice) -> None:
        counts, added = own[1:][block], links[block]
        edges = affinity[points.point_of_row[block][counts > 0]]
        places = np.repeat(np.cumsum(counts), np.diff(added.indptr))
        bounds = offsets[block.start : block.stop + 1]
        both = (
            np.insert(edges.data, places, added.data),
            np.insert(first_rows.take(edges.indices), places, added.indices),
            (bounds - bounds[0]).astype(np.int32),
        )
        merged, place = sp.csr_array(both, added.shape), slice(bounds[0], bounds[-1])
        merged.sort_indices()
        columns[place], weights[place] = merged.indices, merged.data

    for_each_block(merge, n_rows, block_rows(affinity.nnz // len(points)))
    return square_matrix(offsets, columns, weights)
