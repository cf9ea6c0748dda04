"""The base point and the tangent space from which normal coordinates are measured."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.shortest_paths import component_path_graphs, geodesics_from, lengths_of
from manifold_fast._input.parameters import check_count
from manifold_fast._linalg.unit_rows import unit_rows
from manifold_fast._search.graph import NeighborGraph
from manifold_fast._search.pairwise import pairwise_distances
from manifold_fast._search.points import Points
from manifold_fast._spectral.classical_scaling import classical_scaling
from manifold_fast._spectral.partition import find_outliers
from manifold_fast._types import FloatArray, IndexArray

# A small component has its centre found from all its distances, and a large one from a sample.
_EXACT_CENTRE_POINTS, _CENTRE_SOURCES = 1000, 32


class BasedComponent(NamedTuple):
    """A connected component: its points, their path graph, and the base point's number in it."""

    points: Points
    members: IndexArray
    graph: sp.csr_array
    base: int

    @property
    def base_row(self) -> int:
        return self.points.first_row[self.members[self.base]]

    def tangent_coordinates(self, patch: IndexArray, count: int) -> FloatArray:
        """The principal coordinates of some members, measured from the first of them."""
        values, metric, chosen = self.points.values, self.points.metric, self.members[patch]
        if not metric.is_precomputed:
            measured = pairwise_distances(values[chosen], values[chosen], metric)
            distances = lengths_of(measured, metric).astype(values.dtype)
            if (is_unknown := np.isnan(distances)).any():  # These rows have no column in common.
                distances[is_unknown] = geodesics_from(self.graph, patch)[patch][is_unknown]
        elif isinstance(values, np.ndarray):
            distances = values[np.ix_(chosen, chosen)]
        else:
            distances = geodesics_from(self.graph, patch)[patch]
        layout = classical_scaling(distances, count).layout
        return layout - layout[0]


def based_components(
    points: Points,
    neighbors: NeighborGraph,
    labels: IndexArray,
    base_row: int | None,
    remoteness: Callable[..., FloatArray],
) -> list[BasedComponent]:
    """Each component, based at ``base_row`` or else at the point of least ``remoteness``.

    That reduces each point's geodesics: the sum gives the medoid, and the maximum the centre.
    """
    given, components = -1 if base_row is None else points.point_of_row[base_row], []
    tie_ranks = np.argsort(points.tie_order)
    # Outliers would draw the centre out to themselves.
    is_ordinary = ~find_outliers(neighbors) if len(points) > 1 else np.ones(1, bool)
    for members, graph in component_path_graphs(neighbors, points.metric, labels):
        if points.shuffles_ties:  # Tied geodesics are then ordered as tied neighbours are.
            order = np.argsort(tie_ranks[members])
            members, graph = members[order], graph[order][:, order].sorted_indices()
        if given in members:
            base = np.argmax(members == given)
        else:
            sources = np.flatnonzero(is_ordinary[members])
            if (n := len(sources)) > _EXACT_CENTRE_POINTS:
                sources = sources[np.arange(_CENTRE_SOURCES) * n // _CENTRE_SOURCES]
            base = remoteness(geodesics_from(graph, sources), axis=1).argmin()
        components.append(BasedComponent(points, members, graph, int(base)))
    return components


def check_base_point(base_point: int | None, n_components: int, n_rows: int) -> None:
    check_count("n_components", n_components, n_rows, f"n_samples={n_rows}")
    check_count("base_point", base_point or 0, n_rows - 1, f"n_samples={n_rows}", least=0)


def directions(vectors: FloatArray) -> FloatArray:
    """The rows at length 1. A row of zeros gets the direction of the first axis."""
    units: FloatArray = unit_rows(vectors)
    units[~units.any(axis=1), 0] = 1
    return units
