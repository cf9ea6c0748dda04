"""Validation and encoding of class labels."""

from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from manifold_fast._types import Data, IndexArray, NDArray

UNLABELLED = -1


def encode_labels(
    y: Data, n_rows: int, *, allow_unlabelled: bool = False
) -> tuple[NDArray[Any], IndexArray]:
    """Return the sorted classes, and for each row the int32 number of its class.

    With ``allow_unlabelled``, a row whose label is -1, "-1" or missing gets `UNLABELLED`.
    Without it, -1 is a class like any other and a missing label is refused.
    """
    labels = _as_vector(y, n_rows)
    unlabelled = _is_missing(labels)
    if allow_unlabelled:
        unlabelled |= _is_minus_one(labels, unlabelled)
    elif unlabelled.any():
        raise MissingLabelError(int(unlabelled.argmax()))
    classes, known = _number_classes(labels[~unlabelled])
    codes = np.full(n_rows, UNLABELLED, np.int32)
    codes[~unlabelled] = known
    return classes, codes


def check_class_sizes(counts: NDArray[Any], *, allow_singletons: bool = False) -> None:
    """Refuse labels from which no discriminant can be learned."""
    if len(counts) < 2:
        found = "only one class" if len(counts) else "no labelled sample"
        raise ValueError(f"y has {found}, and telling classes apart needs at least two classes.")
    if counts.max() == 1 and not allow_singletons:
        raise ValueError(
            "Every class in y has only one sample, so nothing shows how a class varies. "
            "The number of samples must be more than the number of classes."
        )


class MissingLabelError(ValueError):
    """A row without a label, where every row needs one."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row

    def __str__(self) -> str:
        return (
            f"Input y contains NaN or a missing label at row {self.row}. "
            "Drop that row, or use a semi-supervised method."
        )


def _as_vector(y: Data, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple) and "nan" in labels:
        labels = np.asarray(y, dtype=object)  # NumPy would turn NaN into the string "nan".
    if labels.dtype.kind == "T":  # NumPy's strings of any length, which may hold missing values.
        labels = labels.astype(object)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if len(labels) != n_rows:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"[{n_rows}, {len(labels)}]. y needs one label for each row of X."
        )
    return labels


def _is_missing(labels: NDArray[Any]) -> NDArray[np.bool_]:
    if labels.dtype != object:
        return labels != labels
    # pandas.NA is neither equal nor unequal to itself.
    answers = (label is not None and label == label for label in labels)
    return np.array([answer is not True and answer is not np.True_ for answer in answers], bool)


def _is_minus_one(labels: NDArray[Any], missing: NDArray[np.bool_]) -> NDArray[np.bool_]:
    if labels.dtype == object:
        labels = np.where(missing, 0, labels)
        return (labels == UNLABELLED) | (labels == str(UNLABELLED))
    return labels == (str(UNLABELLED) if labels.dtype.kind == "U" else UNLABELLED)


def _number_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], IndexArray]:
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            raise ValueError("Unknown label type: y mixes strings with other values. Use one kind.")
        if any(map(np.ndim, labels)):
            raise ValueError("Unknown label type: y holds sequences. Join each into one string.")
        labels = np.array(labels.tolist())
    if labels.dtype.kind in "fc" and not (np.isfinite(labels) & (labels == labels.round())).all():
        raise ValueError(
            "Unknown label type: continuous. y must name classes, with whole numbers or strings, "
            "and cannot hold fractions or infinity."
        )
    classes = np.unique(labels)
    return classes, np.searchsorted(classes, labels)
