"""Recognises training rows among queries, where a distance of zero does not single them out."""

import numpy as np

from manifold_fast._input.duplicates import hash_rows
from manifold_fast._search.graph import NeighborGraph, without_self
from manifold_fast._search.lazy_rows import true_hashes
from manifold_fast._search.metric import Metric
from manifold_fast._types import IndexArray, Rows


class Fingerprints:
    """The hashes of some rows, sorted for look-up."""

    def __init__(self, rows: Rows) -> None:
        self._hashes, self._owners = np.unique(true_hashes(rows), return_index=True)

    def find(self, queries: Rows) -> tuple[IndexArray, IndexArray]:
        """The queries that equal one of the rows, and those rows."""
        hashes = hash_rows(queries)
        slots = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        known = np.flatnonzero(self._hashes[slots] == hashes)
        return known, self._owners[slots[known]]


def may_be_far_from_itself(metric: Metric) -> bool:
    """Whether the distance from an ordinary row to itself may be positive or undefined."""
    return metric.name == "russellrao" or metric.allows_nan or not isinstance(metric.name, str)


def put_first(found: NeighborGraph, queries: IndexArray, owners: IndexArray) -> None:
    """Make ``owners`` the nearest neighbours of ``queries``, at distance zero, in place."""
    others = without_self(NeighborGraph(found.indices[queries], found.distances[queries]), owners)
    found.indices[queries] = np.c_[owners, others.indices]
    found.distances[queries] = np.c_[np.zeros(len(owners)), others.distances]
