"""The base of every estimator that maps rows to coordinates."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from manifold_fast._graph.overlap import shared_neighbors
from manifold_fast._input.compact import result_dtype
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.rows import check_rows, dense
from manifold_fast._search.metric import Metric
from manifold_fast._search.ties import nearest_others, paired_order
from manifold_fast._threads import use_threads
from manifold_fast._types import Data, FloatArray, IndexArray, Rows

SCORE_NEIGHBORS = 10


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ABC):
    """A method implements `_fit`, `_transform` and `_n_features_out`.

    Parameters
    ----------
    n_components : int
        The number of coordinates.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components)
    """

    _min_rows = 2

    # The values for a method that lacks these parameters.
    metric_params: dict[str, Any] | None = None
    p: float | None = None

    @abstractmethod
    def _fit(self, rows: Rows, y: Data) -> FloatArray | None:
        """Set the fitted attributes. Return the training coordinates if they come for free."""

    @abstractmethod
    def _transform(self, rows: Rows) -> FloatArray:
        """The coordinates of new rows, each independent of the others."""

    @property
    @abstractmethod
    def _n_features_out(self) -> int:
        """The number of coordinates."""

    def fit(self, X: Data, y: Data = None) -> Self:
        """Fit to the rows of ``X``. Only supervised methods read the labels ``y``."""
        with self._fitting(X) as rows:
            self._fit(rows, y)
        return self

    def fit_transform(self, X: Data, y: Data = None) -> FloatArray:
        """Fit to the rows of ``X`` and return their coordinates."""
        with self._fitting(X) as rows:
            return self._training_coordinates(rows, self._fit(rows, y))

    def _training_coordinates(self, rows: Rows, fitted: FloatArray | None) -> FloatArray:
        if fitted is None:
            return self._transform(rows).astype(result_dtype(rows), copy=False)
        return fitted.astype(result_dtype(rows))  # A copy, so the caller cannot change the model.

    def transform(self, X: Data) -> FloatArray:
        """Return the coordinates of new rows. The fitted map does not move."""
        with self._applying(X) as rows:
            return self._transform(rows).astype(result_dtype(rows), copy=False)

    @available_if(lambda self: not self.__sklearn_tags__().target_tags.required)
    def score(self, X: Data, y: Data = None) -> float:
        """The share of the rows' ten nearest neighbours that `transform` keeps. It needs no labels.

        Methods that keep their training rows look for the neighbours there, and the others within
        ``X``. More components nearly always score higher, so compare at equal ``n_components``.
        Only unsupervised methods have this score.
        """
        with self._applying(X) as rows:
            return float(shared_neighbors(*self._neighbors_before_and_after(rows)).mean())

    def _neighbors_before_and_after(self, rows: Rows) -> tuple[IndexArray, IndexArray]:
        if self.__sklearn_tags__().input_tags.pairwise:
            raise ValueError(
                "Precomputed input says nothing of the distances among new rows, so they cannot be "
                "scored. Pass a scoring function."
            )
        if rows.shape[0] == 1:
            raise ValueError("The score compares neighbours within X, which has only one sample.")
        count = min(SCORE_NEIGHBORS, rows.shape[0] // 2)
        data = rows, self._metric().fitted_to(rows)
        placed = np.ascontiguousarray(self._transform(rows)), Metric()
        before, after = (
            nearest_others(*side, paired_order(*side, *other), np.arange(rows.shape[0]), count)
            for side, other in ((data, placed), (placed, data))
        )
        return before, after

    @contextmanager
    def _inverting(self, X: Data) -> Iterator[FloatArray]:
        """Yield the checked coordinates of an ``inverse_transform``, with the threads set."""
        with use_threads(self.n_jobs):
            yield dense(self._check_coordinates(X))

    def _check_coordinates(self, X: Data) -> Rows:
        """The checked argument of an ``inverse_transform``."""
        self._check_fitted()
        coordinates = check_rows(X)
        if coordinates.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {coordinates.shape[1]} columns, but {type(self).__name__} gives "
                f"{self._n_features_out} coordinates."
            )
        return coordinates

    def _metric(self) -> Metric:
        return Metric.of(self.metric, self.metric_params, self.p)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
