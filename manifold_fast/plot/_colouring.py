"""Decides how to colour the points of a map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from manifold_fast._types import Data, FloatArray, IndexArray, NDArray
from manifold_fast.plot._inputs import one_for_each_point

# Paul Tol's muted scheme, which stays distinct under each kind of colour blindness, and black.
PALETTE = (
    "#332288",
    "#cc6677",
    "#44aa99",
    "#ddcc77",
    "#88ccee",
    "#882255",
    "#117733",
    "#aa4499",
    "#999933",
    "#222222",
)
MISSING_COLOUR = "#d9d9d9"
VALUE_COLOURS = "viridis"
# Whole numbers with more values than this are a quantity, not class labels.
_MOST_NUMBERED_CLASSES = 100


@dataclass(frozen=True)
class Categories:
    names: list[str]
    colours: list[str]
    codes: IndexArray


def colouring(labels: Data, values: Data, n_points: int) -> Categories | FloatArray | None:
    """Categories, or a quantity. Labels that are fractions, or many numbers, are a quantity."""
    if labels is not None and values is not None:
        raise ValueError("Pass labels or values, not both.")
    if values is not None:
        return one_for_each_point("values", values, n_points).astype(np.float64)
    if labels is None:
        return None
    array = one_for_each_point("labels", labels, n_points)
    declared = getattr(labels, "dtype", None)
    if getattr(declared, "ordered", False):
        return _categories(*_in_given_order(array, labels.dtype.categories))
    if array.dtype.kind in "iuf" and str(declared) != "category":
        distinct = np.unique(array[array == array])
        if len(distinct) > _MOST_NUMBERED_CLASSES or (distinct != distinct.round()).any():
            return array.astype(np.float64)
    return _categories(*_in_sorted_order(array))


def _name(label: Any) -> str | None:
    """A label's text, or None if it is missing: None, NaN or pandas's NA."""
    equal = label == label
    if label is None or not (isinstance(equal, bool | np.bool_) and equal):
        return None
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label)


def _in_sorted_order(labels: NDArray[Any]) -> tuple[list[str | None], IndexArray]:
    """The distinct names, and the index of each label among them."""
    if labels.dtype != object:
        distinct, codes = np.unique(labels, return_inverse=True)
        return [_name(label) for label in distinct], codes
    # Numerals are padded, so that cluster "10" follows cluster "9".
    return _ordered_by(labels, lambda name: name.zfill(9) if name.isdigit() else name)


def _in_given_order(labels: NDArray[Any], order: Data) -> tuple[list[str | None], IndexArray]:
    places = {_name(category): place for place, category in enumerate(order)}
    return _ordered_by(labels.astype(object), lambda name: places.get(name, 0))


def _ordered_by(
    labels: NDArray[Any], key: Callable[[str], Any]
) -> tuple[list[str | None], IndexArray]:
    seen: dict[str | None, int] = {}
    codes = np.array([seen.setdefault(_name(label), len(seen)) for label in labels])
    names = sorted(seen, key=lambda name: (True, None) if name is None else (False, key(name)))
    return names, np.argsort([seen[name] for name in names])[codes]


def _categories(names: list[str | None], codes: IndexArray) -> Categories:
    return Categories(
        ["missing" if name is None else name for name in names],
        [
            MISSING_COLOUR if name is None else PALETTE[i % len(PALETTE)]
            for i, name in enumerate(names)
        ],
        codes,
    )
