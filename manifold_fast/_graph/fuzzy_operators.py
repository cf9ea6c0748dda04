"""The intersection, union and difference of two fuzzy graphs of the same rows."""

from typing import Literal

import numpy as np
import scipy.sparse as sp

from manifold_fast._graph.fuzzy import reconnected
from manifold_fast._search.graph import entry_rows
from manifold_fast._types import FloatArray

# In an intersection, an edge that a graph lacks has this share of its least weight, within bounds.
_ABSENT_SHARE, _ABSENT_BOUNDS = 0.5, (1e-8, 1e-2)
# An edge that is certain in both graphs keeps this much in a difference, so that no row is lost.
_LEAST_COMPLEMENT = 1e-4
# What a row's memberships sum to in a graph of 15 neighbours.
_ROW_SUM = np.log2(15)
_BISECTIONS = 12


def combined(
    left: sp.csr_array, right: sp.csr_array, operator: Literal["*", "+", "-"]
) -> sp.csr_array:
    """The symmetric graph, in which each row's strongest edge is 1 again."""
    if left.shape != right.shape:
        raise ValueError(
            f"Only models of the same rows can be combined, and these have {left.shape[0]} and "
            f"{right.shape[0]}."
        )
    both = left + 1j * right  # One pattern that holds the weights of each.
    a, b = both.data.real, both.data.imag
    if operator == "+":
        return reconnected(both, _recalibrated(both, a + b - a * b))
    if operator == "-":
        return reconnected(both, a * np.maximum(1 - b, _LEAST_COMPLEMENT))
    least_a, least_b = (
        np.clip(_ABSENT_SHARE * one.data.min(initial=1), *_ABSENT_BOUNDS) for one in (left, right)
    )
    return reconnected(both, _recalibrated(both, np.maximum(a, least_a) * np.maximum(b, least_b)))


def _recalibrated(pattern: sp.csr_array, weights: FloatArray) -> FloatArray:
    """Each row's weights over their largest, to the power at which they sum as memberships do."""
    rows, n_rows = entry_rows(pattern), pattern.shape[0]
    largest = np.zeros(n_rows, weights.dtype)
    np.maximum.at(largest, rows, weights)
    shares, log_powers = weights / largest[rows], np.zeros(n_rows)
    for step in 4 / 2 ** np.arange(_BISECTIONS):
        sums = np.bincount(rows, shares ** np.exp(log_powers)[rows], n_rows)
        log_powers += step * np.sign(sums - _ROW_SUM)
    return np.maximum(shares ** np.exp(log_powers)[rows], _ABSENT_BOUNDS[0])
