"""Gaussian affinities with a bandwidth for each point, set by a perplexity."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from manifold_fast import _native
from manifold_fast._types import FloatArray, Positive

#: One perplexity, or several whose probabilities are averaged.
Perplexity: TypeAlias = Positive | Sequence[Positive]

#: Beyond three times the perplexity, a Gaussian leaves neighbours next to no weight.
NEIGHBORS_PER_PERPLEXITY = 3


def perplexity_neighbor_count(perplexity: Perplexity, n_rows: int) -> int:
    """How many neighbours carry the affinities. Refuses a perplexity too large for ``n_rows``."""
    if np.size(perplexity) == 0:
        raise ValueError("perplexity is empty. Pass a number, or a list of at least one.")
    largest = np.max(perplexity)
    if largest >= n_rows:
        raise ValueError(
            f"perplexity ({largest}) must be less than n_samples ({n_rows}): "
            f"with n_samples={n_rows} it must lie between 0 and {n_rows}, both excluded."
        )
    return min(max(int(NEIGHBORS_PER_PERPLEXITY * largest), 1), n_rows - 1)


def conditional_probabilities(
    distances: FloatArray, perplexity: Perplexity | FloatArray
) -> FloatArray:
    """The float32 probabilities p(j|i) for rows of ascending distances. Each row sums to 1.

    A row with fewer neighbours than the perplexity is uniform.
    """
    probabilities = np.empty(distances.shape, np.float32)
    perplexities = np.array(perplexity, np.float64, ndmin=1)
    _native.kernels.calibrate_perplexity(
        np.ascontiguousarray(distances), perplexities, probabilities
    )
    return probabilities
