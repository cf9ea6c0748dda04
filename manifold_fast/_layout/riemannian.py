"""Riemannian normal coordinates, grown along a shortest-path tree by keeping lengths and angles."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from manifold_fast import _native
from manifold_fast._graph.coarsening import inverse_order
from manifold_fast._graph.components import in_nearest_component, keep_neighbors
from manifold_fast._graph.extension import TIE_SNAP_RADIUS, Embedding, Extension
from manifold_fast._graph.local_grams import gram_blocks
from manifold_fast._graph.packing import pack_components
from manifold_fast._graph.shortest_paths import lengths_of
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.tangent_space import BasedComponent, directions
from manifold_fast._types import FloatArray, IndexArray, Rows, Shape


@dataclass(frozen=True, eq=False)
class AngleExtension(Extension):
    """Places a new row as the fit placed each point, with its nearest point as the anchor."""

    snap_radius = TIE_SNAP_RADIUS

    labels: Annotated[IndexArray, Shape("points", below="rows")]
    #: The layout in float64, since angles come from its small differences.
    chart: Annotated[FloatArray, Shape("points", "components")]

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        neighbors = keep_neighbors(neighbors, in_nearest_component(neighbors, self.labels))
        placed = np.empty((neighbors.n_samples, layout.shape[1]))
        _native.kernels.place_by_angles(
            neighbors.indices[:, 0].copy(),
            lengths_of(neighbors.distances[:, 0], points.metric),
            neighbors.indices[:, 1:].copy(),
            *_triangles(points, rows, neighbors),
            self.chart,
            placed,
        )
        return placed


def grow_coordinates(
    components: list[BasedComponent], labels: IndexArray, count: int, n_neighbors: int
) -> Embedding:
    """The embedding in ``count`` coordinates, with the components packed side by side."""
    layout = np.zeros((len(labels), count))
    for component in components:
        chart = _grow(component, count, n_neighbors)
        layout[component.members, : chart.shape[1]] = chart
    packed = pack_components(layout, labels)
    return Embedding(packed, labels, AngleExtension(max(n_neighbors, 2), labels, packed))


def _grow(component: BasedComponent, count: int, k: int) -> FloatArray:
    """The coordinates of one connected component, without those that its tangent space lacks."""
    points, members, graph, base = component
    n, parts = len(members), _native.sparse_parts(graph)
    order, parents = np.empty(n, np.int32), np.empty(n, np.int32)
    _native.kernels.shortest_path_tree(*parts, base, order, parents)

    # Only the base's own neighbours: a remote point that lists it would tilt the tangents.
    edges = np.arange(*graph.indptr[base : base + 2])
    edges = edges[np.argsort(graph.data[edges], kind="stable")[:k]]
    seeds, radii = np.r_[base, graph.indices[edges]], np.r_[0, graph.data[edges]]
    tangents = component.tangent_coordinates(seeds, count)
    tangents = tangents[:, : max(tangents.any(axis=0).sum(), 1)]
    chart = np.empty((n, tangents.shape[1]))
    chart[: len(seeds)] = radii[:, None] * directions(tangents)

    rest = order[~np.isin(order, seeds)]
    ranks, anchors = inverse_order(np.r_[seeds, rest]), parents[rest]
    if rest.size:
        lengths, references = graph[rest, anchors], np.empty((len(rest), 2 * k), np.int32)
        _native.kernels.choose_references(*parts, ranks, len(seeds), anchors, references)
        around = members[np.c_[anchors, references]]
        if points.metric.is_precomputed:
            distances = _given_distances(points.values, members[rest, None], around)
        else:
            distances = np.broadcast_to(lengths[:, None], around.shape)  # Only for their unit.
        sides = _triangles(points, members[rest], NeighborGraph(around, distances))
        _native.kernels.place_by_angles(
            ranks[anchors], lengths, ranks[references], *sides, chart, chart[len(seeds) :]
        )
    return chart[ranks]


def _triangles(
    points: Points, new: Rows | IndexArray, around: NeighborGraph
) -> tuple[FloatArray, FloatArray]:
    """The references' distances from the anchor and from the new point, in units of the step.

    The anchor is the first point ``around`` a new one, and the references are the others.
    """
    sides = np.empty((2, around.n_samples, around.n_neighbors - 1))
    with np.errstate(all="ignore"):  # The kernel leaves out what is not finite.
        if points.metric.is_precomputed:
            sides[0] = _given_distances(points.values, around.indices[:, :1], around.indices[:, 1:])
            sides[1] = around.distances[:, 1:]
            sides /= around.distances[:, :1]
            return sides[0], sides[1]
        for block, grams in gram_blocks(points, around, new):
            step, squares = grams[:, 0, :1], grams.diagonal(axis1=1, axis2=2)[:, 1:]
            sides[:, block] = np.sqrt([step - 2 * grams[:, 0, 1:] + squares, squares] / step)
    return sides[0], sides[1]


def _given_distances(values: Rows, first: IndexArray, second: IndexArray) -> FloatArray:
    """Entries of a precomputed matrix; NaN where a sparse one has neither direction."""
    rows, columns = (indices.ravel() for indices in np.broadcast_arrays(first, second))
    found = np.maximum(values[rows, columns], values[columns, rows]).reshape(second.shape)
    return np.where(found > 0, found, np.nan)
