"""Classification by a vote of the nearest rows (Cover and Hart, 1967)."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from manifold_fast._input.labels import encode_labels
from manifold_fast._linalg.blocks import row_blocks
from manifold_fast._types import Data, FloatArray, IndexArray, NDArray, Shape
from manifold_fast.neighbors._predictor import NeighborPredictor

# Bounds the table of votes, where there are very many classes.
_BLOCK_VOTES = 2**22


class KNeighborsClassifier(ClassifierMixin, NeighborPredictor):
    """Give each row the class with the most votes among its nearest training rows.

    A tied vote goes to the class that sorts first.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The sorted labels, or a list of such arrays if ``y`` has several columns.
    outputs_2d_ : bool
        Whether it has.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> model = mf.KNeighborsClassifier(3).fit([[0], [1], [2], [3]], ["a", "a", "b", "b"])
    >>> model.predict([[1.1]]).tolist(), model.predict_proba([[1.1]]).round(2)
    (['a'], array([[0.67, 0.33]]))
    """

    classes_: NDArray[Any] | list[NDArray[Any]]
    outputs_2d_: bool
    _codes: Annotated[IndexArray, Shape("outputs", "points", below="points")]

    def fit(self, X: Data, y: Data) -> Self:
        """Keep a copy of the rows of ``X`` and of their labels: one column, or several."""
        self._require_targets(y)
        with self._fitting(X) as rows:
            labels = np.asarray(y)
            self.outputs_2d_ = labels.ndim == 2 and labels.shape[1] > 1
            columns = labels.T if self.outputs_2d_ else [y]
            encoded = [encode_labels(column, rows.shape[0]) for column in columns]
            classes = [names for names, _ in encoded]
            self.classes_ = classes if self.outputs_2d_ else classes[0]
            self._codes = np.array([codes for _, codes in encoded])
            self._fit_search(rows)
        return self

    def predict(self, X: Data) -> NDArray[Any]:
        """Return the class of each row. ``X=None`` means each training row, less its own vote."""
        predicted = [
            classes[np.concatenate([votes.argmax(axis=1) for votes in blocks])]
            for classes, blocks in self._votes(X)
        ]
        return np.column_stack(predicted) if self.outputs_2d_ else predicted[0]

    def predict_proba(self, X: Data) -> FloatArray | list[FloatArray]:
        """Return each class's share of the votes, in the order of `classes_`."""
        tables = (np.concatenate(list(blocks)) for _, blocks in self._votes(X))
        shares = [votes / votes.sum(axis=1, keepdims=True) for votes in tables]
        return shares if self.outputs_2d_ else shares[0]

    def _votes(self, X: Data) -> Iterator[tuple[NDArray[Any], Iterator[FloatArray]]]:
        """For each output, its classes and the blocks of its table of votes."""
        indices, weights = self._weighted_neighbors(X)
        outputs = self.classes_ if isinstance(self.classes_, list) else [self.classes_]
        for classes, codes in zip(outputs, self._codes, strict=True):
            yield classes, _count_votes(codes[indices], weights, len(classes))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _count_votes(codes: IndexArray, weights: FloatArray, n_classes: int) -> Iterator[FloatArray]:
    for block in row_blocks(len(codes), max(_BLOCK_VOTES // n_classes, 1)):
        n_rows = block.stop - block.start
        cells = codes[block] + n_classes * np.arange(n_rows)[:, None]
        votes: NDArray[Any] = np.bincount(cells.ravel(), weights[block].ravel(), n_rows * n_classes)
        yield votes.reshape(n_rows, n_classes)
