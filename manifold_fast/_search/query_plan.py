"""The saved part of an approximate index."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from manifold_fast._types import Count, NDArray, NonNegativeInt, Range, Shape


@dataclass(frozen=True, eq=False)
class QueryPlan:
    """What the index works out for its first queries. From this it is rebuilt in linear time."""

    n_neighbors: Count
    #: The kernels' number for the kind of codes.
    coding: NonNegativeInt
    #: The IVF list of each row in the sample that gives the centroids, and of each of all rows.
    sample_lists: Annotated[NDArray[np.int32], Shape("sampled_points", below="points")]
    row_lists: Annotated[NDArray[np.int32], Shape("points", below="points")]
    #: The calibrated search parameters, and the recall that they gave.
    n_reranked: Count
    max_cosine: Annotated[float, Range()]
    recall: float
