"""Reads the coordinates of a map, and decides how to colour its points."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from manifold_fast._input.rows import check_rows, dense
from manifold_fast._types import Data, FloatArray, IndexArray, NDArray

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


def map_coordinates(Y: Data) -> FloatArray:
    """The first two columns; a one-dimensional embedding lies along a line."""
    coordinates = dense(check_rows(Y, name="Y"))[:, :2].astype(np.float64)
    return np.pad(coordinates, [(0, 0), (0, 2 - coordinates.shape[1])])


def one_for_each_point(name: str, items: Data, n_points: int) -> NDArray[Any]:
    # A list that mixes text with NaN would otherwise turn the NaN into text.
    array = np.asarray(items)
    array = (
        np.asarray(items, dtype=object)
        if array.dtype.kind == "U" and isinstance(items, list)
        else array
    )
    array = array[:, 0] if array.shape == (n_points, 1) else array
    if array.shape != (n_points,):
        raise ValueError(
            f"{name} needs one entry for each of {n_points} points; got {array.shape}."
        )
    return array


def colouring(labels: Data, values: Data, n_points: int) -> Categories | FloatArray | None:
    """Categories, or a quantity. Labels that are plainly a quantity are taken as one."""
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
        if len(distinct) > _MOST_NUMBERED_CLASSES or (distinct % 1).any():
            return array.astype(np.float64)
    return _categories(*_in_sorted_order(array))


def _name(label: Any) -> str | None:
    """None for a missing label: None itself, NaN, or pandas's NA, which compares as NA."""
    equal = label == label
    if label is None or not (isinstance(equal, bool | np.bool_) and equal):
        return None
    return (
        str(int(label)) if isinstance(label, float | np.floating) and label % 1 == 0 else str(label)
    )


def _in_sorted_order(labels: NDArray[Any]) -> tuple[list[str | None], IndexArray]:
    """The distinct names, and the place of each label among them."""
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
