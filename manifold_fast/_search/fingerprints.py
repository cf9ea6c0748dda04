"""Recognises training rows among queries, for a sparse graph that leaves out its diagonal."""

import numpy as np
import scipy.sparse as sp

from manifold_fast._search.graph import entry_rows
from manifold_fast._search.merging import with_zeros_at


class Fingerprints:
    """A hash of each row's distances, by a random projection."""

    def __init__(self, graph: sp.csr_array) -> None:
        self._mixes = np.random.default_rng(0).uniform(size=graph.shape[1])
        self._prints, self._owners = np.unique(graph @ self._mixes, return_index=True)

    def with_own_zeros(self, queries: sp.csr_array) -> sp.csr_array:
        """Put each query that equals a row of the graph at distance zero from it."""
        prints = queries @ self._mixes
        places = np.searchsorted(self._prints, prints).clip(max=len(self._prints) - 1)
        is_known = self._prints[places] == prints
        is_known[entry_rows(queries)[queries.data == 0]] = False  # These name their point already.
        known = np.flatnonzero(is_known)
        return with_zeros_at(queries, known, self._owners[places[known]])
