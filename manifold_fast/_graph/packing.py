"""Arranges the embeddings of connected components so that they do not overlap."""

import numpy as np

from manifold_fast._types import FloatArray, IndexArray

# The side of a component's cell, in units of its radius. Gaps are then as wide as the radii.
_CELL_SIDE = 3.0
_SEPARATING_ROUNDS = 50


def packing_offsets(layout: FloatArray, labels: IndexArray) -> FloatArray:
    """For each component, the shift that moves it clear of the others. A single one stays put.

    This is shelf packing of square cells in the first two axes, the largest first.
    """
    sizes = np.bincount(labels)
    offsets = np.zeros((len(sizes), layout.shape[1]))
    if len(sizes) == 1:
        return offsets
    centres = np.column_stack([np.bincount(labels, axis) for axis in layout.T]) / sizes[:, None]
    radii = np.zeros(len(sizes))
    np.maximum.at(radii, labels, np.linalg.norm(layout - centres[labels], axis=1))
    # A component without extent gets the room that its points would have in the largest one.
    least = (radii.max() or 1) * np.sqrt(sizes / sizes.max()) / 2
    sides = _CELL_SIDE * np.where(radii > 0, radii, least)

    has_rows = layout.shape[1] > 1
    row_length = max(np.linalg.norm(sides), np.sort(sides)[-2:].sum()) if has_rows else np.inf
    left = bottom = row_height = 0.0
    for component in np.argsort(-sides, kind="stable"):
        if left + sides[component] > row_length:
            left, bottom, row_height = 0.0, bottom + row_height, 0.0
        row_height = max(row_height, sides[component])
        offsets[component, :2] = (left + sides[component] / 2, bottom + row_height / 2)[
            : layout.shape[1]
        ]
        left += sides[component]
    return offsets - sizes @ offsets / len(labels) - centres


def pack_components(layout: FloatArray, labels: IndexArray) -> FloatArray:
    """The embedding with its components shifted apart. Labels count from 0."""
    return layout + packing_offsets(layout, labels)[labels]


def separated_centres(centres: FloatArray, radii: FloatArray) -> FloatArray:
    """Centres near the given ones at which the balls hardly overlap. It keeps their arrangement."""
    for _ in range(_SEPARATING_ROUNDS):
        offsets = centres[:, None] - centres
        distances = np.linalg.norm(offsets, axis=2)
        overlaps = np.maximum(radii[:, None] + radii - distances, 0)
        shifts = overlaps / np.where(distances > 0, distances, np.inf)
        centres = centres + np.einsum("ij,ijk->ik", shifts, offsets) / 2
    return centres
