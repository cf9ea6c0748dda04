"""The logarithm map: a point's geodesic distance from the base point, times its direction."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from manifold_fast._graph.components import in_nearest_component, keep_neighbors
from manifold_fast._graph.extension import TIE_SNAP_RADIUS, Embedding, Extension
from manifold_fast._graph.packing import packing_offsets
from manifold_fast._graph.shortest_paths import geodesics_from, lengths_of
from manifold_fast._input.centring import power_of_two
from manifold_fast._input.memory import require_memory
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.points import Points
from manifold_fast._spectral.alignment_rules import least_quadratic_neighbors
from manifold_fast._spectral.classical_scaling import Edges, Triangulation, edges_to
from manifold_fast._spectral.tangent_space import BasedComponent, directions
from manifold_fast._types import FloatArray, IndexArray, Rows, Shape

# Fewer points amplify the noise of the graph's distances.
_PATCH_SIZE = 40
# On more points than this the default patch is thinned out over a wider ball, so that it shrinks
# on the manifold and yet grows against the length of an edge.
_DENSE_PATCH_POINTS = 500
# The geodesics to a component's patch, and their copy in the table of all components.
_BYTES_PER_DISTANCE = 17


@dataclass(frozen=True, eq=False)
class LogmapExtension(Extension):
    """Extends the geodesics through a new row's neighbours, and takes the same gradient."""

    snap_radius = TIE_SNAP_RADIUS

    labels: Annotated[IndexArray, Shape("points", below="parts")]
    #: The geodesics to the patch of a point's own component, whose base point comes first.
    table: Annotated[FloatArray, Shape("points", "patch")]
    #: For each component, the weights that turn their squares into a gradient.
    weights: Annotated[FloatArray, Shape("parts", "components", "patch")]
    origins: Annotated[FloatArray, Shape("parts", "components")]

    def place(
        self, rows: Rows, neighbors: NeighborGraph, points: Points, layout: FloatArray
    ) -> FloatArray:
        neighbors = keep_neighbors(neighbors, in_nearest_component(neighbors, self.labels))
        nearest, lengths = neighbors.indices, lengths_of(neighbors.distances, points.metric)
        radii = (lengths + self.table[nearest, 0]).min(axis=1, keepdims=True)
        labels = self.labels[nearest[:, 0]]
        placed = self.origins[labels]
        for label in np.unique(labels):
            own = labels == label
            edges = edges_to(NeighborGraph(nearest[own], lengths[own]))
            placed[own] += radii[own] * _bearings(self.weights[label], self.table, edges)
        return placed


def logmap(
    components: list[BasedComponent],
    labels: IndexArray,
    count: int,
    patch_size: int | None,
    n_neighbors: int,
) -> Embedding:
    """The embedding in ``count`` coordinates, with the components packed side by side."""
    n = len(labels)
    width = min(patch_size or max(_PATCH_SIZE, 2 * least_quadratic_neighbors(count)), n - 1) + 1
    require_memory(_BYTES_PER_DISTANCE * n * width, f"Logmap of {n:,} rows", "Lower patch_size.")
    layout, tables = np.empty((n, count)), np.zeros((n, width))
    all_weights = np.zeros((len(components), count, width))
    for label, component in enumerate(components):
        patch = _patch(component, width, is_thinned=patch_size is None)
        table = geodesics_from(component.graph, patch)
        weights = _gradient_weights(component.tangent_coordinates(patch, count))
        layout[component.members] = table[:, :1] * _bearings(weights, table)
        tables[component.members, : len(patch)] = table
        all_weights[label, :, : len(patch)] = weights
    origins = packing_offsets(layout, labels)
    extension = LogmapExtension(n_neighbors, labels, tables, all_weights, origins)
    return Embedding(layout + origins[labels], labels, extension)


def _patch(component: BasedComponent, size: int, is_thinned: bool) -> IndexArray:
    """The base point, and then the points near it to which the gradient is fitted."""
    distances = geodesics_from(component.graph, np.array([component.base]))[:, 0]
    n = len(distances)
    size = min(size, n)
    stride = np.clip(np.sqrt(n / _DENSE_PATCH_POINTS), 1, n / size) if is_thinned else 1
    return np.argsort(distances, kind="stable")[(np.arange(size) * stride).astype(int)]


def _gradient_weights(tangents: FloatArray) -> FloatArray:
    """Weights that give, up to a factor, the gradient at 0 of a least-squares quadratic."""
    n, size = tangents.shape
    tangents = tangents / power_of_two(np.abs(tangents).max())
    if n > least_quadratic_neighbors(size):
        first, second = np.triu_indices(size)
        curved = tangents[:, first] * tangents[:, second]
    else:  # Too few points for any quadratic but that of a flat space.
        curved = (tangents**2).sum(axis=1)
    terms = np.c_[tangents, curved]
    inverse = np.linalg.pinv(terms - terms.mean(axis=0), rtol=1e-10)
    return inverse[:size] * (np.ptp(tangents, axis=0) > 0)[:, None]


def _bearings(weights: FloatArray, table: FloatArray, edges: Edges | None = None) -> FloatArray:
    """The direction in which the squared distance to each point falls fastest."""
    centre, shift = np.zeros(table.shape[1]), np.zeros(len(weights))
    descent = Triangulation(-weights, centre, shift, power_of_two(table[0].max()))
    return directions(descent.place(table, edges))
