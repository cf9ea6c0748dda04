"""The ``nbrs_`` attribute that scikit-learn's Isomap and LLE have."""

from typing import Any

from manifold_fast._input.mixed_table import MixedTable
from manifold_fast._search.points import Points
from manifold_fast.neighbors._nearest_neighbors import NearestNeighbors


def training_search(points: Points, table: MixedTable | None, **settings: Any) -> NearestNeighbors:
    """A search of all the training rows, with the duplicates put back, under the fitted metric."""
    metric = points.metric
    search = NearestNeighbors(
        metric=metric.name, metric_params=metric.parameters or None, **settings
    )
    rows = points.training_rows()
    return search.fit(rows if table is None else table.decode(rows))
