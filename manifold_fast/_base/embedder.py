"""The base of every estimator that maps rows to coordinates."""

from abc import ABC, abstractmethod
from typing import Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from manifold_fast._input.estimator import Estimator
from manifold_fast._types import Data, FloatArray, Rows


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ABC):
    """A method implements `_fit`, `_transform` and `_n_features_out`."""

    _min_rows = 2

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
            return self._transform(rows).astype(rows.dtype, copy=False)
        return fitted.astype(rows.dtype)  # A copy, so that the caller cannot change the model.

    def transform(self, X: Data) -> FloatArray:
        """Return the coordinates of new rows. The fitted map does not move."""
        with self._applying(X) as rows:
            return self._transform(rows).astype(rows.dtype, copy=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
