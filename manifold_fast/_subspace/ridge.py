"""The ridge that regularises a scatter matrix, and its estimate from the spectrum."""

from typing import Literal, TypeAlias

import numpy as np

from manifold_fast._linalg.graded import is_graded, positive_eigenvalues, scatter_eigenpairs
from manifold_fast._linalg.symmetric import plus_identity
from manifold_fast._types import FloatArray, NonNegative

#: A multiple of the mean eigenvalue of the total scatter, or "auto" for `estimated_ridge`.
Ridge: TypeAlias = NonNegative | Literal["auto"]

# The ridge of a scatter that is zero, as a share of the total's mean eigenvalue.
_LEAST_SHARE = 1e-6
# A scatter is nearly singular if an eigenvalue is below this share of its estimated ridge.
_NEARLY_SINGULAR = 0.2
#: The least estimated ridge of a kernel form. Its spectrum decays to zero, so without a floor it
#: would fit any labels.
KERNEL_RIDGE_FLOOR = 1e-3


def estimated_ridge(scatter: FloatArray, variances: FloatArray, degrees_of_freedom: int) -> float:
    """A ridge on the scale of the eigenvalues that sampling has made too small.

    With rank r, sampling deflates a share of the spectrum that grows with r / degrees_of_freedom.
    So the ridge is that ratio times the eigenvalue at half that quantile: the median eigenvalue
    for wide data, and a small part of the least one for tall data, whatever its units.
    """
    values = positive_eigenvalues(scatter, variances)
    if not len(values):
        return 0.0
    ratio = min(len(values) / max(degrees_of_freedom, 1), 1)
    return float(ratio * values[int(ratio * (len(values) - 1) / 2)])


def with_ridge(
    scatter: FloatArray,
    ridge: Ridge,
    total: FloatArray,
    degrees_of_freedom: int,
    floor: float = 0.0,
) -> FloatArray:
    """The scatter plus a ridge. ``floor`` bounds an estimated one from below."""
    mean_total = total.trace() / max(len(total), 1)
    if ridge == "auto":
        variances = total.diagonal()
        typical = float(np.median(variances)) if is_graded(variances) else mean_total
        estimate = estimated_ridge(scatter, variances, degrees_of_freedom) or _LEAST_SHARE * typical
        # The floor does not go by the rank, which for a kernel is a matter of rounding.
        size = max(estimate, floor * total.trace() / max(len(total), degrees_of_freedom, 1))
    else:
        size = ridge * mean_total
    return plus_identity(scatter, size)


def with_floor(scatter: FloatArray, ridge: float) -> FloatArray:
    """The scatter; if it is nearly singular, with its eigenvalues raised to at least ``ridge``."""
    values, vectors = scatter_eigenpairs(scatter, len(scatter))
    if values.min(initial=np.inf) >= _NEARLY_SINGULAR * ridge:
        return scatter
    return scatter + vectors * np.maximum(ridge - values, 0) @ vectors.T
