"""Chooses the landmarks of landmark MDS and of Nyström's approximation."""

import numpy as np
from sklearn.utils import check_random_state

from manifold_fast._types import IndexArray, Seed


def choose_landmarks(candidates: IndexArray, count: int, random_state: Seed) -> IndexArray:
    """A uniform sample, in order. Max-min selection would favour outliers."""
    if count >= len(candidates):
        return candidates
    return np.sort(check_random_state(random_state).choice(candidates, count, replace=False))
