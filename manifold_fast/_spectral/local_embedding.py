"""The steps that local methods share: split the graph, align each part, and place the outliers."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from manifold_fast._graph.barycentric import (
    RIDGE,
    BarycentricExtension,
    place_barycentric,
    single_point_embedding,
)
from manifold_fast._graph.components import component_members, keep_neighbors
from manifold_fast._graph.extension import Embedding
from manifold_fast._graph.local_grams import require_distances_among_neighbors
from manifold_fast._graph.packing import pack_components
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.alignment import Aligned, Patches
from manifold_fast._spectral.localization import Repairs
from manifold_fast._spectral.partition import alignable_components, closed_classes, find_outliers
from manifold_fast._types import FloatArray, IndexArray

#: Gives at most so many orthonormal, centred columns for the patches of one connected component.
Rule: TypeAlias = Callable[[Patches, int], Aligned]


def embed_locally(
    points: Points,
    graph: NeighborGraph,
    rule: Rule,
    n_components: int,
    repair: bool,
    *,
    ridge: float = RIDGE,
    leniency: float = 1,
) -> tuple[Embedding, float, list[str]]:
    """The embedding, the objective at it, and the repairs.

    ``ridge`` is that of the extension, and ``leniency`` multiplies the distance to an outlier.
    """
    if len(points) == 1:
        return single_point_embedding(n_components), 0.0, []
    require_distances_among_neighbors(points, graph)
    classes, repairs = closed_classes(graph.indices), Repairs(repair)
    if repair:
        outliers = find_outliers(graph, leniency)
        labels = alignable_components(graph, classes, outliers)
        for kind, omitted in ("outliers", outliers), ("bridges", (labels < 0) & ~outliers):
            if omitted.any():
                repairs.note(f"{kind}: {omitted.sum()} left out, and placed as new rows")
    else:
        labels = graph.component_labels()
    aligned, layout, error = labels >= 0, np.zeros((len(points), n_components)), 0.0
    for members in component_members(labels):
        patches = Patches(points, members, _rows_of(graph, members), classes[members], repairs)
        found = rule(patches, min(n_components, len(members) - 1))
        share = len(members) / np.count_nonzero(aligned)  # Gives all points equal areas.
        layout[members, : found.vectors.shape[1]] = share * found.vectors
        error += float(share**2 * found.error)
    layout[aligned] = pack_components(layout[aligned], labels[aligned])
    _place_omitted(points, graph, layout, labels)
    extension = BarycentricExtension(graph.n_neighbors, labels, float(ridge))
    return Embedding(layout, labels, extension), error, repairs.made


def _place_omitted(
    points: Points, graph: NeighborGraph, layout: FloatArray, labels: IndexArray
) -> None:
    """Fill in the coordinates and labels, working outwards from the aligned points."""
    while (waiting := np.flatnonzero(labels < 0)).size:
        is_known = labels[graph.indices[waiting]] >= 0
        ready = waiting[is_known.any(axis=1)]
        known = keep_neighbors(_rows_of(graph, ready), is_known[is_known.any(axis=1)])
        layout[ready] = place_barycentric(points, ready, known, layout, labels)
        labels[ready] = labels[known.indices[:, 0]]


def _rows_of(graph: NeighborGraph, rows: IndexArray) -> NeighborGraph:
    return NeighborGraph(graph.indices[rows], graph.distances[rows])
