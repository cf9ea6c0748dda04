"""Regression by the mean of the nearest rows."""

from typing import Annotated, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_consistent_length

from manifold_fast._input.rows import check_rows, dense
from manifold_fast._search.graph import sparse_rows
from manifold_fast._types import Data, FloatArray, Shape
from manifold_fast.neighbors._predictor import NeighborPredictor


class KNeighborsRegressor(RegressorMixin, NeighborPredictor):
    """Give each row the mean target of its nearest training rows.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> mf.KNeighborsRegressor(2).fit([[0], [1], [2], [3]], [0, 0, 1, 1]).predict([[1.5]])
    array([0.5])
    """

    _targets: Annotated[FloatArray, Shape("points", "outputs")]
    _is_vector: bool

    def fit(self, X: Data, y: Data) -> Self:
        """Keep a copy of the rows of ``X`` and of their targets: one column, or several."""
        self._require_targets(y)
        with self._fitting(X) as rows:
            targets = np.asarray(y)
            self._is_vector = targets.ndim == 1
            targets = check_rows(targets[:, None] if self._is_vector else targets, name="y")
            if targets.shape[0] != rows.shape[0]:
                check_consistent_length(rows, targets)
            self._targets = dense(targets).copy()
            self._fit_search(rows)
        return self

    def predict(self, X: Data) -> FloatArray:
        """Return the target of each row. ``X=None`` means each training row, without itself."""
        indices, weights = self._weighted_neighbors(X)
        sums = sparse_rows(indices, weights, len(self._targets)) @ self._targets
        means = (sums / weights.sum(axis=1, keepdims=True)).astype(self._targets.dtype, copy=False)
        return means[:, 0] if self._is_vector else means
