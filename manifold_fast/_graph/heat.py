"""Heat-kernel weights on a neighbour graph."""

import numpy as np

from manifold_fast._types import FloatArray


def heat_exponents(distances: FloatArray, bandwidth: float, n_floored: int = 0) -> FloatArray:
    """The logarithms of the Gaussian weights, ``-distance² / bandwidth``.

    The nearest ``n_floored`` of each row weigh at least 1 / e, which keeps remote points attached.
    """
    squares = np.square(distances, dtype=np.float64)
    exponents = squares / -bandwidth
    if n_floored:
        floored = squares[:, :n_floored]
        exponents[:, :n_floored] = floored / -np.maximum(floored[:, -1:], bandwidth)
    return exponents


def median_square(distances: FloatArray) -> float:
    """The median of the positive squared distances, or 1 if there are none."""
    positive = distances[distances > 0]
    return float(np.median(np.square(positive, dtype=np.float64))) if positive.size else 1.0
