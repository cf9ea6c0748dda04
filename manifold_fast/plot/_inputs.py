"""Reads the coordinates of a map, and what goes with each of its points."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from manifold_fast._input.rows import check_rows, dense
from manifold_fast._types import Data, FloatArray, NDArray


def map_coordinates(Y: Data) -> FloatArray:
    """The first two columns; a one-dimensional embedding lies along a line."""
    coordinates = dense(check_rows(Y, name="Y"))[:, :2].astype(np.float64)
    return np.pad(coordinates, [(0, 0), (0, 2 - coordinates.shape[1])])


def one_for_each_point(name: str, items: Data, n_points: int) -> NDArray[Any]:
    is_sparse_column = sp.issparse(items) and items.shape in ((n_points,), (n_points, 1))
    array = items.toarray() if is_sparse_column else np.asarray(items)
    if np.ma.is_masked(items):
        array = np.array(items.tolist(), object)
    if array.dtype.kind == "U" and isinstance(items, list | tuple):
        array = np.asarray(items, dtype=object)  # A NaN among the text must not turn into text.
    if array.shape not in ((n_points,), (n_points, 1)):
        raise ValueError(
            f"{name} needs one entry for each of {n_points} points; got {array.shape}."
        )
    return array.reshape(n_points)
