"""The neighbour edges that a map has torn."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from manifold_fast._input.parameters import public_function
from manifold_fast._types import Count, Data, MetricName, Seed
from manifold_fast.metrics._neighborhoods import torn_edges
from manifold_fast.metrics._pairing import pair
from manifold_fast.plot._inputs import map_coordinates
from manifold_fast.plot._scatter import scatter

_COLOUR = "#d7191c"


@public_function
def tears(
    X: Data,
    Y: Data,
    labels: Data = None,
    *,
    n_neighbors: Count = 10,
    metric: MetricName = "euclidean",
    sample_size: Count | None = 2000,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw a map, with a line between neighbours in the data that it puts far apart.

    These are the edges that `manifold_fast.metrics.tearing` counts. A bundle of lines marks a false
    gap. Only the edges of ``sample_size`` rows are drawn. `manifold_fast.metrics` describes the
    keywords. ``labels`` and ``options``, such as ``values`` and ``size``, go to `scatter`.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> line, folded = [[0], [1], [3], [7], [15]], [[0], [1], [3], [7], [-2]]
    >>> mf.plot.tears(line, folded, n_neighbors=1).collections[-1].get_segments()[0][:, 0]
    array([-2.,  7.])
    """
    points = map_coordinates(Y)
    data, embedding = pair(X, points, metric, sample_size, random_state)
    targets, torn = torn_edges(data, embedding, n_neighbors)
    rows, columns = np.nonzero(torn > 0.5)
    segments = points[np.c_[data.points[rows], targets[rows, columns]]]
    ax = scatter(points, labels, ax=ax, **options)
    # The more ink, the fainter, so that bundles stand out. Under the points, it shows only in gaps.
    ink = np.linalg.norm(np.diff(segments, axis=1), axis=2).sum() / (
        np.ptp(points, axis=0).max() or 1
    )
    opacity = float(np.clip(3 / (1 + ink) ** 0.5, 0.02, 0.8))
    ax.add_collection(
        LineCollection(list(segments), colors=_COLOUR, linewidths=0.5, alpha=opacity, zorder=-1)
    )
    return ax
