"""UMAP's graph after an update. It takes a search of all points, so it is built only if read."""

from dataclasses import dataclass
from typing import Annotated

import scipy.sparse as sp

from manifold_fast._graph.fuzzy import affinity_of_rows, fuzzy_union, memberships
from manifold_fast._search.duplicates import without_zeros
from manifold_fast._search.graph import NeighborGraph, entry_rows
from manifold_fast._search.points import Points
from manifold_fast._search.ties import spread_unrelated, survey_ties
from manifold_fast._types import Fraction, NonNegative, NonNegativeInt, Shape


@dataclass(frozen=True, eq=False)
class GraphRecipe:
    """The settings of the last update, which later calls of ``set_params`` must not change."""

    n_neighbors: NonNegativeInt
    local_connectivity: NonNegative
    union_share: Fraction
    #: The edges among the rows of the fit, if labels or a given graph may have shaped them.
    kept: Annotated[sp.csr_array, Shape("fitted_rows", "fitted_rows")] | None

    def graph(self, points: Points) -> sp.csr_array:
        """The graph over all rows that a fit to them would have, but for the ``kept`` edges."""
        found = points.tie_breaking_search.graph(min(self.n_neighbors, len(points) - 1))
        lists = NeighborGraph(found.indices, without_zeros(found.distances))
        values, metric = points.values, points.metric
        spread_unrelated(lists, values, metric, survey_ties(values, metric))
        weights = memberships(lists.distances, self.local_connectivity, points.cutoff)
        graph = affinity_of_rows(fuzzy_union(lists.indices, weights, self.union_share), points)
        if self.kept is None:
            return graph
        kept, n_fitted = self.kept.copy(), self.kept.shape[0]
        kept.resize(graph.shape)
        graph.data[(entry_rows(graph) < n_fitted) & (graph.indices < n_fitted)] = 0
        return graph + kept
