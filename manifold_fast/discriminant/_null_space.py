"""Null-space LDA (Chen, Liao, Ko, Lin and Yu, 2000)."""

import numpy as np

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._linalg.columns import unit_columns
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._types import FloatArray


class NullSpaceLDA(Discriminant):
    """Separate the classes along directions in which none of them varies.

    The axes are orthonormal, and map each training class to one point. Such directions exist when
    there are more features than samples. Where there are too few, the rest are the directions in
    which the scatter within classes is the least share of the total.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.NullSpaceLDA().fit_transform(X[:50], y[:50]).shape
    (50, 9)
    """

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        null, _ = scatters.split_at_null_within()
        axes = null.top_axes(null.between, count)
        if axes.shape[1] == count:
            return axes
        quietest = scatters.fisher_axes(scatters.within, count)[:, axes.shape[1] :]
        return np.linalg.qr(np.hstack([axes, unit_columns(quietest)]))[0]
