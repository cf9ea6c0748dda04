"""The connected pieces of a graph: taking them out, and laying their embeddings side by side."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from manifold_fast._search.graph import NeighborGraph
from manifold_fast._types import FloatArray, IndexArray, Mask

# The room that a piece gets, in units of its radius. Gaps are then as wide as the pieces' radii.
_CELL_SIDE = 3.0


def members_of_pieces(labels: IndexArray) -> Iterator[IndexArray]:
    """The points with label 0, then those with label 1, and so on. Negative labels are left out."""
    order = np.argsort(labels, kind="stable")
    ends = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    return (order[begin:end] for begin, end in pairwise(ends))


def number_by_first_point(labels: IndexArray) -> IndexArray:
    """The same partition, numbered from 0 in the order of each part's first point."""
    if labels.min() == labels.max():
        return np.zeros(len(labels), np.int32)
    _, firsts, compact = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).astype(np.int32)[compact]


def piece_offsets(layout: FloatArray, labels: IndexArray) -> FloatArray:
    """For each piece, the shift that moves it clear of the others. A single piece stays put.

    The pieces fill rows of square cells in the first two axes, the largest first.
    """
    sizes = np.bincount(labels)
    offsets = np.zeros((len(sizes), layout.shape[1]))
    if len(sizes) == 1:
        return offsets
    centres = np.column_stack([np.bincount(labels, axis) for axis in layout.T]) / sizes[:, None]
    radii = np.zeros(len(sizes))
    np.maximum.at(radii, labels, np.linalg.norm(layout - centres[labels], axis=1))
    # A piece without extent gets the room that its points would have in the largest one.
    least = (radii.max() or 1) * np.sqrt(sizes / sizes.max()) / 2
    sides = _CELL_SIDE * np.where(radii > 0, radii, least)

    has_rows = layout.shape[1] > 1
    row_length = max(np.linalg.norm(sides), np.sort(sides)[-2:].sum()) if has_rows else np.inf
    left = bottom = row_height = 0.0
    for piece in np.argsort(-sides, kind="stable"):
        if left + sides[piece] > row_length:
            left, bottom, row_height = 0.0, bottom + row_height, 0.0
        row_height = max(row_height, sides[piece])
        offsets[piece, :2] = (left + sides[piece] / 2, bottom + row_height / 2)[: layout.shape[1]]
        left += sides[piece]
    return offsets - sizes @ offsets / len(labels) - centres


def lay_apart(layout: FloatArray, labels: IndexArray) -> FloatArray:
    """Shift the pieces of an embedding so that none overlaps another. Labels count from 0."""
    return layout + piece_offsets(layout, labels)[labels]


def in_nearest_piece(neighbors: NeighborGraph, labels: IndexArray) -> Mask:
    """Which neighbours of each new row lie in the same piece as its nearest one."""
    pieces = labels[neighbors.indices]
    return pieces == pieces[:, :1]


def keep_neighbors(neighbors: NeighborGraph, keep: Mask) -> NeighborGraph:
    """Put each row's first kept neighbour in the place of those that are not kept."""
    if keep.all():
        return neighbors
    ranks = np.where(keep, np.arange(keep.shape[1]), keep.argmax(axis=1)[:, None])
    return NeighborGraph(
        np.take_along_axis(neighbors.indices, ranks, axis=1),
        np.take_along_axis(neighbors.distances, ranks, axis=1),
    )
