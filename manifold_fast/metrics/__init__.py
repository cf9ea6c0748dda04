"""Measures of how well an embedding ``Y`` keeps the structure of its data ``X``.

All take memory that is linear in the number of rows. Ties between distances are broken at random,
in a way that the order of the rows does not affect. They share these keywords, except that
`global_correlation` has no ``per_point``, and pairs its sample only with itself, and that
`stability` and `intrinsic_dimension` describe their own:

metric : str or callable, default="euclidean"
    The distance in ``X``; ``"precomputed"`` if ``X`` is a dense matrix of distances. Distances in
    ``Y`` are Euclidean.
per_point : bool, default=False
    Return one value for each judged row, in place of the overall one.
sample_size : int, optional
    Judge only this many rows, drawn at random and kept in their order. Each is still compared
    with all rows, so the result estimates the same quantity.
random_state : int or RandomState, default=0
    Draws the sample.
n_jobs : int, optional
    The number of threads. None uses the cores that the process may use.
"""

from manifold_fast.metrics._dimension import intrinsic_dimension
from manifold_fast.metrics._distances import distance_rank_correlation, global_correlation, stress
from manifold_fast.metrics._neighborhoods import (
    continuity,
    neighbor_recall,
    tearing,
    trustworthiness,
)
from manifold_fast.metrics._rnx import rnx_area, rnx_curve
from manifold_fast.metrics._stability import stability

__all__ = [
    "continuity",
    "distance_rank_correlation",
    "global_correlation",
    "intrinsic_dimension",
    "neighbor_recall",
    "rnx_area",
    "rnx_curve",
    "stability",
    "stress",
    "tearing",
    "trustworthiness",
]
