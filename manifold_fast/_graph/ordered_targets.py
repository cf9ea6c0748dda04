"""Distances between labels that are ranks, counts or strings, for supervised UMAP."""

from collections.abc import Callable

import numpy as np

from manifold_fast._input.rows import check_rows, dense
from manifold_fast._types import Data, FloatArray, IndexArray

ORDERED_TARGETS = ("ordinal", "count", "string", "myers")

#: From the numbers of two sets of labels to the distance of each pair. 1 is as far as two classes.
LabelDistance = Callable[[IndexArray, IndexArray], FloatArray]


def label_distance(name: str, labels: Data) -> LabelDistance:
    """The distance between ``labels`` under one of `ORDERED_TARGETS`."""
    if name in ("string", "myers"):
        return _between_strings(np.asarray(labels, str).ravel())
    values = dense(check_rows(np.reshape(labels, (len(labels), 1)), name="y"))[:, 0]
    if name == "count":
        if values.min() < 0:
            raise ValueError(f'target_metric="count" needs counts, but y has {values.min():g}.')
        values = np.sqrt(values)  # Poisson counts then vary equally at any mean.
    unit = np.ptp(values) / 2 or 1
    return lambda left, right: np.abs(values[left] - values[right]) / unit


def _between_strings(labels: Data) -> LabelDistance:
    texts, codes = np.unique(labels, return_inverse=True)
    unit = max(map(len, texts)) / 3 or 1

    def distances(left: IndexArray, right: IndexArray) -> FloatArray:
        pairs, places = np.unique(codes[left] * len(texts) + codes[right], return_inverse=True)
        edits = [_edit_distance(texts[i // len(texts)], texts[i % len(texts)]) for i in pairs]
        return np.array(edits)[places] / unit

    return distances


def _edit_distance(first: str, second: str) -> int:
    """Levenshtein's distance, by Wagner and Fischer's algorithm."""
    row = list(range(len(second) + 1))
    for i, letter in enumerate(first, 1):
        above, row = row, [i]
        for j, other in enumerate(second):
            row.append(min(above[j] + (letter != other), above[j + 1] + 1, row[j] + 1))
    return row[-1]
