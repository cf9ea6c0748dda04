"""Distances between labels that differ by degrees, for supervised UMAP."""

from collections.abc import Callable
from typing import Any

import numpy as np

from manifold_fast._input.rows import check_rows, dense
from manifold_fast._types import Data, FloatArray, IndexArray

ORDERED_TARGETS = ("ordinal", "count", "string", "myers", "hierarchical_categorical")

#: From the numbers of two sets of labels to the distance of each pair. 1 is as far as two classes.
LabelDistance = Callable[[IndexArray, IndexArray], FloatArray]


def label_distance(
    name: str, labels: Data, parameters: dict[str, Any] | None = None
) -> LabelDistance:
    """The distance between ``labels`` under one of `ORDERED_TARGETS`."""
    if name == "hierarchical_categorical":
        return _within_hierarchy(np.ravel(labels), (parameters or {}).get("cat_hierarchy"))
    if name in ("string", "myers"):
        return _between_strings(np.asarray(labels, str).ravel())
    values = dense(check_rows(np.reshape(labels, (len(labels), 1)), name="y"))[:, 0]
    if name == "count":
        if values.min() < 0:
            raise ValueError(f'target_metric="count" needs counts, but y has {values.min():g}.')
        values = np.sqrt(values)  # Poisson counts then vary equally at any mean.
    unit = np.ptp(values) / 2 or 1
    return lambda left, right: np.abs(values[left] - values[right]) / unit


def _within_hierarchy(labels: Data, levels: list[dict[Any, Any]] | None) -> LabelDistance:
    """The share of the levels, from the finest, that come before two labels have one group."""
    if not levels or any(set(labels) - set(level) for level in levels):
        raise ValueError(
            'target_metric="hierarchical_categorical" needs target_metric_kwds={"cat_hierarchy": '
            "[...]}, with a dict for each level that gives every label its group."
        )
    groups = np.transpose(
        [np.unique([level[one] for one in labels], return_inverse=True)[1] for level in levels]
    )
    return lambda left, right: (groups[left] != groups[right]).cumprod(axis=1).mean(axis=1)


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
