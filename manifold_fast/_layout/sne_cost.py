"""The cost of SNE, whose map has a Gaussian kernel, with its exact gradient."""

import numpy as np
import scipy.sparse as sp
from scipy.special import entr

from manifold_fast import _native
from manifold_fast._graph.graphs import symmetrize
from manifold_fast._types import FloatArray, IndexArray


class GaussianCost:
    """The sum of the rows' divergences, or the joint divergence times the number of points.

    Both have the same attraction, a quadratic form. They differ in whether each row of Q is
    normalised by itself or all rows together.
    """

    def __init__(self, neighbors: IndexArray, probabilities: FloatArray, symmetric: bool) -> None:
        self.affinity: sp.csr_array = symmetrize(neighbors, probabilities, "mean")
        order = np.arange(len(neighbors), dtype=np.int32)
        self._springs = _native.kernels.GaussianAttraction(
            *_native.sparse_parts(self.affinity), order
        )
        self._symmetric = symmetric
        weights = self.affinity.data if symmetric else probabilities
        self._entropy = float(entr(weights).sum(dtype=np.float64))

    def __call__(self, coordinates: FloatArray) -> tuple[float, FloatArray]:
        """The cost and its gradient."""
        layout = np.ascontiguousarray(coordinates, np.float32)
        pull, push = np.empty_like(layout), np.empty_like(layout)
        log_totals = np.empty(len(layout), np.float32)
        self._springs.evaluate(layout, pull)
        _native.kernels.gaussian_log_totals(layout, log_totals)
        log_total = float(log_totals.sum(dtype=np.float64))
        if self._symmetric:
            highest = float(log_totals.max())
            shared = highest + np.log(np.exp(log_totals - highest, dtype=np.float64).mean())
            log_totals[:], log_total = shared, shared * len(layout)
        _native.kernels.gaussian_repulsion(layout, log_totals, push)
        stretch = 2 * np.multiply(layout, pull, dtype=np.float64).sum()
        return stretch + log_total - self._entropy, (4 * pull - 2 * push).astype(np.float64)
