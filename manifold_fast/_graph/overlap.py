"""How far two sets of neighbour lists agree."""

import numpy as np

from manifold_fast._types import FloatArray, IndexArray


def shared_neighbors(before: IndexArray, after: IndexArray) -> FloatArray:
    """For each row, the share of its neighbours that are in both lists."""
    both = np.sort(np.hstack([before, after]), axis=1)
    return (both[:, 1:] == both[:, :-1]).sum(axis=1) / before.shape[1]
