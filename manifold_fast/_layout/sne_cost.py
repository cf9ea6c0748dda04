"""The cost of SNE, whose map has a Gaussian kernel, with its exact gradient."""

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import entr

from manifold_fast import _native
from manifold_fast._graph.symmetrize import symmetrize
from manifold_fast._progress import progress
from manifold_fast._types import FloatArray, IndexArray


class GaussianCost:
    """The sum of the rows' divergences, or the joint divergence times the number of points.

    Both have the same attraction, a quadratic form. They differ in whether each row of Q is
    normalised by itself or all rows together.
    """

    def __init__(self, neighbors: IndexArray, probabilities: FloatArray, symmetric: bool) -> None:
        self.affinity: sp.csr_array = symmetrize(neighbors, probabilities, "mean")
        order = np.arange(len(neighbors), dtype=np.int32)
        self._attraction = _native.kernels.GaussianAttraction(
            *_native.sparse_parts(self.affinity), order
        )
        self._symmetric = symmetric
        weights = self.affinity.data if symmetric else probabilities
        self._entropy = float(entr(weights).sum(dtype=np.float64))

    def __call__(self, coordinates: FloatArray) -> tuple[float, FloatArray]:
        """The cost and its gradient."""
        layout = np.ascontiguousarray(coordinates, np.float32)
        attraction, repulsion = np.empty_like(layout), np.empty_like(layout)
        log_totals = np.empty(len(layout), np.float32)
        self._attraction.evaluate(layout, attraction)
        _native.kernels.gaussian_log_totals(layout, log_totals)
        log_total = float(log_totals.sum(dtype=np.float64))
        if self._symmetric:
            highest = float(log_totals.max())
            shared = highest + np.log(np.exp(log_totals - highest, dtype=np.float64).mean())
            log_totals[:], log_total = shared, shared * len(layout)
        _native.kernels.gaussian_repulsion(layout, log_totals, repulsion)
        quadratic = 2 * np.multiply(layout, attraction, dtype=np.float64).sum()
        return quadratic + log_total - self._entropy, (4 * attraction - 2 * repulsion).astype(
            np.float64
        )

    def minimize(self, start: FloatArray, max_iter: int, tol: float) -> tuple[FloatArray, int]:
        """The float32 coordinates at which L-BFGS stops, and its number of iterations."""

        def flat_cost(flat: FloatArray) -> tuple[float, FloatArray]:
            value, gradient = self(flat.reshape(start.shape))
            return value, gradient.ravel()

        with progress("SNE", max_iter) as advance:
            result = minimize(
                flat_cost,
                start.astype(np.float64).ravel(),
                jac=True,
                method="L-BFGS-B",
                callback=lambda _: advance(1),
                options={"maxiter": max_iter, "ftol": tol, "gtol": 0},
            )
        return result.x.reshape(start.shape).astype(np.float32), int(result.nit)
