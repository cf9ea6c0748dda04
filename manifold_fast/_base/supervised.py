"""The base of the estimators that need class labels."""

from typing import Annotated, Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from manifold_fast._input.estimator import Estimator
from manifold_fast._input.labels import UNLABELLED, check_class_sizes, encode_labels
from manifold_fast._types import Data, IndexArray, NDArray, Shape


class Supervised(Estimator):
    """An estimator that needs class labels.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    """

    #: Whether -1 marks a row without a label.
    _allows_unlabelled: ClassVar[bool] = False

    classes_: Annotated[NDArray[Any], Shape("classes")]

    def _encode(self, y: Data, n_rows: int) -> IndexArray:
        """Set `classes_`, and return the number of each row's class."""
        self.classes_, codes = encode_labels(y, n_rows, allow_unlabelled=self._allows_unlabelled)
        labelled = codes[codes != UNLABELLED]
        check_class_sizes(np.bincount(labelled), allow_singletons=len(labelled) < n_rows)
        return codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
