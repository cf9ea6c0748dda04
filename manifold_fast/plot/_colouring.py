"""Reads labels as classes with colours, or as a quantity."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, to_hex

from manifold_fast._types import Data, IndexArray, NDArray
from manifold_fast.plot._inputs import one_for_each_point
from manifold_fast.plot._palette import GREY, class_colour

# A colour map with more entries than this is a gradient, and not a list of colours.
_MOST_LISTED = 32


@dataclass(frozen=True)
class Categories:
    """The classes that occur, in the legend's order, and the class of each point."""

    names: list[str]
    colours: list[str]
    codes: IndexArray
    #: The classes from this one on are -1 and "missing", which lie underneath.
    n_labelled: int


def colouring(
    labels: Data, values: Data, n_points: int, palette: Data = None
) -> Categories | NDArray[Any] | None:
    """Categories, or a quantity: floats or dates. Labels that are fractions are a quantity."""
    if labels is not None and values is not None:
        raise ValueError("Pass labels or values, not both.")
    if values is not None:
        return _quantity(one_for_each_point("values", values, n_points))
    if labels is None:
        return None
    array = one_for_each_point("labels", labels, n_points)
    is_frame = hasattr(labels, "columns")
    declared = _declared_order(
        next(iter(labels.dtypes)) if is_frame else getattr(labels, "dtype", None)
    )
    if declared is None and array.dtype.kind == "f" and (array > np.floor(array)).any():
        return array.astype(np.float64)
    return _categories(array, declared, palette)


def label_name(label: Any) -> str | None:
    """A label's text, or None if it is missing: None, NaN or pandas's NA."""
    equal = label == label
    if label is None or not (isinstance(equal, bool | np.bool_) and equal):
        return None
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, "auto"))
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label)


def _quantity(values: NDArray[Any]) -> NDArray[Any]:
    try:
        if values.dtype == object:
            items = [None if label_name(value) is None else value for value in values]
            if any(isinstance(item, date) for item in items):
                return np.array([_local_time(item) for item in items], "datetime64[us]")
            return np.fromiter(items, np.float64)
        if values.dtype.kind == "M":
            return values
        return np.where(values == values, values.astype(np.float64), np.nan)  # NaT is missing.
    except (ValueError, TypeError):
        raise ValueError("values must be numbers or dates. Pass categories as labels.") from None


def _local_time(time: date | None) -> date | None:
    return time.replace(tzinfo=None) if isinstance(time, datetime) else time


def _declared_order(dtype: Any) -> list[str] | None:
    """The categories of a pandas Categorical or a polars Enum, used or not."""
    if type(dtype).__name__ not in ("CategoricalDtype", "Enum"):
        return None
    names = [str(label_name(category)) for category in dtype.categories]
    # Numerals in alphabetical order, with "10" before "9", are pandas's choice and not the user's.
    is_default = not getattr(dtype, "ordered", True) and names == sorted(names)
    return sorted(names, key=int) if is_default and all(map(_is_numeral, names)) else names


def _is_numeral(name: str) -> bool:
    return name.removeprefix("-").isdecimal()


def _distinct(labels: NDArray[Any]) -> tuple[list[str | None], IndexArray]:
    """The names of the distinct labels in sorted order, and each label's index among them."""
    if labels.dtype.kind not in "OUT":
        distinct, codes = np.unique(labels, return_inverse=True)
        return [label_name(label) for label in distinct], codes
    items = labels.tolist()
    names = {label: label_name(label) for label in dict.fromkeys(items)}
    # Numerals are padded, so that cluster "10" follows cluster "9".
    order = sorted(
        names, key=lambda x: name.zfill(20) if (name := names[x] or "").isdigit() else name
    )
    places = {label: place for place, label in enumerate(order)}
    return [names[label] for label in order], np.fromiter(map(places.get, items), np.intp)


def _categories(labels: NDArray[Any], declared: list[str] | None, palette: Data) -> Categories:
    found, codes = _distinct(labels)
    classes = [name for name in dict.fromkeys(declared or found) if name not in ("-1", None)]
    colours = {"-1": GREY, None: GREY} | _colours(classes, declared is not None, palette)
    present = set(found)
    shown = [name for name in [*classes, "-1", None] if name in present]
    places = {name: place for place, name in enumerate(shown)}
    return Categories(
        ["missing" if name is None else name for name in shown],
        [colours[name] for name in shown],
        np.array([places[name] for name in found])[codes],
        len(present - {"-1", None}),
    )


def _colours(classes: list[str], is_declared: bool, palette: Data) -> dict[str | None, str]:
    """The colour of each class. A numbered class has its own, whichever others are there."""
    if isinstance(palette, str | Colormap):
        scale = colormaps.get_cmap(palette)
        palette = scale(
            np.arange(scale.N) if scale.N <= _MOST_LISTED else np.linspace(0, 1, len(classes))
        )
    if palette is not None and not isinstance(palette, Mapping):
        if len(palette) < len(classes):
            raise ValueError(f"palette has {len(palette)} colours for {len(classes)} classes.")
        palette = dict(zip(classes, palette, strict=False))
    is_numbered = not is_declared and all(_is_numeral(x) and x == str(int(x)) for x in classes)
    numbers = map(int, classes) if is_numbered else range(len(classes))
    own = {label_name(label): to_hex(colour) for label, colour in (palette or {}).items()}
    return dict(zip(classes, map(class_colour, numbers), strict=True)) | own
